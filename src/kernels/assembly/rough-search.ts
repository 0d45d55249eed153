// The compatibility search: which of 32 decisions do the candidates that are compatible with each query carry?
//
// `join` looks at a few random pairs of its two lists, and takes the step that disposes of most pairs in one pass:
//
// - As a rule it groups both lists by the byte in which most pairs clash, and joins only the groups that can match.
// - Once a list is short, it joins by a bitmap index.
// - Where many pairs are compatible, listing them would be quadratic. It then tries a few candidates on each query, parts
//   the candidates by decision, and drops every query that has met all the decisions on offer.
import { attachIndex, INDEX_BYTES, joinByIndex, SHORT } from "./rough/index-join";
import {
  attachLists,
  CANDIDATES,
  CURSOR_BYTES,
  commonest,
  decisionsOf,
  FRAME_BYTES,
  forget,
  group,
  keepCandidates,
  keepQueries,
  metByAll,
  QUERIES,
  sizeOf,
  valueAt,
  valueCount,
} from "./rough/lists";
import {
  at,
  attachPairs,
  clearVotes,
  collectWitnesses,
  isOpen,
  stopped,
  tryAllPairs,
  vote,
  witnessCount,
} from "./rough/pairs";

export { attachDecisions, countClasses, listClasses, listQueries } from "./rough/entries";

/** Each list is also the other's candidates. They share no decision, and no query is dropped. */
const MUTUAL: u32 = 1;
/** Every rank makes this same call, so it must not look at what this rank has found. */
const TOGETHER: u32 = 2;

/** Up to so many pairs, and two more for each entry, are tried one by one. */
const FEW_PAIRS: u64 = 200;
const PROBES: u32 = 8;
/** A list that is so many times longer than the other is dealt out among the ranks, in runs. */
const LOPSIDED: u32 = 6;
const DEALT_RUN: u32 = 256;

let rank: u32 = 0;
let ranks: u32 = 1;
/** A join of fewer entries is one rank's task. */
let grain: u32 = 0;
let loads: usize = 0;
let probes: usize = 0;
let ownLists: usize = 0;
let frames: usize = 0;

let seed: u64 = 0;
let openPairs: u32 = 0;
let compatiblePairs: u32 = 0;
let closedBit: u32 = 0;

export function scratchBytes(count: f64, stride: f64, rankCount: f64): f64 {
  // Each level of frames uses up a byte, and at least one entry.
  const levels = min(stride, 2 * count) + 1;
  return (
    <f64>(INDEX_BYTES + CURSOR_BYTES + 4 * PROBES) + stride + 8 * rankCount + 14 * count + levels * <f64>FRAME_BYTES
  );
}

export function attach(
  tuples: usize,
  count: u32,
  stride: u32,
  mask: usize,
  found: usize,
  scratch: usize,
  rankCount: u32,
): void {
  attachIndex(scratch);
  attachPairs(tuples, stride, mask, found, scratch + INDEX_BYTES);
  loads = scratch + INDEX_BYTES + stride;
  probes = loads + 8 * rankCount;
  ownLists = probes + 4 * PROBES;
  attachLists(ownLists + 8 * count, count);
  frames = ownLists + CURSOR_BYTES + 14 * count;
}

function pick(list: usize, count: u32): u32 {
  seed = seed * 6364136223846793005 + 1442695040888963407;
  return at(list, <u32>(((seed >> 32) * <u64>count) >> 32));
}

/** Counts the open and the compatible among random pairs, and lets the open ones vote. */
function sample(queries: usize, qCount: u32, candidates: usize, cCount: u32, mode: u32, pairs: u32): void {
  clearVotes();
  openPairs = 0;
  compatiblePairs = 0;
  for (let i: u32 = 0; i < pairs; i++) {
    const query = inline.always(pick(queries, qCount));
    const candidate = inline.always(pick(candidates, cCount));
    if (mode == 0 && !isOpen(query, candidate)) {
      closedBit = 1 << candidate;
    } else {
      openPairs++;
      compatiblePairs += <u32>!inline.always(vote(query, candidate));
    }
  }
}

/**
 * Groups the lists, and joins all groups that can match but for the commonest value and the gaps. Those are left at the
 * front, and the result holds their two counts. So a byte in which few tuples differ duplicates little work.
 */
function split(queries: usize, qCount: u32, candidates: usize, cCount: u32, frame: usize, mode: u32): u64 {
  group(queries, qCount, candidates, cCount, frame);
  const values = valueCount;
  const front = commonest;
  const qGaps = sizeOf(frame, 0, QUERIES);
  const cGaps = sizeOf(frame, 0, CANDIDATES);
  const qFront = sizeOf(frame, front, QUERIES) + qGaps;
  const cFront = sizeOf(frame, front, CANDIDATES) + cGaps;
  const otherQueries = queries + 4 * qFront;
  const otherCandidates = candidates + 4 * cFront;
  forget(frame, 0);
  for (let i: u32 = 0, q = otherQueries, c = otherCandidates; i < values; i++) {
    const value = valueAt(frame, i);
    const qSize = sizeOf(frame, value, QUERIES);
    const cSize = sizeOf(frame, value, CANDIDATES);
    forget(frame, value);
    if (value == front) continue;
    join(q, qSize, c, cSize, frame + FRAME_BYTES, mode);
    q += 4 * qSize;
    c += 4 * cSize;
  }
  join(otherQueries - 4 * qGaps, qGaps, otherCandidates, cCount - cFront, frame, mode);
  join(otherQueries, qCount - qFront, otherCandidates - 4 * cGaps, cGaps, frame, mode);
  return ((<u64>qFront) << 32) | <u64>cFront;
}

