// Builds `dist/`. Nearly all code goes into `runtime.cjs`, which `launcher/boot.ts` loads; the rest lead there.
import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { type BuildOptions, build } from "esbuild";
import { HAS_CHANNEL } from "../src/control/protocol.ts";

/** `NAME.js` is what `import "tutti/NAME"` gives. No top-level await in these. */
const libraries: Record<string, string> = {
  classify: "src/jobs/classify/index.ts",
  fuzzy: "src/jobs/fuzzy/index.ts",
  index: "src/comm/index.ts",
  intervals: "src/jobs/intervals/index.ts",
  launcher: "launcher/index.ts",
  parallel: "src/parallel/index.ts",
  rough: "src/jobs/rough/index.ts",
  ptree: "src/ptree/index.ts",
  table: "src/ptree/tables.ts",
  tkd: "src/jobs/tkd/index.ts",
};

/** Each exports a `main`, for `start` in `boot.cjs`. */
const executables: Record<string, string> = {
  tutti: "launcher/commands/main.ts",
  preload: "launcher/rank/preload.ts",
  resident: "launcher/rank/resident.ts",
};

/** `NAME.js` is an ES module with its own copy of all that it imports. */
const standalone: Record<string, string> = {
  "loader-hooks": "launcher/rank/hooks.ts",
  "doctor-probe": "launcher/doctor/probe.ts",
  "doctor-measure": "launcher/doctor/measure.ts",
};

/** Loaded with the runtime, and so from stored bytecode. Other packages are required when they are needed. */
const INLINED_PACKAGES = ["commander", "shlex"];

const { dependencies, optionalDependencies } = JSON.parse(await readFile("package.json", "utf8"));
const common = {
  bundle: true,
  external: Object.keys({ ...dependencies, ...optionalDependencies }).filter(
    (name) => !INLINED_PACKAGES.includes(name),
  ),
  platform: "node",
  target: "node20",
  logLevel: "warning",
} satisfies BuildOptions;

async function buildRuntime(): Promise<string> {
  const sources = { ...libraries, ...executables };
  const lines = Object.entries(sources).map(([name, source]) => `"${name}": () => require("./${source}"),`);
  const { outputFiles } = await build({
    ...common,
    stdin: { contents: `module.exports = {${lines.join("\n")}};`, resolveDir: "." },
    format: "cjs",
    banner: { js: '(function (module, require, runtimeLocation) { "use strict";' },
    footer: { js: "})" },
    define: { "import.meta.url": "runtimeLocation" },
    supported: { "dynamic-import": false },
    write: false,
  });
  // Text of one byte a character is read fastest. Only comments and regular expressions are left to escape.
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const text = outputFiles[0].text.replace(/[\u0080-\uffff]/g, escaped);
  await writeFile("dist/runtime.cjs", text);
  return createHash("sha256").update(text).digest("hex");
}

function buildCommonJs(runtimeHash: string): Promise<unknown> {
  return build({
    ...common,
    entryPoints: { boot: "launcher/boot.ts", tutti: "launcher/commands/entrance.ts", agent: "launcher/agent/main.ts" },
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    format: "cjs",
    banner: { js: '"use strict";\nconst ownLocation = require("node:url").pathToFileURL(__filename).href;' },
    define: { "import.meta.url": "ownLocation", RUNTIME_HASH: JSON.stringify(runtimeHash) },
  });
}

async function writeEntrances(): Promise<void> {
  // A rank's worker threads get here too, and so does that of the module hooks.
  await writeFile("dist/preload.cjs", `if (process.env.${HAS_CHANNEL}) require("./boot.cjs").start("preload");\n`);
  await writeFile("dist/resident.cjs", 'require("./boot.cjs").start("resident", process.argv[2]);\n');
  // This build only finds out the exported names.
  const settings = { ...common, outdir: "dist", format: "esm", metafile: true, write: false } as const;
  const { metafile } = await build({ ...settings, entryPoints: libraries });
  for (const name of Object.keys(libraries)) {
    const names = metafile.outputs[`dist/${name}.js`].exports.join(", ");
    const text = `import { createRequire } from "node:module";
export const { ${names} } = createRequire(import.meta.url)("./boot.cjs").library("${name}");\n`;
    await writeFile(`dist/${name}.js`, text);
  }
}

export async function bundle(): Promise<void> {
  await build({ ...common, entryPoints: standalone, outdir: "dist", format: "esm" });
  await Promise.all([buildRuntime().then(buildCommonJs), writeEntrances()]);
}
