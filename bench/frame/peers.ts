import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { runtimeFile } from "../../launcher/paths.ts";

export const ROOT = join(import.meta.dirname, "..", "..");
export const RESULTS = join(ROOT, "bench", "results");

/** A program on the PATH, such as "bedtools", or a module that `python3` can import, such as "python:duckdb". */
export type Need = string;

const FIND_MODULE = "import importlib.util, sys; sys.exit(importlib.util.find_spec(sys.argv[1]) is None)";
const found = new Map<Need, boolean>();

function isPresent(need: Need): boolean {
  if (!found.has(need)) {
    const { status } = need.startsWith("python:")
      ? spawnSync("python3", ["-c", FIND_MODULE, need.slice("python:".length)])
      : spawnSync("sh", ["-c", 'command -v "$0"', need]);
    found.set(need, status === 0);
  }
  return found.get(need)!;
}

/** Those of `needs` that this machine lacks. */
export function absent(needs: readonly Need[]): Need[] {
  return needs.filter((need) => !isPresent(need));
}

/** The path of a file in `bench/peers/`. */
export function peer(name: string): string {
  return join(ROOT, "bench", "peers", name);
}

/** The command line that runs the built `tutti`. */
export function tutti(...args: (string | number)[]): string[] {
  return [process.execPath, runtimeFile("tutti"), ...args.map(String)];
}

/** The command line that runs a Python script of `bench/peers/`. */
export function python(script: string, ...args: (string | number)[]): string[] {
  return ["python3", peer(script), ...args.map(String)];
}

/** The command line that runs a shell pipeline, in which `$1`, `$2`... are `args`. Any stage can fail it. */
export function shell(pipeline: string, ...args: (string | number)[]): string[] {
  return ["bash", "-o", "pipefail", "-c", pipeline, "bash", ...args.map(String)];
}

/** The command line that runs `command` under Open MPI on this host, even as root or on more ranks than cores. */
export function mpirun(ranks: number, ...command: string[]): string[] {
  return [
    "mpirun",
    "--allow-run-as-root",
    "--oversubscribe",
    "--mca",
    "btl",
    "self,sm",
    "-n",
    String(ranks),
    ...command,
  ];
}