/** Copies a list, or only this rank's runs of it, and returns the length of the copy. */
function take(list: usize, count: u32, dealt: bool, out: usize): u32 {
  let taken: u32 = 0;
  for (let start = dealt ? rank * DEALT_RUN : 0; start < count; start += (dealt ? ranks : 1) * DEALT_RUN) {
    const length = min(DEALT_RUN, count - start);
    memory.copy(out + 4 * taken, list + 4 * start, 4 * length);
    taken += length;
  }
  return taken;
}

/** Gives a task to the rank that has had least so far, and says whether that is this one. */
function claim(entries: u32): bool {
  let idlest: u32 = 0;
  for (let other: u32 = 1; other < ranks; other++) {
    if (load<u64>(loads + 8 * other) < load<u64>(loads + 8 * idlest)) idlest = other;
  }
  store<u64>(loads + 8 * idlest, load<u64>(loads + 8 * idlest) + entries);
  return idlest == rank;
}

/** A small join goes to one rank, and of any other each rank takes a share of the longer list. */
function divide(queries: usize, qCount: u32, candidates: usize, cCount: u32, frame: usize, mode: u32): void {
  const dealt = qCount + cCount > grain;
  if (!dealt && !claim(qCount + cCount)) return;
  // The lists and the seed must stay as they are on the other ranks.
  const commonSeed = seed;
  const ownQueries = take(queries, qCount, dealt && qCount >= cCount, ownLists);
  const ownCandidates = take(candidates, cCount, dealt && qCount < cCount, ownLists + 4 * ownQueries);
  join(ownLists, ownQueries, ownLists + 4 * ownQueries, ownCandidates, frame, mode & ~TOGETHER);
  seed = commonSeed;
}

/** Permutes both lists. */
function join(queries: usize, qCount: u32, candidates: usize, cCount: u32, frame: usize, mode: u32): void {
  while (qCount != 0 && cCount != 0 && !stopped) {
    if (mode == 0) {
      qCount = keepQueries(queries, qCount, decisionsOf(candidates, cCount));
      if (metByAll != 0) cCount = keepCandidates(candidates, cCount, metByAll);
    }
    const entries = qCount + cCount;
    const shorter = min(qCount, cCount);
    if (mode & TOGETHER) {
      if (entries <= grain || shorter <= max(SHORT, entries / LOPSIDED)) break;
    } else if (<u64>qCount * <u64>cCount <= FEW_PAIRS + <u64>entries * 2 && entries < SHORT) {
      tryAllPairs(queries, qCount, candidates, cCount, mode == MUTUAL);
      return;
    }

    const pairs = min<u32>(12 + entries / 64, 255);
    sample(queries, qCount, candidates, cCount, mode, pairs);
    // Where no query drops out, even a few compatible pairs are too many.
    const isDense = compatiblePairs * (mode & MUTUAL ? 64 : 4) > openPairs;
    if (isDense && mode & TOGETHER) break;
    if (isDense && mode == MUTUAL) {
      join(candidates, cCount, queries, qCount, frame, 0);
      mode = 0;
    } else if (openPairs * 5 < pairs * 3 && (shorter > SHORT || openPairs == 0)) {
      const others = keepCandidates(candidates, cCount, closedBit);
      join(queries, qCount, candidates + 4 * others, cCount - others, frame, mode);
      cCount = others;
    } else if (isDense && cCount > PROBES && qCount > PROBES) {
      for (let i: u32 = 0; i < PROBES; i++) store<u32>(probes + 4 * i, pick(candidates, cCount));
      tryAllPairs(queries, qCount, probes, PROBES, false);
    } else if (shorter <= SHORT) {
      joinByIndex(queries, qCount, candidates, cCount, mode == MUTUAL, openPairs);
      return;
    } else {
      const front = split(queries, qCount, candidates, cCount, frame, mode);
      qCount = <u32>(front >> 32);
      cCount = <u32>front;
    }
  }
  if (mode & TOGETHER && qCount != 0 && cCount != 0) divide(queries, qCount, candidates, cCount, frame, mode);
}

/**
 * Starts a search of `count` tuples that `rankCount` ranks share: they make the same calls, and the OR of their `found` is
 * the answer. With a limit, it writes that many compatible pairs to `witnesses` at most, one a query, and then stops.
 */
export function begin(count: u32, ownRank: u32, rankCount: u32, witnesses: usize, limit: u32): void {
  rank = ownRank;
  ranks = rankCount;
  grain = count / (16 * ranks);
  seed = 0;
  memory.fill(loads, 0, 8 * ranks);
  collectWitnesses(witnesses, limit);
}

/** Returns how many pairs have been written since `begin`. */
export function search(queries: usize, qCount: u32, candidates: usize, cCount: u32, mutual: bool): u32 {
  join(queries, qCount, candidates, cCount, frames, (mutual ? MUTUAL : 0) | (ranks > 1 ? TOGETHER : 0));
  return witnessCount;
}
