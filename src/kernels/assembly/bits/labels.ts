// Sorts labels by their bytes. Label i lies in `pool` from offsets[i] to offsets[i + 1]. An entry to sort is 16 bytes:
// eight bytes of its label as a number, which settle nearly every comparison, and the label's index.

function lengthOf(offsets: usize, index: usize): usize {
  return load<u32>(offsets + 4 * index, 4) - load<u32>(offsets + 4 * index);
}

/** Eight bytes of a label from `at` on, the first highest, with zeros after its end. */
function wordOf(pool: usize, offsets: usize, index: usize, at: usize): u64 {
  const length = lengthOf(offsets, index);
  if (at >= length) return 0;
  const bytes = v128.load64_zero(pool + load<u32>(offsets + 4 * index) + at);
  const word = u64(i64x2.extract_lane(i8x16.shuffle(bytes, bytes, 7, 6, 5, 4, 3, 2, 1, 0, 7, 6, 5, 4, 3, 2, 1, 0), 0));
  return length - at >= 8 ? word : word & ~(~u64(0) >> (8 * (length - at)));
}

function mergeSort(entries: usize, bytes: usize, spare: usize): void {
  if (bytes <= 16) return;
  const half = (bytes >> 5) << 4;
  mergeSort(entries, half, spare);
  mergeSort(entries + half, bytes - half, spare);
  if (load<u64>(entries + half - 16) <= load<u64>(entries + half)) return;
  memory.copy(spare, entries, half);
  let right = entries + half;
  for (let left = spare, out = entries; left < spare + half; out += 16) {
    const takesRight = usize(right < entries + bytes) & usize(load<u64>(right) < load<u64>(left));
    v128.store(out, v128.load(left + ((right - left) & -takesRight)));
    right += takesRight << 4;
    left += (takesRight ^ 1) << 4;
  }
}

/** Sorts entries whose labels agree before byte `at`. */
function sortFrom(entries: usize, end: usize, at: usize, pool: usize, offsets: usize, spare: usize): void {
  while (end - entries > 16) {
    let longest: usize = 0;
    for (let p = entries; p < end; p += 16) longest = max(longest, lengthOf(offsets, load<u32>(p, 8)));
    // Labels that differ only in zeros at their end are in the order of their lengths.
    for (let p = entries; p < end; p += 16) {
      const index = load<u32>(p, 8);
      store<u64>(p, at < longest ? wordOf(pool, offsets, index, at) : u64(lengthOf(offsets, index)));
    }
    mergeSort(entries, end - entries, spare);
    at += 8;
    // The longest run of ties is left to this loop, which bounds the depth of the calls.
    let from = entries;
    let to = entries;
    for (let start = entries, stop = entries; start < end; start = stop) {
      while (stop < end && load<u64>(stop) == load<u64>(start)) stop += 16;
      if (stop - start <= to - from) {
        if (stop - start > 16) sortFrom(start, stop, at, pool, offsets, spare);
        continue;
      }
      sortFrom(from, to, at, pool, offsets, spare);
      from = start;
      to = stop;
    }
    entries = from;
    end = to;
  }
}

/** Writes the indices of `count` distinct labels in ascending order. `spare` takes 24 bytes a label. */
export function sortLabels(order: usize, pool: usize, offsets: usize, count: u32, spare: usize): void {
  for (let index: usize = 0; index < count; index++) store<u32>(spare + 16 * index, index, 8);
  sortFrom(spare, spare + 16 * count, 0, pool, offsets, spare + 16 * count);
  for (let index: usize = 0; index < count; index++) store<u32>(order + 4 * index, load<u32>(spare + 16 * index, 8));
}
