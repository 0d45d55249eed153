import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type BuildFailure, build, formatMessages, type Metafile, type Plugin } from "esbuild";
import { InputError } from "../../src/control/errors.ts";
import type { Program, ProgramModule } from "../../src/control/protocol.ts";
import { runtimeFor } from "../paths.ts";
import { COMPILER_OPTIONS, FORMAT_OPTIONS, TYPESCRIPT_FILE } from "./typescript.ts";

export interface Compilation {
  readonly program: Program;
  /** The whole program as one module, if that cannot be told from the real thing. */
  readonly bundle?: string;
}

interface Source {
  readonly text: string;
  format: ProgramModule["format"];
  readonly imports: ProgramModule["imports"];
  readonly loadedAtOnce: readonly string[];
}

const JAVASCRIPT_FILE = /\.[cm]?js$/;
const PACKAGE_FOLDER = /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/;
/** Anything by which a module could find out where it lies, or load another by itself. */
const LOCATION_DEPENDENT = /\bimport\s*[.(]|\b(?:require|exports|__dirname|__filename)\b/;
/** In a module that loads nothing by itself: the globals and imports through which TLS can be reached. */
const LEADS_TO_TLS =
  /\b(?:fetch|WebSocket|EventSource|getBuiltinModule|global(?:This)?|eval)\b|["'](?:node:)?(?:tls|http.?|module|worker_threads|vm|repl)["']|["']tutti\/(?!parallel)/;
const ES_MODULE_ONLY = /\bimport\.meta\b|\bawait\b/;
const COMMONJS_ONLY = /\b(?:require\s*[.(]|module\.exports|exports\.|__dirname|__filename)/;

/** Keeps the walk to the program's own files. Node finds the rest at run time, or says that it cannot. */
function ownFilesOnly(packages: Set<string>, leftToNode: Set<string>): Plugin {
  return {
    name: "own-files-only",
    setup(bundler): void {
      bundler.onResolve({ filter: /^/ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
        if (pluginData || kind === "entry-point") return undefined;
        const runtime = runtimeFor(path);
        if (runtime) return { path: runtime.href, external: true };
        const found = await bundler.resolve(path, { kind, importer, resolveDir, pluginData: true });
        if (found.external) return { path, external: true };
        const folder = path.startsWith(".") ? undefined : PACKAGE_FOLDER.exec(found.path)?.[0];
        if (folder) packages.add(folder);
        const isOwn =
          TYPESCRIPT_FILE.test(found.path) || JAVASCRIPT_FILE.test(found.path) || found.path.endsWith(".json");
        if (isOwn && !folder && !found.suffix) return { path: found.path };
        // A relative import that must succeed is better refused once, here, than on every rank.
        if (found.errors.length > 0 && path.startsWith(".") && kind === "import-statement") return undefined;
        leftToNode.add(path);
        return { path, external: true };
      });
    },
  };
}

function formatOf(path: string, source: string, found: Metafile["inputs"][string]["format"]): ProgramModule["format"] {
  if (/\.c[jt]s$|\.json$/.test(path)) return "commonjs";
  if (found) return found === "esm" ? "module" : "commonjs";
  return ES_MODULE_ONLY.test(source) && !COMMONJS_ONLY.test(source) ? "module" : "commonjs";
}

function readSources({ inputs }: Metafile): Map<string, Source> {
  const pathOf = (name: string): string => resolve("/", name.replace(/ with \{.*\}$/, ""));
  // An import with a computed part is listed as a pattern, beside the files that it may mean.
  const isFile = (name: string): boolean => !name.includes("*");
  const sources = new Map<string, Source>();
  for (const [name, input] of Object.entries(inputs).filter(([name]) => isFile(name))) {
    const text = readFileSync(pathOf(name), "utf8");
    const own = input.imports.filter(({ external, path }) => !external && isFile(path));
    sources.set(pathOf(name), {
      text,
      format: formatOf(pathOf(name), text, input.format),
      imports: Object.fromEntries(own.map(({ original, path }) => [original ?? path, pathOf(path)])),
      loadedAtOnce: own.filter(({ kind }) => kind !== "dynamic-import").map(({ path }) => pathOf(path)),
    });
  }
  // TypeScript that CommonJS loads has to be CommonJS too. The loop also visits what it adds.
  const commonJs = new Set([...sources.values()].filter(({ format }) => format === "commonjs"));
  for (const source of commonJs) {
    source.format = "commonjs";
    for (const path of source.loadedAtOnce) if (TYPESCRIPT_FILE.test(path)) commonJs.add(sources.get(path)!);
  }
  return sources;
}

/** Each file by itself, with the settings of its tsconfig.json. */
async function transpile(path: string, format: ProgramModule["format"]): Promise<string> {
  const { outputFiles } = await build({
    ...COMPILER_OPTIONS,
    entryPoints: [path],
    outdir: dirname(path),
    ...FORMAT_OPTIONS[format],
    banner: { js: FORMAT_OPTIONS[format].banner },
    write: false,
  });
  return outputFiles[0]!.text;
}

async function compile(path: string, bundleFolder: string): Promise<Compilation> {
  const packages = new Set<string>();
  const leftToNode = new Set<string>();
  const { metafile, outputFiles } = await build({
    ...COMPILER_OPTIONS,
    entryPoints: [path],
    absWorkingDir: "/",
    outdir: bundleFolder,
    bundle: true,
    treeShaking: false,
    format: "esm",
    // Node knows no "module" condition, which esbuild adds unless it is given a list.
    conditions: [],
    metafile: true,
    write: false,
    plugins: [ownFilesOnly(packages, leftToNode)],
  });

  const sources = readSources(metafile);
  const modules: Record<string, ProgramModule> = {};
  await Promise.all(
    [...sources].map(async ([file, { format, imports }]) => {
      modules[file] = { format, imports, code: TYPESCRIPT_FILE.test(file) ? await transpile(file, format) : undefined };
    }),
  );
  const bundleIsFaithful =
    leftToNode.size === 0 &&
    [...sources.values()].every(({ format, text }) => format === "module" && !LOCATION_DEPENDENT.test(text));
  const withoutTls = bundleIsFaithful && ![...sources.values()].some(({ text }) => LEADS_TO_TLS.test(text));
  return {
    program: { path, modules, packages: [...packages].sort(), withoutTls },
    bundle: bundleIsFaithful ? outputFiles[0]!.text : undefined,
  };
}

/** Finds a program's own files and turns those in TypeScript into JavaScript. Types are not checked. */
export async function compileProgram(path: string, bundleFolder: string): Promise<Compilation> {
  try {
    return await compile(path, bundleFolder);
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    for (const { location } of errors) if (location) location.file = resolve("/", location.file);
    const messages = await formatMessages(errors, { kind: "error" });
    throw new InputError(`cannot compile ${path}\n${messages.join("").trimEnd()}`);
  }
}
