// Radix sort and merge of unsigned 64-bit words. Every other kind of key is first turned into such a word.

const INSERTION_BYTES: usize = 20 * 8;
// A range this long and its copy fit the second-level cache.
const CACHED_BYTES: usize = 192 << 10;
const DIGIT_BITS = 11;
const COUNTS_BYTES: usize = 4 << DIGIT_BITS;
const SIGN: u64 = 1 << 63;

/** Where `sortCached` keeps its words between the two passes. */
let cache: usize = 0;

/** Room for one cached range, and for the counters of each level of recursion. */
export function workspaceBytes(): usize {
  return CACHED_BYTES + 16 * COUNTS_BYTES;
}

function bitLength(word: u64): i32 {
  return 64 - <i32>clz(word);
}

function insertionSort(from: usize, target: usize, bytes: usize): void {
  for (let offset: usize = 0; offset < bytes; offset += 8) {
    const word = load<u64>(from + offset);
    let hole = target + offset;
    for (; hole > target && load<u64>(hole - 8) > word; hole -= 8) store<u64>(hole, load<u64>(hole - 8));
    store<u64>(hole, word);
  }
}

function count(counts: usize, digit: usize): void {
  store<usize>(counts + (digit << 2), load<usize>(counts + (digit << 2)) + 8);
}

/** Turns each digit's count of bytes into the address where its words start. */
function countsToAddresses(counts: usize, mask: usize, address: usize): void {
  for (let counter = counts, last = counts + (mask << 2); counter <= last; counter += 4) {
    const bytes = load<usize>(counter);
    store<usize>(counter, address);
    address += bytes;
  }
}

function distribute(from: usize, end: usize, least: u64, shift: i32, mask: usize, addresses: usize): void {
  for (; from < end; from += 8) {
    const word = load<u64>(from);
    const counter = addresses + ((<usize>((word - least) >> shift) & mask) << 2);
    const address = load<usize>(counter);
    store<usize>(counter, address + 8);
    store<u64>(address, word);
  }
}

/** The end of the run of words that equal the one at `start` above their lowest `shift` bits. */
function endOfRun(start: usize, end: usize, least: u64, shift: i32): usize {
  const prefix = (load<u64>(start) - least) >> shift;
  do start += 8;
  while (start < end && (load<u64>(start) - least) >> shift == prefix);
  return start;
}

/**
 * For a range that fits the cache, and whose words are less than 2^top above `least`. Sorts by the top two digits, low
 * one first, after which few words are still tied.
 */
function sortCached(from: usize, target: usize, bytes: usize, least: u64, top: i32, settled: i32, counts: usize): void {
  const end = from + bytes;
  const digitBits = min((top - settled + 1) >> 1, min(DIGIT_BITS, bitLength(bytes >> 3) - 1));
  const low = max(settled, top - 2 * digitBits);
  const high = low + digitBits;
  const mask: usize = (1 << digitBits) - 1;
  const highCounts = counts + ((mask + 1) << 2);
  memory.fill(counts, 0, (mask + 1) << 3);
  for (let at = from; at < end; at += 8) {
    const digits = <usize>((load<u64>(at) - least) >> low);
    count(counts, digits & mask);
    count(highCounts, digits >> digitBits);
  }
  countsToAddresses(counts, mask, cache);
  countsToAddresses(highCounts, mask, target);
  distribute(from, end, least, low, mask, counts);
  distribute(cache, cache + bytes, least, high, mask, highCounts);
  if (low == settled) return;
  // A tie that is out of order lies within one run of equal digits.
  for (let at = target + 8, last = target + bytes; at < last; at += 8) {
    if (load<u64>(at - 8) <= load<u64>(at)) continue;
    let run = at - 8;
    while (run > target && (load<u64>(run - 8) - least) >> low == (load<u64>(at) - least) >> low) run -= 8;
    at = endOfRun(at, last, least, low);
    // The run fits the cache, so it needs no spare.
    sortRange(run, 0, run, at - run, settled, counts);
  }
}

