// The compatibility search: for each query tuple, which of 32 decisions do the tuples compatible with it carry?
//
// Two tuples clash in a byte where both are known (not 0) and differ, and are compatible if they clash nowhere. A pair
// of a query and a candidate is open while the query has not met the candidate's decision. `join` takes a list of
// each, looks at a few random pairs, and does whatever disposes of most open pairs in one pass:
//
// - most pairs are not open: it parts the candidates by decision, so that queries drop out;
// - many open pairs are compatible: it tries a few candidates on each query, so that queries drop out;
// - otherwise: it groups both lists by the byte in which most pairs clash, and joins only the groups that can match.
//
// A query is a tuple's number. A candidate is that number times 32, plus its decision's bit. Lists are permuted in place.

/** Trying a pair costs about this much less than taking one entry through a split. */
const PAIRS_PER_ENTRY: u64 = 4;
const PAIRS_PER_SPLIT: u64 = 64;
const PROBES: u32 = 8;
/** A list that is this many times longer than the other is dealt out among the ranks, in runs of DEALT_RUN. */
const LOPSIDED: u32 = 6;
const DEALT_RUN: u32 = 128;
/** A level of the recursion counts queries and candidates for each value of a byte, and lists the values it met. */
const VALUES_AT: usize = 256 * 8;
const FRAME_BYTES: usize = VALUES_AT + 256;

let tuples: usize = 0;
let stride: u32 = 0;
let byteMask: usize = 0;
let found: usize = 0;
let spare: usize = 0;
let keys: usize = 0;
let cursors: usize = 0;
let votes: usize = 0;

let rank: u32 = 0;
let ranks: u32 = 1;
let grain: u32 = 0;
let loads: usize = 0;
let foundAtStart: usize = 0;
let ownLists: usize = 0;

let witnesses: usize = 0;
let witnessLimit: u32 = 0;
let witnessCount: u32 = 0;
let stopped = false;

let seed: u64 = 0;
let openPairs: u32 = 0;
let compatiblePairs: u32 = 0;
let closedBit: u32 = 0;

export function scratchBytes(count: f64, bytesPerTuple: f64, rankCount: f64): f64 {
  // Each level of the recursion uses up a byte or a decision, and at least one entry.
  const levels = min(bytesPerTuple + 34, 2 * count + 2);
  return 18 * count + bytesPerTuple + 8 * rankCount + 1024 + levels * <f64>FRAME_BYTES;
}

let frames: usize = 0;

export function attach(
  tuplesAt: usize,
  count: u32,
  bytesPerTuple: u32,
  maskAt: usize,
  foundAt: usize,
  scratch: usize,
  ownRank: u32,
  rankCount: u32,
): void {
  tuples = tuplesAt;
  stride = bytesPerTuple;
  byteMask = maskAt;
  found = foundAt;
  rank = ownRank;
  ranks = rankCount;
  votes = scratch;
  loads = votes + stride;
  cursors = loads + 8 * ranks;
  spare = cursors + 1024;
  foundAtStart = spare + 4 * count;
  ownLists = foundAtStart + 4 * count;
  keys = ownLists + 8 * count;
  frames = keys + 2 * count;
}

function at(list: usize, index: u32): u32 {
  return load<u32>(list + 4 * index);
}

function randomBelow(limit: u32, state: u64): u32 {
  return <u32>(((state >> 32) * <u64>limit) >> 32);
}

function pick(list: usize, count: u32): u32 {
  seed = seed * 6364136223846793005 + 1442695040888963407;
  return inline.always(at(list, inline.always(randomBelow(count, seed))));
}

/** Not 0 in the bytes that clash. */
function clashes(x: usize, y: usize, offset: usize): v128 {
  const a = v128.load(x + offset);
  const b = v128.load(y + offset);
  return v128.and(v128.andnot(i8x16.min_u(a, b), i8x16.eq(a, b)), v128.load(byteMask + offset));
}

function record(query: u32, candidate: u32): void {
  if (witnessLimit == 0) {
    store<u32>(found + 4 * query, at(found, query) | (1 << candidate));
  } else if (!stopped) {
    store<u32>(found + 4 * query, u32.MAX_VALUE);
    store<u32>(witnesses + 8 * witnessCount, query);
    store<u32>(witnesses + 8 * witnessCount, candidate >> 5, 4);
    stopped = ++witnessCount == witnessLimit;
  }
}

