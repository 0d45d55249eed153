import { createRequire } from "node:module";

// From V8 13 on, inlining reads what the baseline compiler has learnt, and can crash where that has not run.
const BASELINE = ["liftoff", ...(Number.parseInt(process.versions.v8, 10) >= 13 ? ["wasm-inlining"] : [])];

/** Whether WebAssembly that is compiled from now on starts with V8's baseline compiler, as it does by default. */
export function useBaselineCompiler(use: boolean): void {
  const flags = BASELINE.map((flag) => `--${use ? "" : "no-"}${flag}`);
  createRequire(import.meta.url)("node:v8").setFlagsFromString(flags.join(" "));
}
