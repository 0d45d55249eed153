// Evaluates the expressions of src/ptree/expression.ts. A node is its kind, its length, and then its steps or the
// addresses of its operands. The masks above the leaves settle most of a sorted column; what is left is worked out a
// leaf at a time, so that every partial result stays in the first-level cache.
import { andCount, andStore, NOT } from "./and";
import {
  bitsBetween,
  emptyLeaf,
  fullLeaf,
  LEAF_BYTES,
  LEAF_ROWS,
  leafOf,
  outlineOf,
  rowsOfLeaf,
  STEP_BYTES,
} from "./leaves";
import { countOnes, xor } from "./words";

/** The kinds of node. The fourth is XOR. */
const CHAIN: u32 = 0;
const AND: u32 = 1;
const OR: u32 = 2;

/** A flag of a step, beside NOT: rows that pass it are selected at once. */
const ACCEPTS: usize = 2;
/** Only the words in the slice's outline can pass the step. */
const OUTLINED: usize = 4;
/** Up to this many words of a leaf, picking them out is quicker than a sweep. */
const FEW_WORDS: u64 = 24;
const MOST_SPARSE_STEPS: u32 = 256;

/** The leaves that may hold a selected row, and those that hold nothing else. */
let some: u64 = 0;
let every: u64 = 0;

function weigh(node: usize): void {
  const kind = load<u32>(node);
  const length = usize(load<u32>(node, 4));
  let anywhere: u64 = kind <= AND ? -1 : 0;
  let throughout = anywhere;
  for (let index = length; index-- > 0; ) {
    let join = kind;
    if (kind == CHAIN) {
      const step = node + 8 + index * STEP_BYTES;
      const flags = load<u32>(step, 20);
      every = flags & NOT ? ~(load<u64>(step) | load<u64>(step, 8)) : load<u64>(step, 8);
      some = every | load<u64>(step);
      join = flags & ACCEPTS ? OR : AND;
    } else weigh(load<u32>(node + 8 + 4 * index));
    if (join == AND) {
      anywhere &= some;
      throughout &= every;
    } else if (join == OR) {
      anywhere |= some;
      throughout |= every;
    } else {
      const either = (anywhere & ~every) | (some & ~throughout);
      throughout = (throughout & ~some) | (every & ~anywhere);
      anywhere = either;
    }
  }
  some = anywhere;
  every = throughout;
}

/** A comparison, top bit first. After about ten bits no row of a cache line is undecided, and the rest stay unread. */
function compare(out: usize, list: usize, end: usize): void {
  const none = i64x2.splat(0);
  for (let at: usize = 0; at < LEAF_BYTES; at += 64) {
    let p = usize(load<u32>(list)) + at;
    let a = v128.load(p),
      b = v128.load(p, 16),
      c = v128.load(p, 32),
      d = v128.load(p, 48);
    let wonA = none,
      wonB = none,
      wonC = none,
      wonD = none;
    for (let next = list + 4; next < end; next += 4) {
      if ((next - list) & 4 && !v128.any_true(v128.or(v128.or(a, b), v128.or(c, d)))) break;
      const operand = usize(load<u32>(next));
      p = (operand & ~63) + at;
      const flip = i32x4.splat(-i32(operand & NOT));
      const e = v128.and(a, v128.xor(v128.load(p), flip));
      const f = v128.and(b, v128.xor(v128.load(p, 16), flip));
      const g = v128.and(c, v128.xor(v128.load(p, 32), flip));
      const h = v128.and(d, v128.xor(v128.load(p, 48), flip));
      if (operand & ACCEPTS) {
        wonA = v128.or(wonA, e);
        wonB = v128.or(wonB, f);
        wonC = v128.or(wonC, g);
        wonD = v128.or(wonD, h);
        a = v128.xor(a, e);
        b = v128.xor(b, f);
        c = v128.xor(c, g);
        d = v128.xor(d, h);
      } else {
        a = e;
        b = f;
        c = g;
        d = h;
      }
    }
    v128.store(out + at, v128.or(wonA, a));
    v128.store(out + at, v128.or(wonB, b), 16);
    v128.store(out + at, v128.or(wonC, c), 32);
    v128.store(out + at, v128.or(wonD, d), 48);
  }
}

/** What `resolve` found: whether a listed step accepts, and the words of the leaf that may hold a selected row. */
let accepting: usize = 0;
let lowWords: u64 = 0;
let highWords: u64 = 0;

