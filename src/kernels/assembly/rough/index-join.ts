// Joins a short list with a list of any length, in one pass over the latter.
//
// The short list is indexed on a few bytes: for each value, a bitmap of the entries that have it or a gap. An AND of one
// bitmap a byte leaves the few entries that a tuple can be compatible with. Those that then turn out to clash vote for
// the next byte to index, so the index grows just as far as these two lists need.
import { at, clearVotes, isOpen, metBy, mostVoted, record, stopped, tupleOf, vote, votes } from "./pairs";

/** A bitmap is one cache line, and four registers. */
export const SHORT: u32 = 512;
const BITMAP_BYTES: u32 = SHORT / 8;
const MOST_INDEXED: u32 = 40;
/** An indexed byte has its offset in the tuple, and then the address of the bitmap for each value. */
const DIRECTORY_BYTES: u32 = 16 + 4 * 256;
/** A false survivor costs as much as so many look-ups. */
const LOOKUPS_PER_MISS: u32 = 12;
const PREFETCHED: u32 = 32;
export const INDEX_BYTES: u32 = BITMAP_BYTES * 35 + MOST_INDEXED * (DIRECTORY_BYTES + 256 * BITMAP_BYTES);

let everyEntry: usize = 0;
let survivors: usize = 0;
/** By decision: the short list's entries that carry it, if they are candidates, or have met it, if they are queries. */
let tagged: usize = 0;
let directories: usize = 0;
let indexed: u32 = 0;
let nextBitmap: usize = 0;

export function attachIndex(memory: usize): void {
  everyEntry = memory;
  survivors = everyEntry + BITMAP_BYTES;
  tagged = survivors + 2 * BITMAP_BYTES;
  directories = tagged + 32 * BITMAP_BYTES;
}

function clear(bitmap: usize): void {
  const zero = i8x16.splat(0);
  v128.store(bitmap, zero);
  v128.store(bitmap, zero, 16);
  v128.store(bitmap, zero, 32);
  v128.store(bitmap, zero, 48);
}

function setBit(bitmap: usize, index: u32): void {
  store<u32>(bitmap + 4 * (index >> 5), load<u32>(bitmap + 4 * (index >> 5)) | (1 << index));
}

function indexByte(list: usize, count: u32, offset: u32): void {
  const directory = directories + indexed++ * DIRECTORY_BYTES;
  const gaps = nextBitmap;
  let end = gaps + BITMAP_BYTES;
  inline.always(clear(gaps));
  store<u32>(directory, offset);
  // A value that no entry has matches only the gaps.
  const onlyGaps = i32x4.splat(<i32>gaps);
  for (let i: u32 = 0; i < 4 * 256; i += 32) {
    v128.store(directory + i, onlyGaps, 16);
    v128.store(directory + i, onlyGaps, 32);
  }
  for (let i: u32 = 0; i < count; i++) {
    const value = <u32>load<u8>(inline.always(tupleOf(at(list, i))) + offset);
    let bitmap = <usize>load<u32>(directory + 4 * value, 16);
    if (<u32>(bitmap == gaps) & <u32>(value != 0)) {
      bitmap = end;
      end += BITMAP_BYTES;
      inline.always(clear(bitmap));
      store<u32>(directory + 4 * value, bitmap, 16);
    }
    inline.always(setBit(bitmap, i));
  }
  for (let vector = gaps + BITMAP_BYTES; vector < end; vector += 16) {
    v128.store(vector, v128.or(v128.load(vector), v128.load(gaps + (vector & (BITMAP_BYTES - 1)))));
  }
  store<u32>(directory, everyEntry, 16);
  nextBitmap = end;
}

/** Starts with the bytes in which most of the `sampled` pairs clashed, as many as would do if they were independent. */
function startIndex(list: usize, count: u32, sampled: u32): void {
  clear(everyEntry);
  for (let i: u32 = 0; i < count; i += 32)
    store<u32>(everyEntry + i / 8, u32.MAX_VALUE >> (32 - min<u32>(32, count - i)));
  indexed = 0;
  nextBitmap = (directories + MOST_INDEXED * DIRECTORY_BYTES + BITMAP_BYTES - 1) & ~(BITMAP_BYTES - 1);
  for (let expected = <f32>count; indexed < MOST_INDEXED / 2; ) {
    const offset = mostVoted();
    const removed = (expected * <f32>load<u8>(votes + offset)) / <f32>(sampled + 1);
    if (removed * <f32>LOOKUPS_PER_MISS < 1) break;
    indexByte(list, count, offset);
    store<u8>(votes + offset, 0);
    expected -= removed;
  }
  clearVotes();
}

