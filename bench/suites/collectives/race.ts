import { median } from "../../frame/index.ts";
import type { Cell, Contender } from "./contender.ts";

export interface Outcome {
  /** Medians, by contender. */
  microseconds: number[];
  /** For each peer, the median of its time over Tutti's in the same repeat. */
  ratios: number[];
}

/** Lets the contenders take turns at one cell. Without `fixedRounds`, each does as many as fill a batch. */
export async function race(
  contenders: Contender[],
  cell: Cell,
  repeats: number,
  fixedRounds?: number,
): Promise<Outcome> {
  const rounds: number[] = [];
  for (const contender of contenders) rounds.push(fixedRounds ?? (await contender.calibrate(cell)));
  const times: number[][] = contenders.map(() => []);
  const checksums = new Set<number>();
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const [index, contender] of contenders.entries()) {
      const { microseconds, checksum } = await contender.time(cell, rounds[index]);
      times[index].push(microseconds);
      if (checksum !== undefined) checksums.add(checksum);
    }
  }
  if (checksums.size > 1) throw new Error(`results differ for ${cell.operation}: ${[...checksums].join(", ")}`);
  const ratios = times.slice(1).map((own) => median(own.map((time, repeat) => time / times[0][repeat])));
  return { microseconds: times.map(median), ratios };
}
