// Node's module hooks for a compiled program. None of them awaits, so they serve in the main thread, where Node has
// `registerHooks`, and in the thread that `register` starts before Node 22.15.
import { existsSync, readFileSync } from "node:fs";
import Module, { createRequire, type LoadFnOutput, type LoadHook, type ResolveHook } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Program, ProgramModule } from "../../src/control/protocol.ts";
import { runtimeFor } from "../paths.ts";
import { COMPILER_OPTIONS, FORMAT_OPTIONS, TYPESCRIPT_FILE } from "../program/typescript.ts";

let modules: Program["modules"] = {};

export function initialize(program: Program): void {
  modules = program.modules;
}

/** The file that a specifier stands for, if it is Tutti or one of the program's own. */
export function knownTarget(specifier: string, importer: string | undefined): string | undefined {
  const runtime = runtimeFor(specifier);
  if (runtime) return fileURLToPath(runtime);
  if (importer === undefined) return undefined;
  const imports = modules[importer]?.imports;
  if (imports && Object.hasOwn(imports, specifier)) return imports[specifier];
  if (!specifier.startsWith(".") || !TYPESCRIPT_FILE.test(importer)) return undefined;
  // What a computed import leads to was not foreseen, and may name TypeScript in any of the usual ways.
  const path = join(dirname(importer), specifier);
  return [path.replace(/\.([cm]?)js$|$/, ".$1ts"), join(path, "index.ts")].find((file) => existsSync(file));
}

/** A TypeScript file as JavaScript. One that is reached by a computed name was not foreseen, and is compiled now. */
export function compiled(path: string, usualFormat: ProgramModule["format"]): Omit<ProgramModule, "imports"> {
  if (modules[path]) return modules[path];
  const format = path.endsWith(".cts") ? "commonjs" : usualFormat;
  const esbuild: typeof import("esbuild") = createRequire(import.meta.url)("esbuild");
  const { code } = esbuild.transformSync(readFileSync(path), {
    ...COMPILER_OPTIONS,
    ...FORMAT_OPTIONS[format],
    sourcefile: path,
    loader: path.endsWith("x") ? "tsx" : "ts",
  });
  return { format, code };
}

function pathOf(url: string | undefined): string | undefined {
  return url?.startsWith("file:") ? fileURLToPath(url) : undefined;
}

export const resolve: ResolveHook = (specifier, context, next) => {
  const target = knownTarget(specifier, pathOf(context.parentURL));
  return target ? { url: pathToFileURL(target).href, shortCircuit: true } : next(specifier, context);
};

export const load: LoadHook = (url, context, next): LoadFnOutput | Promise<LoadFnOutput> => {
  const path = pathOf(url);
  if (path === undefined) return next(url, context);
  if (!TYPESCRIPT_FILE.test(path)) {
    // TypeScript imports JSON without the attribute that Node asks for.
    const isOwnJson = path.endsWith(".json") && path in modules && !new Set(context.conditions).has("require");
    return next(url, isOwnJson ? { ...context, importAttributes: { type: "json" } } : context);
  }
  const { format, code } = compiled(path, "module");
  // Without a source, the hooks' thread leaves CommonJS to `require`, where it has all of its usual powers.
  const leftToRequire = format === "commonjs" && !("registerHooks" in Module);
  return { format, source: leftToRequire ? undefined : code, shortCircuit: true };
};
