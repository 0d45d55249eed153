import { readdirSync, readFileSync } from "node:fs";

const SAMPLE_MILLISECONDS = 10;

function residentBytes(pid: string): number {
  try {
    const own = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) * 1024;
    return readdirSync(`/proc/${pid}/task`)
      .flatMap((task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [])
      .reduce((total, child) => total + residentBytes(child), own);
  } catch {
    // The process has just ended, or this is not Linux.
    return 0;
  }
}

/** Samples the resident memory of a process and all its descendants. The returned function stops, and gives the peak. */
export function watchMemory(pid: number): () => number {
  let peak = 0;
  const timer = setInterval(() => {
    peak = Math.max(peak, residentBytes(String(pid)));
  }, SAMPLE_MILLISECONDS);
  return () => {
    clearInterval(timer);
    return peak;
  };
}
