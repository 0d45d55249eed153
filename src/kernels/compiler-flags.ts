import { createRequire } from "node:module";

// V8 14 deoptimizes into baseline code, and crashes if there is none. It turns that off by itself only at start-up.
const BASELINE = ["liftoff", ...(Number.parseInt(process.versions.v8, 10) >= 14 ? ["wasm-deopt"] : [])];

/** Whether WebAssembly that is compiled from now on starts with V8's baseline compiler, as it does by default. */
export function useBaselineCompiler(use: boolean): void {
  const flags = BASELINE.map((flag) => `--${use ? "" : "no-"}${flag}`);
  createRequire(import.meta.url)("node:v8").setFlagsFromString(flags.join(" "));
}
