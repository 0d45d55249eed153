import { build } from "esbuild";

/** Each file of `dist/`, and the source that it starts from. */
const entryPoints: Record<string, string> = {
  index: "src/comm/index.ts",
};

export async function bundle(): Promise<void> {
  await build({
    entryPoints,
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node20",
    logLevel: "warning",
  });
}