/** Fills `tagged`, and returns all the decisions in it. */
function tag(list: usize, count: u32, areQueries: bool): u32 {
  let all: u32 = 0;
  memory.fill(tagged, 0, 32 * BITMAP_BYTES);
  for (let i: u32 = 0; i < count; i++) {
    const tags = areQueries ? metBy(at(list, i)) : 1 << at(list, i);
    for (let left = tags; left != 0; left &= left - 1) setBit(tagged + ctz(left) * BITMAP_BYTES, i);
    all |= tags;
  }
  return all;
}

/** Leaves in `survivors` the entries without the tags that the index cannot tell from a tuple. Says if there are any. */
function sift(tuple: usize, tags: u32): bool {
  let a = v128.load(everyEntry);
  let b = v128.load(everyEntry, 16);
  let c = v128.load(everyEntry, 32);
  let d = v128.load(everyEntry, 48);
  for (; tags != 0; tags &= tags - 1) {
    const bitmap = tagged + ctz(tags) * BITMAP_BYTES;
    a = v128.andnot(a, v128.load(bitmap));
    b = v128.andnot(b, v128.load(bitmap, 16));
    c = v128.andnot(c, v128.load(bitmap, 32));
    d = v128.andnot(d, v128.load(bitmap, 48));
  }
  for (
    let directory = directories, end = directory + indexed * DIRECTORY_BYTES;
    directory < end;
    directory += DIRECTORY_BYTES
  ) {
    const bitmap = <usize>load<u32>(directory + 4 * <u32>load<u8>(tuple + load<u32>(directory)), 16);
    a = v128.and(a, v128.load(bitmap));
    b = v128.and(b, v128.load(bitmap, 16));
    c = v128.and(c, v128.load(bitmap, 32));
    d = v128.and(d, v128.load(bitmap, 48));
  }
  if (!v128.any_true(v128.or(v128.or(a, b), v128.or(c, d)))) return false;
  v128.store(survivors, a);
  v128.store(survivors, b, 16);
  v128.store(survivors, c, 32);
  v128.store(survivors, d, 48);
  return true;
}

/** There is no prefetch instruction, but loads that nothing waits for miss the cache side by side. */
function prefetch(list: usize, count: u32): void {
  let touched: u32 = 0;
  for (let i: u32 = 0; i < count; i++) touched |= load<u32>(inline.always(tupleOf(at(list, i))));
  store<u32>(survivors, touched, BITMAP_BYTES);
}

/** Compares an entry of the long list with its survivors, and returns how many of them clash. */
function settle(short: usize, count: u32, entry: u32, shortAreQueries: bool, mutual: bool): u32 {
  let misses: u32 = 0;
  for (let first: u32 = 0; first < count; first += 64) {
    for (let bits = load<u64>(survivors + first / 8); bits != 0; bits &= bits - 1) {
      const index = first + <u32>ctz(bits);
      const query = shortAreQueries ? at(short, index) : entry;
      const candidate = shortAreQueries ? entry : at(short, index);
      if (!mutual && !isOpen(query, candidate)) {
        if (shortAreQueries) setBit(tagged + (entry & 31) * BITMAP_BYTES, index);
      } else if (inline.always(vote(query, candidate))) {
        misses++;
      } else {
        record(query, candidate);
        if (mutual) record(candidate, query);
      }
    }
  }
  return misses;
}

/** The votes must be those of `sampled` pairs of these lists, one of which has at most SHORT entries. */
export function joinByIndex(
  queries: usize,
  qCount: u32,
  candidates: usize,
  cCount: u32,
  mutual: bool,
  sampled: u32,
): void {
  const shortAreQueries = qCount < cCount;
  const short = shortAreQueries ? queries : candidates;
  const long = shortAreQueries ? candidates : queries;
  const shortCount = min(qCount, cCount);
  const longCount = max(qCount, cCount);
  startIndex(short, shortCount, sampled);
  const shortTags = mutual ? 0 : tag(short, shortCount, shortAreQueries);
  // What the misses have cost beyond one more look-up for each tuple, in look-ups.
  let debt: u32 = 0;
  for (let start: u32 = 0; start < longCount && !stopped; start += PREFETCHED) {
    const end = min(longCount, start + PREFETCHED);
    prefetch(long + 4 * start, end - start);
    for (let i = start; i < end; i++) {
      const entry = at(long, i);
      const tags = mutual ? 0 : shortAreQueries ? 1 << entry : metBy(entry) & shortTags;
      if (!inline.always(sift(inline.always(tupleOf(entry)), tags))) continue;
      debt += LOOKUPS_PER_MISS * settle(short, shortCount, entry, shortAreQueries, mutual);
      if (debt < 3 * shortCount + 256 || indexed == MOST_INDEXED) continue;
      indexByte(short, shortCount, mostVoted());
      clearVotes();
      debt = 0;
    }
    if (debt <= 2 * PREFETCHED) clearVotes();
    debt -= min(debt, 2 * PREFETCHED);
  }
}
