import { createRequire } from "node:module";
import type * as Koffi from "koffi";
import type { Arena } from "../kernels/arena.ts";

const MADV_HUGEPAGE = 14;
/** Fewer rows do not repay the loading of koffi. */
const LEAST_ROWS = 2 ** 21;

/** A count reads dozens of slices side by side, and with small pages each of them stalls at every fourth leaf. */
export function preferHugePages({ buffer }: Arena, rows: number): void {
  if (rows < LEAST_ROWS || process.platform !== "linux") return;
  const koffi: typeof Koffi = createRequire(import.meta.url)("koffi");
  koffi.load(null).func("int madvise(uintptr_t, size_t, int)")(koffi.address(buffer), buffer.byteLength, MADV_HUGEPAGE);
}