function tryPair(query: u32, candidate: u32): void {
  if ((inline.always(at(found, query)) >> candidate) & 1) return;
  const x = tuples + query * stride;
  const y = tuples + (candidate >> 5) * stride;
  let any = i8x16.splat(0);
  for (let offset: usize = 0; offset < stride; offset += 16) {
    any = v128.or(any, inline.always(clashes(x, y, offset)));
    if ((offset & 48) == 48 && v128.any_true(any)) return;
  }
  if (!v128.any_true(any) && x != y) record(query, candidate);
}

function tryAllPairs(queries: usize, queryCount: u32, candidates: usize, candidateCount: u32): void {
  // The shorter list goes inside, where it stays in the cache.
  if (queryCount >= candidateCount) {
    for (let q: u32 = 0; q < queryCount; q++) {
      for (let c: u32 = 0; c < candidateCount; c++) inline.always(tryPair(at(queries, q), at(candidates, c)));
    }
  } else {
    for (let c: u32 = 0; c < candidateCount; c++) {
      for (let q: u32 = 0; q < queryCount; q++) inline.always(tryPair(at(queries, q), at(candidates, c)));
    }
  }
}

function probe(queries: usize, queryCount: u32, candidates: usize, candidateCount: u32): void {
  for (let i: u32 = 0; i < PROBES; i++) store<u32>(cursors + 4 * i, pick(candidates, candidateCount));
  tryAllPairs(queries, queryCount, cursors, PROBES);
}

function decisionsOf(candidates: usize, count: u32): u32 {
  let bits: u32 = 0;
  for (let i: u32 = 0; i < count; i++) bits |= 1 << inline.always(at(candidates, i));
  return bits;
}

/** The decisions that every query kept by `keepQueries` has met. */
let metByAll: u32 = 0;

/** Moves to the front, and counts, the queries that lack one of the decisions. */
function keepQueries(list: usize, count: u32, known: usize, decisions: u32): u32 {
  let kept: u32 = 0;
  let lacked: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const query = inline.always(at(list, i));
    const lacks = decisions & ~inline.always(at(known, query));
    store<u32>(list + 4 * i, inline.always(at(list, kept)));
    store<u32>(list + 4 * kept, query);
    kept += <u32>(lacks != 0);
    lacked |= lacks;
  }
  metByAll = decisions & ~lacked;
  return kept;
}

/** Moves to the front, and counts, the candidates that carry none of the decisions. */
function keepCandidates(list: usize, count: u32, decisions: u32): u32 {
  let kept: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const candidate = inline.always(at(list, i));
    store<u32>(list + 4 * i, inline.always(at(list, kept)));
    store<u32>(list + 4 * kept, candidate);
    kept += (~decisions >> candidate) & 1;
  }
  return kept;
}

/** Counts the open and the compatible among random pairs. Each open pair votes for the bytes in which it clashes. */
function sample(queries: usize, queryCount: u32, candidates: usize, candidateCount: u32, known: usize, n: u32): void {
  for (let offset: usize = 0; offset < stride; offset += 16) v128.store(votes + offset, i8x16.splat(0));
  openPairs = 0;
  compatiblePairs = 0;
  for (let i: u32 = 0; i < n; i++) {
    const query = inline.always(pick(queries, queryCount));
    const candidate = inline.always(pick(candidates, candidateCount));
    if ((at(known, query) >> candidate) & 1) {
      closedBit = 1 << candidate;
      continue;
    }
    let any = i8x16.splat(0);
    for (let offset: usize = 0; offset < stride; offset += 16) {
      const clash = inline.always(clashes(tuples + query * stride, tuples + (candidate >> 5) * stride, offset));
      v128.store(votes + offset, i8x16.add(v128.load(votes + offset), i8x16.min_u(clash, i8x16.splat(1))));
      any = v128.or(any, clash);
    }
    openPairs++;
    compatiblePairs += <u32>!v128.any_true(any);
  }
}

function mostVoted(): usize {
  let best: u32 = 0;
  for (let offset: u32 = 0; offset < stride; offset++) {
    best = max<u32>(best, ((<u32>load<u8>(votes + offset)) << 24) | offset);
  }
  return best & 0xffffff;
}

