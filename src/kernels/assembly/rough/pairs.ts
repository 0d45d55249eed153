// Comparing two tuples, and noting those that are compatible.
//
// Tuples clash in a byte where both are known (not 0) and differ, and are compatible if they clash nowhere. An entry of a
// list is a tuple's number times 32, plus the bit of its decision. A pair of a query and a candidate is open while the
// query has not met the candidate's decision.

export let tuples: usize = 0;
export let stride: u32 = 0;
let byteMask: usize = 0;
/** By tuple: the bits of the decisions that it has met. */
export let found: usize = 0;
/** By byte: in how many of the pairs lately tried it clashed. */
export let votes: usize = 0;

let witnesses: usize = 0;
let witnessLimit: u32 = 0;
export let witnessCount: u32 = 0;
export let stopped = false;

export function attachPairs(tuplesAt: usize, bytesPerTuple: u32, maskAt: usize, foundAt: usize, votesAt: usize): void {
  tuples = tuplesAt;
  stride = bytesPerTuple;
  byteMask = maskAt;
  found = foundAt;
  votes = votesAt;
}

export function collectWitnesses(out: usize, limit: u32): void {
  witnesses = out;
  witnessLimit = limit;
  witnessCount = 0;
  stopped = false;
}

export function at(list: usize, index: u32): u32 {
  return load<u32>(list + 4 * index);
}

export function tupleOf(entry: u32): usize {
  return tuples + (entry >> 5) * stride;
}

export function metBy(entry: u32): u32 {
  return load<u32>(found + 4 * (entry >> 5));
}

export function isOpen(query: u32, candidate: u32): bool {
  return ((inline.always(metBy(query)) >> candidate) & 1) == 0;
}

export function record(query: u32, candidate: u32): void {
  const met = found + 4 * (query >> 5);
  if (!isOpen(query, candidate) || query >> 5 == candidate >> 5 || stopped) return;
  if (witnessLimit == 0) {
    store<u32>(met, load<u32>(met) | (1 << candidate));
  } else {
    store<u32>(met, u32.MAX_VALUE);
    store<u32>(witnesses + 8 * witnessCount, query >> 5);
    store<u32>(witnesses + 8 * witnessCount, candidate >> 5, 4);
    stopped = ++witnessCount == witnessLimit;
  }
}

/** Not 0 in the bytes that clash. */
function clashes(x: usize, y: usize, offset: u32): v128 {
  const a = v128.load(x + offset);
  const b = v128.load(y + offset);
  return v128.and(v128.andnot(i8x16.min_u(a, b), i8x16.eq(a, b)), v128.load(byteMask + offset));
}

function areCompatible(x: usize, y: usize): bool {
  let any = i8x16.splat(0);
  for (let offset: u32 = 0; offset < stride; offset += 16) {
    any = v128.or(any, inline.always(clashes(x, y, offset)));
    if ((offset & 48) == 48 && v128.any_true(any)) return false;
  }
  return !v128.any_true(any);
}

/** In a mutual join each side is the other's candidates. */
export function tryAllPairs(queries: usize, qCount: u32, candidates: usize, cCount: u32, mutual: bool): void {
  for (let q: u32 = 0; q < qCount; q++) {
    const query = at(queries, q);
    const x = inline.always(tupleOf(query));
    for (let c: u32 = 0; c < cCount; c++) {
      const candidate = at(candidates, c);
      if (!inline.always(areCompatible(x, inline.always(tupleOf(candidate))))) continue;
      record(query, candidate);
      if (mutual) record(candidate, query);
    }
  }
}

export function clearVotes(): void {
  for (let offset: u32 = 0; offset < stride; offset += 16) v128.store(votes + offset, i8x16.splat(0));
}

/** Votes for the bytes in which two entries clash, and says whether there are any. */
export function vote(a: u32, b: u32): bool {
  const x = inline.always(tupleOf(a));
  const y = inline.always(tupleOf(b));
  let any = i8x16.splat(0);
  for (let offset: u32 = 0; offset < stride; offset += 16) {
    const clash = inline.always(clashes(x, y, offset));
    v128.store(votes + offset, i8x16.add_sat_u(v128.load(votes + offset), i8x16.min_u(clash, i8x16.splat(1))));
    any = v128.or(any, clash);
  }
  return v128.any_true(any);
}

export function mostVoted(): u32 {
  let most = i8x16.splat(0);
  for (let offset: u32 = 0; offset < stride; offset += 16) most = i8x16.max_u(most, v128.load(votes + offset));
  most = i8x16.max_u(most, i64x2.shuffle(most, most, 1, 0));
  for (let shift = 32; shift >= 8; shift >>= 1) most = i8x16.max_u(most, i64x2.shr_u(most, shift));
  most = i8x16.swizzle(most, i8x16.splat(0));
  let offset: u32 = 0;
  while (!v128.any_true(i8x16.eq(most, v128.load(votes + offset)))) offset += 16;
  return offset + ctz(i8x16.bitmask(i8x16.eq(most, v128.load(votes + offset))));
}