/** Lists `input` and the steps that are mixed in this leaf, and returns the list's end: `list` if nothing passes. */
function resolve(list: usize, chain: usize, leaf: u32, input: usize): usize {
  store<u32>(list, input);
  let end = list + 4;
  let restPasses = true;
  let seen: usize = 0;
  let words = i64x2.splat(-1);
  for (let step = chain + 8, last = step + load<u32>(chain, 4) * STEP_BYTES; step < last; step += STEP_BYTES) {
    const address = inline.always(leafOf(step, leaf));
    const flags = usize(load<u32>(step, 20));
    if (address - emptyLeaf() > LEAF_BYTES) {
      store<u32>(end, address | (flags & ~OUTLINED));
      end += 4;
      seen |= flags;
      if (!(flags & OUTLINED) || seen & ACCEPTS) continue;
      words = v128.and(words, inline.always(outlineOf(step, address)));
      if (!v128.any_true(words)) return list;
    } else {
      const passes = (address == fullLeaf()) != ((flags & NOT) != 0);
      if (passes != ((flags & ACCEPTS) != 0)) continue;
      restPasses = passes;
      break;
    }
  }
  // Steps at the end that lead to the outcome of the rest either way can go.
  while (end > list + 4 && ((load<u32>(end - 4) & ACCEPTS) != 0) == restPasses) end -= 4;
  if (!restPasses && end == list + 4) return list;
  store<u32>(end - 4, load<u32>(end - 4) & ~ACCEPTS);
  accepting = 0;
  if (seen & ACCEPTS) for (let next = list + 4; next < end; next += 4) accepting |= load<u32>(next) & ACCEPTS;
  lowWords = i64x2.extract_lane(words, 0);
  highWords = i64x2.extract_lane(words, 1);
  return end;
}

/** What a resolved list selects in some of the 64 words from byte `from` on. */
function countWords(list: usize, end: usize, words: u64, from: usize): u32 {
  let total: u64 = 0;
  for (; words; words &= words - 1) {
    const at = from + 8 * usize(ctz(words));
    let rest: u64 = -1;
    let won: u64 = 0;
    for (let next = list; next < end && rest; next += 4) {
      const operand = usize(load<u32>(next));
      const passing = rest & (load<u64>((operand & ~63) + at) ^ -u64(operand & NOT));
      won |= operand & ACCEPTS ? passing : 0;
      rest = operand & ACCEPTS ? rest ^ passing : passing;
    }
    total += popcnt(won | rest);
  }
  return u32(total);
}

/**
 * The rows of the leaf `input` that the node selects: the empty leaf, `input` itself, or `out`, which may be `input`.
 * Memory from `spare` on is free to use.
 */
function filter(node: usize, leaf: u32, input: usize, out: usize, spare: usize): usize {
  const kind = load<u32>(node);
  if (kind == CHAIN) {
    const end = resolve(spare, node, leaf, input);
    if (end <= spare + 4) return end == spare ? emptyLeaf() : input;
    if (accepting) compare(out, spare, end);
    else andStore(out, spare, (end - spare) >> 2, 0, LEAF_BYTES);
    return out;
  }
  const end = node + 8 + 4 * load<u32>(node, 4);
  if (kind == AND) {
    for (let next = node + 8; next < end && input != emptyLeaf(); next += 4) {
      input = filter(load<u32>(next), leaf, input, out, spare);
    }
    return input;
  }
  // The rows that no operand has selected, or for XOR an even number of them.
  let rest = input;
  for (let next = node + 8; next < end; next += 4) {
    const found = filter(load<u32>(next), leaf, kind == OR ? rest : input, spare, spare + 2 * LEAF_BYTES);
    if (found == emptyLeaf()) continue;
    if (kind == OR && found == rest) return input;
    xor(spare + LEAF_BYTES, rest, found, LEAF_BYTES);
    rest = spare + LEAF_BYTES;
  }
  if (rest == input) return emptyLeaf();
  xor(out, input, rest, LEAF_BYTES);
  return out;
}

/** The leaves that may hold a selected row from `from` up to `to`. Call it before `selectedRows`. */
export function candidates(node: usize, from: u32, to: u32): u64 {
  weigh(node);
  return from < to ? some & bitsBetween(from / LEAF_ROWS, (to + LEAF_ROWS - 1) / LEAF_ROWS, 0) : 0;
}