/** Copies one byte of each entry to `out` and counts the values. Returns how many values the frame now lists. */
function tally(list: usize, count: u32, side: u32, byte: usize, out: usize, frame: usize, values: u32): u32 {
  const shift = 5 * side;
  const step = stride;
  // A loop of its own, with no branch, so that the cache misses overlap.
  for (let i: u32 = 0; i < count; i++)
    store<u8>(out + i, load<u8>(byte + (inline.always(at(list, i)) >> shift) * step));
  for (let i: u32 = 0; i < count; i++) {
    const value = <u32>load<u8>(out + i);
    const seen = load<u32>(frame + 8 * value + 4 * side);
    if (seen == 0 && value != 0 && load<u32>(frame + 8 * value) == 0) store<u8>(frame + values++, value, VALUES_AT);
    store<u32>(frame + 8 * value + 4 * side, seen + 1);
  }
  return values;
}

function valueAt(frame: usize, index: u32): u32 {
  return load<u8>(frame + index, VALUES_AT);
}

function sizeOf(frame: usize, value: u32, side: u32): u32 {
  return load<u32>(frame + 8 * value + 4 * side);
}

/** Orders a list: the commonest value, the gaps, and then the other values as the frame lists them. */
function group(list: usize, count: u32, side: u32, from: usize, frame: usize, values: u32, commonest: u32): void {
  const next = cursors;
  store<u32>(next + 4 * commonest, spare);
  store<u32>(next, spare + 4 * sizeOf(frame, commonest, side));
  let end = load<u32>(next) + 4 * sizeOf(frame, 0, side);
  for (let i: u32 = 0; i < values; i++) {
    const value = valueAt(frame, i);
    if (value == commonest) continue;
    store<u32>(next + 4 * value, end);
    end += 4 * sizeOf(frame, value, side);
  }
  for (let i: u32 = 0; i < count; i++) {
    const cursor = next + 4 * <u32>load<u8>(from + i);
    const target = load<u32>(cursor);
    store<u32>(target, inline.always(at(list, i)));
    store<u32>(cursor, target + 4);
  }
  memory.copy(list, spare, 4 * count);
}

/**
 * Groups both lists by one byte, and joins all groups that can match but for the commonest value and the gaps. Those are
 * left at the front, and the result holds their two counts: a byte in which few tuples differ then duplicates no work.
 */
function split(queries: usize, queryCount: u32, candidates: usize, candidateCount: u32, frame: usize, all: bool): u64 {
  const byte = tuples + mostVoted();
  let values = tally(queries, queryCount, 0, byte, keys, frame, 0);
  values = tally(candidates, candidateCount, 1, byte, keys + queryCount, frame, values);
  let commonest: u32 = 0;
  for (let i: u32 = 0, most: u32 = 0; i < values; i++) {
    const value = valueAt(frame, i);
    const entries = sizeOf(frame, value, 0) + sizeOf(frame, value, 1);
    if (entries <= most) continue;
    most = entries;
    commonest = value;
  }
  group(queries, queryCount, 0, keys, frame, values, commonest);
  group(candidates, candidateCount, 1, keys + queryCount, frame, values, commonest);

  const queryGaps = sizeOf(frame, 0, 0);
  const candidateGaps = sizeOf(frame, 0, 1);
  const queryFront = sizeOf(frame, commonest, 0) + queryGaps;
  const candidateFront = sizeOf(frame, commonest, 1) + candidateGaps;
  const otherQueries = queries + 4 * queryFront;
  const otherCandidates = candidates + 4 * candidateFront;
  store<u64>(frame, 0);
  for (let i: u32 = 0, q = otherQueries, c = otherCandidates; i < values; i++) {
    const value = valueAt(frame, i);
    const qCount = sizeOf(frame, value, 0);
    const cCount = sizeOf(frame, value, 1);
    store<u64>(frame + 8 * value, 0);
    if (value == commonest) continue;
    if (qCount != 0 && cCount != 0) join(q, qCount, c, cCount, frame + FRAME_BYTES, all);
    q += 4 * qCount;
    c += 4 * cCount;
  }
  join(otherQueries - 4 * queryGaps, queryGaps, otherCandidates, candidateCount - candidateFront, frame, all);
  join(otherQueries, queryCount - queryFront, otherCandidates - 4 * candidateGaps, candidateGaps, frame, all);
  return ((<u64>queryFront) << 32) | <u64>candidateFront;
}