/**
 * Sorts the words at `from` into `target`, which is either `from` or the equally long `spare`. Words that differ only
 * in their lowest `settled` bits must be in order already.
 *
 * A range too long for the cache is split by its top digit. Digits count from the range's least word, so clustered keys
 * waste no passes.
 */
function sortRange(from: usize, spare: usize, target: usize, bytes: usize, settled: i32, counts: usize): void {
  if (bytes <= INSERTION_BYTES) {
    insertionSort(from, target, bytes);
    return;
  }
  const end = from + bytes;
  let least = u64.MAX_VALUE;
  let greatest: u64 = 0;
  for (let at = from; at < end; at += 8) {
    least = min(least, load<u64>(at));
    greatest = max(greatest, load<u64>(at));
  }
  least = (least >> settled) << settled;
  const top = bitLength(greatest - least);
  if (top <= settled) {
    if (from != target) memory.copy(target, from, bytes);
    return;
  }
  if (bytes <= CACHED_BYTES) {
    sortCached(from, target, bytes, least, top, settled, counts);
    return;
  }

  const digitBits = min(top - settled, min(DIGIT_BITS, max(6, bitLength(bytes) - 15)));
  const shift = top - digitBits;
  const mask: usize = (1 << digitBits) - 1;
  memory.fill(counts, 0, (mask + 1) << 2);
  for (let at = from; at < end; at += 8) count(counts, <usize>((load<u64>(at) - least) >> shift));
  countsToAddresses(counts, mask, spare);
  distribute(from, end, least, shift, mask, counts);
  for (let digit: usize = 0, done: usize = 0; digit <= mask; digit++) {
    const part = load<usize>(counts + (digit << 2)) - spare - done;
    if (part > INSERTION_BYTES && part <= CACHED_BYTES && shift > settled) {
      sortCached(
        spare + done,
        target + done,
        part,
        least + ((<u64>digit) << shift),
        shift,
        settled,
        counts + COUNTS_BYTES,
      );
    } else {
      sortRange(spare + done, from + done, target + done, part, settled, counts + COUNTS_BYTES);
    }
    done += part;
  }
}

export function sortWords(words: usize, spare: usize, length: usize, settled: i32, workspace: usize): void {
  cache = workspace;
  sortRange(words, spare, words, length << 3, settled, workspace + CACHED_BYTES);
}

/** Merges the sorted ranges from `left` to `middle` and from `middle` to `end` into `target`. */
export function merge(left: usize, middle: usize, end: usize, target: usize): void {
  let right = middle;
  let leftLast = middle - 8;
  let rightLast = end - 8;
  let targetLast = target + (end - left) - 8;
  // Each step waits for the one before it, so working from both ends at once is nearly twice as fast.
  while (left < leftLast && right < rightLast) {
    const a = load<u64>(left);
    const b = load<u64>(right);
    const fromLeft = (<usize>(a <= b)) << 3;
    store<u64>(target, min(a, b));
    left += fromLeft;
    right += 8 - fromLeft;
    target += 8;
    const y = load<u64>(leftLast);
    const z = load<u64>(rightLast);
    const fromLeftEnd = (<usize>(y > z)) << 3;
    store<u64>(targetLast, max(y, z));
    leftLast -= fromLeftEnd;
    rightLast -= 8 - fromLeftEnd;
    targetLast -= 8;
  }
  for (; target <= targetLast; target += 8) {
    const takeLeft = right > rightLast || (left <= leftLast && load<u64>(left) <= load<u64>(right));
    store<u64>(target, load<u64>(takeLeft ? left : right));
    if (takeLeft) left += 8;
    else right += 8;
  }
}