/** The selected rows of one leaf. They are in `spare`, unless they are a constant leaf. */
export function selectedRows(node: usize, leaf: u32, from: u32, to: u32, spare: usize): usize {
  const input = rowsOfLeaf(leaf, from, to, spare);
  return (every >> leaf) & 1 ? input : filter(node, leaf, input, spare, spare + LEAF_BYTES);
}

/** Whether the masks alone do not settle these rows. */
export function needsLeaves(node: usize, from: u32, to: u32): bool {
  return (candidates(node, from, to) & ~every) != 0;
}

function countLeaf(node: usize, leaf: u32, from: u32, to: u32, spare: usize): u32 {
  if ((every >> leaf) & 1) return min(to, (leaf + 1) * LEAF_ROWS) - max(from, leaf * LEAF_ROWS);
  if (load<u32>(node) != CHAIN) return countOnes(selectedRows(node, leaf, from, to, spare), LEAF_BYTES);
  const list = spare + LEAF_BYTES;
  const end = resolve(list, node, leaf, rowsOfLeaf(leaf, from, to, spare));
  if (end == list) return 0;
  if (popcnt(lowWords) + popcnt(highWords) <= FEW_WORDS) {
    return countWords(list, end, lowWords, 0) + countWords(list, end, highWords, LEAF_BYTES / 2);
  }
  if (!accepting) return andCount(list, (end - list) >> 2, 0, LEAF_BYTES);
  compare(spare, list, end);
  return countOnes(spare, LEAF_BYTES);
}

/** Lists the leaves of a plain AND whose slices are all mixed in just these leaves, and their outlines. */
function listAligned(chain: usize, leaves: u64, list: usize, outlines: usize): usize {
  const steps = load<u32>(chain, 4);
  let outlined: usize = 0;
  for (let index: u32 = 0; index < steps; index++) {
    const step = chain + 8 + index * STEP_BYTES;
    const flags = usize(load<u32>(step, 20));
    if (load<u64>(step) != leaves || flags & ACCEPTS) return 0;
    const address = usize(load<u32>(step, 16));
    store<u32>(list + 4 * index, address | (flags & NOT));
    if (flags & OUTLINED) store<u32>(outlines + 4 * outlined++, address + usize(popcnt(leaves)) * LEAF_BYTES);
  }
  return outlined;
}

/**
 * The count of an AND of sparse slices, or -1. Where the slices have the same leaves, their outlines line up as bitmaps,
 * and one sweep of those leaves only a few words to look at.
 */
function countSparse(chain: usize, leaves: u64, spare: usize): i32 {
  const steps = load<u32>(chain, 4);
  if (load<u32>(chain) != CHAIN || steps > MOST_SPARSE_STEPS) return -1;
  const list = spare + LEAF_BYTES;
  const outlines = list + 4 * steps;
  const outlined = listAligned(chain, leaves, list, outlines);
  if (outlined < 2) return -1;
  const bytes = usize(popcnt(leaves)) * (LEAF_BYTES >> 6);
  andStore(spare, outlines, outlined, 0, bytes);
  memory.fill(spare + bytes, 0, (64 - (bytes & 63)) & 63);
  if (countOnes(spare, bytes) > u32(popcnt(leaves) * FEW_WORDS)) return -1;
  let total: u32 = 0;
  for (let at: usize = 0; at < bytes; at += 8) {
    const words = load<u64>(spare + at);
    if (words) total += countWords(list, outlines, words, at << 6);
  }
  return total;
}

export function count(node: usize, from: u32, to: u32, spare: usize): u32 {
  let left = candidates(node, from, to);
  // Only leaves that lie whole between `from` and `to`.
  const inner = left & bitsBetween((from + LEAF_ROWS - 1) / LEAF_ROWS, to / LEAF_ROWS, 0);
  const sparse = left && inner == left ? countSparse(node, left, spare) : -1;
  if (sparse >= 0) return sparse;
  let total: u32 = 0;
  for (; left; left &= left - 1) {
    total += countLeaf(node, u32(ctz(left)), from, to, spare);
  }
  return total;
}

/** Writes the selected rows into a plain bitmap of the whole segment, which is zero beforehand. */
export function select(bitmap: usize, node: usize, from: u32, to: u32, spare: usize): void {
  for (let left = candidates(node, from, to); left; left &= left - 1) {
    const leaf = u32(ctz(left));
    memory.copy(bitmap + leaf * LEAF_BYTES, selectedRows(node, leaf, from, to, spare), LEAF_BYTES);
  }
}
