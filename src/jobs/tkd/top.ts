import type { Communicator } from "../../comm/index.ts";
import { consecutive, withDuplicate } from "../../parallel/index.ts";
import { findBounds, tightenBounds } from "./bounds.ts";
import type { Objects } from "./objects.ts";
import { scoreBatch } from "./scores.ts";
import { OUT, Standings } from "./standings.ts";
import { MOST_CHOSEN, Workspace } from "./workspace.ts";

export const DEFAULT_K = 10;
/** Scoring this many candidates costs about as much as indexing the objects for them. */
const FIRST_BATCH = 512;
const BATCH_GROWTH = 8;
/** Finer bounds cost about as much as scoring this many. By then, too, the k-th score is near its last. */
const WORTH_TIGHTENING = { waiting: 8192, scored: 2048 };

export interface TopOptions {
  readonly k?: number;
  /** Score every object, not just those that could be among the first k. */
  readonly all?: boolean;
  /** Called after each batch with the share of the objects that are scored or pruned. */
  readonly onProgress?: (fraction: number) => void;
}

export interface Ranked {
  /** From 0, over all ranks. */
  index: number;
  score: number;
}

export interface TopResult {
  /** How many there are on all ranks. */
  objects: number;
  /** How many were never scored, because a bound ruled them out. */
  pruned: number;
  /** The highest score first, and the earlier object first among equals. The same on every rank. */
  top: Ranked[];
  /** The index of this rank's first object. */
  first: number;
  /** The score of each of this rank's objects, or −1 if it was pruned. */
  scores: Int32Array;
}

/** Scores objects in the order of their bounds, until none is left that could displace the k-th. */
async function scoreBestFirst(
  space: Workspace,
  scores: Standings,
  k: number,
  { onProgress }: TopOptions,
): Promise<number> {
  const bounds = new Standings(space);
  await findBounds(space, bounds.keys);
  let size = Math.min(MOST_CHOSEN, Math.max(2 * k, Math.min(FIRST_BATCH, Math.ceil(space.total / 64))));
  let scored = 0;
  let areTight = false;
  const prune = async (): Promise<number> => {
    if (scored >= k) bounds.keepLeaders(await scores.cutoff(k));
    return bounds.size();
  };
  for (let waiting = space.total; waiting > 0; ) {
    const rows = bounds.leaders(await bounds.cutoff(size));
    const count = await scoreBatch(space, rows, scores.keys);
    if (count === 0) {
      size = Math.ceil(Math.min(size, waiting) / 2);
      continue;
    }
    scored += count;
    for (let i = 0; i < rows.length; i++) bounds.keys[rows[i]] = OUT;
    waiting = await prune();
    if (!areTight && scored >= WORTH_TIGHTENING.scored && waiting >= WORTH_TIGHTENING.waiting) {
      await tightenBounds(space, bounds.keys);
      areTight = true;
      waiting = await prune();
    }
    size = Math.min(MOST_CHOSEN, size * BATCH_GROWTH);
    onProgress?.(1 - waiting / space.total);
  }
  return scored;
}

async function scoreAll(space: Workspace, scores: Standings, { onProgress }: TopOptions): Promise<number> {
  const { first, total, objects } = space;
  for (let scored = 0, size = MOST_CHOSEN; scored < total; ) {
    const rows = consecutive(Math.max(0, scored - first), Math.min(objects.count, scored + size - first));
    const count = await scoreBatch(space, rows, scores.keys);
    size = count === 0 ? Math.ceil(size / 2) : Math.min(MOST_CHOSEN, Math.ceil(size * 1.25));
    scored += count;
    onProgress?.(scored / total);
  }
  return total;
}

/**
 * Collective. The k objects that dominate the most others. One object dominates another when it is no worse in every
 * dimension that both know, and better in one.
 */
export function topDominating(comm: Communicator, objects: Objects, options: TopOptions = {}): Promise<TopResult> {
  return withDuplicate(comm, async (comm) => {
    const { k = DEFAULT_K, all } = options;
    if (!Number.isInteger(k) || k < 1) throw new RangeError(`k must be a whole number from 1, not ${k}`);
    const space = await Workspace.open(comm, objects);
    const { first, total } = space;
    const scores = new Standings(space);
    const scored = await (all || k >= total
      ? scoreAll(space, scores, options)
      : scoreBestFirst(space, scores, k, options));
    const own = Array.from(scores.leaders(await scores.cutoff(k)), (row) => ({
      index: first + row,
      score: scores.keys[row],
    }));
    const top = (await comm.allgather(own)).flat().sort((a, b) => b.score - a.score);
    return { objects: total, pruned: total - scored, top, first, scores: scores.keys.slice() };
  });
}