/** Copies a list, or only this rank's runs of it, and returns the length of the copy. */
function take(list: usize, count: u32, dealt: bool, out: usize): u32 {
  let taken: u32 = 0;
  const run = dealt ? DEALT_RUN : count;
  for (let start = dealt ? rank * run : 0; start < count; start += ranks * run) {
    const length = min(run, count - start);
    memory.copy(out + 4 * taken, list + 4 * start, 4 * length);
    taken += length;
    if (!dealt) break;
  }
  return taken;
}

/** Goes on alone, with copies of the lists and of the seed: what all ranks do together must not depend on it. */
function joinAlone(q: usize, qCount: u32, dealQ: bool, c: usize, cCount: u32, dealC: bool, frame: usize): void {
  const commonSeed = seed;
  const queryCount = take(q, qCount, dealQ, ownLists);
  const candidates = ownLists + 4 * queryCount;
  join(ownLists, queryCount, candidates, take(c, cCount, dealC, candidates), frame, false);
  seed = commonSeed;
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

/** With `all`, every rank makes this same call, and they part ways where the work can be divided. */
function join(queries: usize, queryCount: u32, candidates: usize, candidateCount: u32, frame: usize, all: bool): void {
  const known = all ? foundAtStart : found;
  while (queryCount != 0 && candidateCount != 0 && !stopped) {
    if (all) {
      const dealQueries = queryCount / LOPSIDED > candidateCount;
      const dealCandidates = candidateCount / LOPSIDED > queryCount;
      if (queryCount + candidateCount <= grain) {
        if (claim(queryCount + candidateCount))
          joinAlone(queries, queryCount, false, candidates, candidateCount, false, frame);
        return;
      }
      if (dealQueries || dealCandidates) {
        joinAlone(queries, queryCount, dealQueries, candidates, candidateCount, dealCandidates, frame);
        return;
      }
    }
    queryCount = keepQueries(queries, queryCount, known, decisionsOf(candidates, candidateCount));
    if (queryCount == 0) return;
    if (metByAll != 0) candidateCount = keepCandidates(candidates, candidateCount, metByAll);
    const entries = queryCount + candidateCount;
    if (!all && <u64>queryCount * <u64>candidateCount <= PAIRS_PER_ENTRY * <u64>entries + PAIRS_PER_SPLIT) {
      tryAllPairs(queries, queryCount, candidates, candidateCount);
      return;
    }

    const pairs = min<u32>(8 + entries / 32, 255);
    sample(queries, queryCount, candidates, candidateCount, known, pairs);
    if (openPairs * 5 < pairs * 3) {
      const others = keepCandidates(candidates, candidateCount, closedBit);
      join(queries, queryCount, candidates + 4 * others, candidateCount - others, frame, all);
      candidateCount = others;
    } else if (compatiblePairs * 4 < openPairs) {
      const front = split(queries, queryCount, candidates, candidateCount, frame, all);
      queryCount = <u32>(front >> 32);
      candidateCount = <u32>front;
    } else if (all) {
      joinAlone(queries, queryCount, true, candidates, candidateCount, false, frame);
      return;
    } else {
      probe(queries, queryCount, candidates, candidateCount);
    }
  }
}

/** This rank's part of a search that all ranks run on the same lists. The OR of their `found` is the answer. */
export function findDecisions(queries: usize, candidates: usize, count: u32, candidateCount: u32): void {
  seed = 0;
  stopped = false;
  witnessLimit = 0;
  grain = count / (2 * ranks);
  memory.fill(loads, 0, 8 * ranks);
  if (ranks > 1) memory.copy(foundAtStart, found, 4 * count);
  join(queries, count, candidates, candidateCount, frames, ranks > 1);
}

/** A search by this rank alone for up to `limit` open and compatible pairs, one a query. Returns how many it wrote. */
export function findPairs(
  queries: usize,
  count: u32,
  candidates: usize,
  candidateCount: u32,
  out: usize,
  limit: u32,
): u32 {
  seed = 0;
  stopped = false;
  witnesses = out;
  witnessLimit = limit;
  witnessCount = 0;
  join(queries, count, candidates, candidateCount, frames, false);
  return witnessCount;
}
