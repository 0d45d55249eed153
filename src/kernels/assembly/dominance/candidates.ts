// Arranges a batch for scoring. Candidates that know the same dimensions form a group, and equal ones are scored once.

@unmanaged
export class Group {
  /** Distinct candidates. */
  size: u32;
  /** How many dimensions they know, and where those are listed. */
  width: u32;
  dimensions: usize;
}

function hash(words: usize, count: u32): u32 {
  let mixed = count;
  for (let i: u32 = 0; i < count; i++) mixed = rotl<u32>((mixed ^ load<u32>(words + 4 * i)) * 0x9e3779b1, 15);
  return mixed;
}

function same(left: usize, right: usize, count: u32): bool {
  for (let i: u32 = 0; i < count; i++) if (load<u32>(left + 4 * i) != load<u32>(right + 4 * i)) return false;
  return true;
}

/** Sort keys that bring each group together, and within it equal candidates. The first slot leads, for the cache. */
export function hashCandidates(
  starts: usize,
  dimensions: usize,
  slots: usize,
  count: u32,
  groupKeys: usize,
  valueKeys: usize,
): void {
  for (let i: u32 = 0; i < count; i++) {
    const start = load<u32>(starts + 4 * i);
    const width = load<u32>(starts + 4 * i, 4) - start;
    store<u32>(groupKeys + 4 * i, hash(dimensions + 4 * start, width));
    const first = width > 0 ? load<u32>(slots + 4 * start) : 0;
    store<u32>(valueKeys + 4 * i, (first << 17) | (hash(slots + 4 * start, width) >> 15));
  }
}

/**
 * Goes through the candidates in `order`. Writes the groups, the addresses in `map` of each distinct candidate's slots,
 * and for every candidate the number of the distinct one that stands for it. Returns the number of groups.
 */
export function groupCandidates(
  order: usize,
  starts: usize,
  dimensions: usize,
  slots: usize,
  count: u32,
  map: usize,
  groups: usize,
  lookups: usize,
  standIns: usize,
): u32 {
  let groupCount: u32 = 0;
  let group = changetype<Group>(groups);
  for (let i: u32 = 0, distinct: u32 = 0, previous: usize = 0; i < count; i++) {
    const candidate = load<u32>(order + 4 * i);
    const start = load<u32>(starts + 4 * candidate);
    const width = load<u32>(starts + 4 * candidate, 4) - start;
    if (i == 0 || width != group.width || !same(group.dimensions, dimensions + 4 * start, width)) {
      group = changetype<Group>(groups + groupCount++ * offsetof<Group>());
      group.size = 0;
      group.width = width;
      group.dimensions = dimensions + 4 * start;
    }
    if (group.size == 0 || !same(previous, slots + 4 * start, width)) {
      previous = slots + 4 * start;
      for (let j: u32 = 0; j < width; j++, lookups += 4) store<u32>(lookups, map + 2 * load<u32>(previous + 4 * j));
      group.size++;
      distinct++;
    }
    store<u32>(standIns + 4 * candidate, distinct - 1);
  }
  return groupCount;
}
