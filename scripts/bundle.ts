import { build } from "esbuild";

/** Each file of `dist/`, and the source that it starts from. `import "tutti/NAME"` under `tutti run` is `NAME.js`. */
const entryPoints: Record<string, string> = {
  index: "src/comm/index.ts",
  launcher: "launcher/index.ts",

  tutti: "launcher/commands/main.ts",
  agent: "launcher/agent/main.ts",
  preload: "launcher/rank/preload.ts",
  resident: "launcher/rank/resident.ts",
  "loader-hooks": "launcher/rank/hooks.ts",
  parallel: "src/parallel/index.ts",
  table: "src/table/index.ts",
  "doctor-probe": "launcher/doctor/probe.ts",
  "doctor-measure": "launcher/doctor/measure.ts",
};

export async function bundle(): Promise<void> {
  await build({
    entryPoints,
    outdir: "dist",
    // Beside the entry points, so that `launcher/paths.ts` finds them from any chunk.
    chunkNames: "[name]-[hash]",
    bundle: true,
    splitting: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node20",
    logLevel: "warning",
  });
}