/** Sorts words by the keys of the rows in their low bits: packs as much of one key as fits, then settles the ties. */
function sortByKeys(
  words: usize,
  spare: usize,
  bytes: usize,
  key: usize,
  keysLeft: i32,
  keyBytes: usize,
  rowBits: i32,
  workspace: usize,
): void {
  const end = words + bytes;
  const rowMask: usize = (1 << rowBits) - 1;
  let least = u64.MAX_VALUE;
  let greatest: u64 = 0;
  for (let at = words; at < end; at += 8) {
    const value = load<u64>(key + ((load<usize>(at) & rowMask) << 3));
    store<u64>(spare + (at - words), value);
    least = min(least, value);
    greatest = max(greatest, value);
  }
  const dropped = max(0, bitLength(greatest - least) + rowBits - 64);
  for (let at = words; at < end; at += 8) {
    const value = (load<u64>(spare + (at - words)) - least) >> dropped;
    store<u64>(at, (value << rowBits) | (load<usize>(at) & rowMask));
  }
  sortWords(words, spare, bytes >> 3, rowBits, workspace);
  if (dropped == 0) {
    key += keyBytes;
    if (--keysLeft == 0) return;
  }
  for (let run = words; run < end; ) {
    const next = inline.always(endOfRun(run, end, 0, rowBits));
    if (next - run > 8) sortByKeys(run, spare, next - run, key, keysLeft, keyBytes, rowBits, workspace);
    run = next;
  }
}

/** Writes to `spare`, as 32-bit numbers, the rows in the stable order of `keyCount` consecutive columns of words. */
export function orderRows(keys: usize, keyCount: i32, rows: usize, words: usize, spare: usize, workspace: usize): void {
  const rowBits = bitLength(rows);
  for (let row: usize = 0; row < rows; row++) store<u64>(words + (row << 3), row);
  sortByKeys(words, spare, rows << 3, keys, keyCount, rows << 3, rowBits, workspace);
  for (let i: usize = 0; i < rows; i++)
    store<u32>(spare + (i << 2), load<u32>(words + (i << 3)) & ((1 << rowBits) - 1));
}

// The rest turns values into words of the same order, in place, and back.

/** Replaces -0 by 0, and tells whether all the doubles are integers. */
export function normalizeDoubles(at: usize, length: usize): bool {
  let integers = true;
  for (const end = at + (length << 3); at < end; at += 8) {
    const value = load<f64>(at);
    if (value == 0) store<u64>(at, 0);
    if (trunc(value) != value || abs(value) > f64.MAX_SAFE_INTEGER) integers = false;
  }
  return integers;
}

export function encodeDoubles(at: usize, length: usize): void {
  for (const end = at + (length << 3); at < end; at += 8) {
    const bits = load<i64>(at);
    const isNotNumber = (bits & i64.MAX_VALUE) > 0x7ff0_0000_0000_0000;
    store<u64>(at, isNotNumber ? u64.MAX_VALUE : bits ^ ((bits >> 63) | SIGN));
  }
}

export function decodeDoubles(at: usize, length: usize): void {
  for (const end = at + (length << 3); at < end; at += 8) {
    const word = load<i64>(at);
    store<u64>(at, word ^ ((~word >> 63) | SIGN));
  }
}

/** For doubles that hold integers. Their words are evenly spread, where a double's own bits crowd into few exponents. */
export function encodeIntegers(at: usize, length: usize): void {
  for (const end = at + (length << 3); at < end; at += 8) store<u64>(at, <i64>load<f64>(at) ^ SIGN);
}

export function decodeIntegers(at: usize, length: usize): void {
  for (const end = at + (length << 3); at < end; at += 8) store<f64>(at, <f64>(<i64>(load<u64>(at) ^ SIGN)));
}

/** Encodes or decodes signed 64-bit integers. */
export function flipSigns(at: usize, length: usize): void {
  for (const end = at + (length << 3); at < end; at += 8) store<u64>(at, load<u64>(at) ^ SIGN);
}
