// Walks the tree for one case at a time, nearest box first.
import { FAN, LEVEL_BYTES, levels, order, rowFlags, top } from "./build";
import {
  CAPPED,
  CASE_GAP,
  CLAMPED,
  capsFor,
  columns,
  EUCLIDEAN,
  encode,
  HOBBIT,
  limitFor,
  MAX,
  measure,
  metric,
  slack,
  step,
  tolerance,
  values,
} from "./space";

/** Euclidean, between rows whose codes need no caps. */
const PLAIN = 3;
/** Leaves room in a sort key for the entry. */
const HIGHEST_BOUND = (1 << 27) - 1;

let point: usize = 0;
let pointCodes: usize = 0;
let pointCaps: usize = 0;
/** What every row's measure has, and the bounds lack. */
let common: f64 = 0;
let isPlain = false;
/** HOBBit's are, if the codes drop no bits. That spares measuring its many ties. */
let boundsAreExact = false;
/** Within the slack of the distance, on both sides. */
let boundsAreClose = false;
/** Rows whose measure exceeds `reach` are of no interest, and nor are entries whose bound exceeds `limit`. */
let reach: f64 = 0;
let limit: i32 = 0;
/** Sixteen for each level. */
let bounds: usize = 0;
/** The label and copies of each entry of level 0. */
let members: usize = 0;
/** A double for each class, and one for no class. */
let tally: usize = 0;
let tallyBytes: usize = 0;
let hasTies = false;
/** The nearest rows so far, with the furthest on top. */
let heap: usize = 0;
let heapLabels: usize = 0;
let heapSize: usize = 0;
/** Set while rings are weighed. */
let podium: usize = 0;
let radius: f64 = 0;
let ringsInRadius: f64 = 0;
let ringsInStep: f64 = 0;
let ringSlack: f64 = 0;

function vote(label: usize, weight: f64): void {
  store<f64>(tally + (label << 3), load<f64>(tally + (label << 3)) + weight);
}

function replaceTop(distance: f64, label: u32): void {
  let hole: usize = 0;
  for (let child: usize = 1; child < heapSize; child = 2 * hole + 1) {
    if (child + 1 < heapSize) child += <usize>(load<f64>(heap + (child << 3), 8) > load<f64>(heap + (child << 3)));
    if (load<f64>(heap + (child << 3)) <= distance) break;
    store<f64>(heap + (hole << 3), load<f64>(heap + (child << 3)));
    store<u32>(heapLabels + (hole << 2), load<u32>(heapLabels + (child << 2)));
    hole = child;
  }
  store<f64>(heap + (hole << 3), distance);
  store<u32>(heapLabels + (hole << 2), label);
}

/** Puts a row in the heap, in place of the furthest. The tally counts the rows outside it that tie with its top. */
function admit(distance: f64, label: u32): void {
  const evicted = load<u32>(heapLabels);
  replaceTop(distance, label);
  if (load<f64>(heap) == reach) {
    vote(evicted, 1);
    hasTies = true;
    return;
  }
  if (hasTies) memory.fill(tally, 0, tallyBytes);
  hasTies = false;
  reach = load<f64>(heap);
  limit = limitFor(reach, common);
}

function measureOf(place: usize, bound: i32): f64 {
  if (boundsAreExact) return <f64>(1 << (32 - clz(bound)));
  return measure(point, values + <usize>load<u32>(order + (place << 3)) * (columns << 3));
}

function keepIfNear(place: usize, bound: i32): void {
  const distance = inline.always(measureOf(place, bound));
  if (distance > reach) return;
  const label = load<u32>(members + (place << 3));
  let copies = load<i32>(members + (place << 3), 4);
  for (; copies > 0 && distance < reach; copies--) admit(distance, label);
  if (copies == 0) return;
  vote(label, <f64>copies);
  hasTies = true;
}

function weigh(place: usize, bound: i32): void {
  const rings = (metric == EUCLIDEAN ? sqrt(<f64>bound) : <f64>bound) * ringsInStep;
  let ring = ceil(rings + ringSlack);
  // Most rows lie well inside a ring, and need no measuring.
  if (!(boundsAreClose && rings - ringSlack > ring - 1 && ring <= 2 * ringsInRadius)) {
    const distance = inline.always(measureOf(place, bound));
    if (distance > reach) return;
    // A row on a ring's outer edge is in that ring.
    const ratio = distance == 0 ? 0 : (distance / radius) * (1 - 2 * tolerance);
    ring = ceil(ringsInRadius * (metric == EUCLIDEAN ? sqrt(ratio) : ratio));
  }
  const member = members + (place << 3);
  vote(load<u32>(member), <f64>load<i32>(member, 4) * load<f64>(podium + ((<i32>ring) << 3)));
}

/** Takes one more pair of columns into the bounds of four entries. */
function widen(bound: v128, lows: usize, highs: usize, own: v128, cap: v128, kind: i32): v128 {
  const low = v128.load(lows);
  if (kind == PLAIN) {
    const difference = i16x8.sub(low, own);
    return i32x4.add(bound, i32x4.dot_i16x8_s(difference, difference));
  }
  const high = v128.load(highs);
  const apart =
    kind == HOBBIT
      ? v128.xor(own, i16x8.min_u(i16x8.max_u(own, low), high))
      : v128.or(i16x8.sub_sat_u(low, own), i16x8.sub_sat_u(own, high));
  const capped = i16x8.min_u(apart, cap);
  return kind == EUCLIDEAN ? i32x4.add(bound, i32x4.dot_i16x8_s(capped, capped)) : i16x8.max_u(bound, capped);
}

function finished(bound: v128, kind: i32): v128 {
  if (kind != MAX && kind != HOBBIT) return bound;
  return i32x4.shr_u(i16x8.max_u(bound, i32x4.shl(bound, 16)), 16);
}

function boundBlock(out: usize, lows: usize, highs: usize, kind: i32): void {
  let a = i32x4.splat(0),
    b = a,
    c = a,
    d = a;
  const ownCodes = pointCodes;
  const ownCaps = pointCaps;
  for (let at: usize = 0, end = columns << 1; at < end; at += 4) {
    const own = v128.load32_splat(ownCodes + at);
    const cap = kind == PLAIN ? own : v128.load32_splat(ownCaps + at);
    a = inline.always(widen(a, lows, highs, own, cap, kind));
    b = inline.always(widen(b, lows + 16, highs + 16, own, cap, kind));
    c = inline.always(widen(c, lows + 32, highs + 32, own, cap, kind));
    d = inline.always(widen(d, lows + 48, highs + 48, own, cap, kind));
    lows += 64;
    highs += 64;
  }
  v128.store(out, inline.always(finished(a, kind)));
  v128.store(out, inline.always(finished(b, kind)), 16);
  v128.store(out, inline.always(finished(c, kind)), 32);
  v128.store(out, inline.always(finished(d, kind)), 48);
}

/** A bit for each of sixteen bounds that is within the limit. */
function within(own: usize): u32 {
  const most = i32x4.splat(limit);
  const first = i16x8.narrow_i32x4_s(i32x4.gt_s(v128.load(own), most), i32x4.gt_s(v128.load(own, 16), most));
  const second = i16x8.narrow_i32x4_s(i32x4.gt_s(v128.load(own, 32), most), i32x4.gt_s(v128.load(own, 48), most));
  return i8x16.bitmask(i8x16.narrow_i16x8_s(first, second)) ^ 0xffff;
}

function nearestOf(own: usize, open: u32): usize {
  let best = u32.MAX_VALUE;
  for (; open != 0; open &= open - 1) {
    const entry = ctz(open);
    best = min(best, (min<u32>(load<u32>(own + (entry << 2)), HIGHEST_BOUND) << 4) | entry);
  }
  return best & 15;
}

function visit(height: usize, block: usize): void {
  const level = levels + height * LEVEL_BYTES;
  const lows = <usize>load<u32>(level) + block * (columns << 5);
  const highs = <usize>load<u32>(level, 4) + block * (columns << 5);
  const own = bounds + (height << 6);
  if (height == 0 && isPlain) inline.always(boundBlock(own, lows, highs, PLAIN));
  else if (metric == EUCLIDEAN) inline.always(boundBlock(own, lows, highs, EUCLIDEAN));
  else if (metric == MAX) inline.always(boundBlock(own, lows, highs, MAX));
  else inline.always(boundBlock(own, lows, highs, HOBBIT));

  const first = block * FAN;
  let open = ((<u32>1) << (<u32>min(FAN, <usize>load<u32>(level, 8) - first))) - 1;
  // Order pays for the first few boxes, which pull the limit in.
  let sorted = height > 0 && podium == 0 ? 4 : 0;
  for (open &= inline.always(within(own)); open != 0; sorted--) {
    const entry = sorted > 0 ? inline.always(nearestOf(own, open)) : <usize>ctz(open);
    const before = limit;
    open ^= (<u32>1) << (<u32>entry);
    if (height > 0) visit(height - 1, first + entry);
    else if (podium == 0) inline.always(keepIfNear(first + entry, load<i32>(own + (entry << 2))));
    else inline.always(weigh(first + entry, load<i32>(own + (entry << 2))));
    if (limit != before) open &= inline.always(within(own));
  }
}

/** `scratch` takes 64 bytes for each level, and 4 for each column. */
function search(at: usize, furthest: f64, rowMembers: usize, scratch: usize): void {
  point = at;
  members = rowMembers;
  bounds = scratch;
  pointCodes = scratch + ((top + 1) << 6);
  pointCaps = pointCodes + (columns << 1);
  common = capsFor(pointCaps, point);
  const flags = encode(pointCodes, point, CASE_GAP) | rowFlags;
  isPlain = metric == EUCLIDEAN && (flags & CAPPED) == 0;
  boundsAreExact = metric == HOBBIT && step == 1 && (flags & CLAMPED) == 0;
  boundsAreClose = metric != HOBBIT && flags == 0;
  reach = furthest;
  limit = limitFor(reach, common);
  visit(top, 0);
}

/**
 * Gives each case the measures and labels of its k nearest rows, the furthest first, and a tally of the others that
 * are as near as that one. They start as infinity, `classes` and zero.
 */
export function findNearest(
  cases: usize,
  count: usize,
  rowMembers: usize,
  classes: usize,
  scratch: usize,
  tallies: usize,
  k: usize,
  measures: usize,
  nearLabels: usize,
): void {
  podium = 0;
  heapSize = k;
  tallyBytes = (classes + 1) << 3;
  for (let index: usize = 0; index < count; index++) {
    heap = measures + ((index * k) << 3);
    heapLabels = nearLabels + ((index * k) << 2);
    tally = tallies + index * tallyBytes;
    hasTies = false;
    search(cases + index * (columns << 3), Infinity, rowMembers, scratch);
  }
}

/** Adds to each case's tally the weights of the rows within twice its radius, which spans `rings` rings. */
export function weighRings(
  cases: usize,
  count: usize,
  rowMembers: usize,
  classes: usize,
  scratch: usize,
  tallies: usize,
  radii: usize,
  weights: usize,
  rings: f64,
): void {
  podium = weights;
  ringsInRadius = rings;
  for (let index: usize = 0; index < count; index++) {
    radius = load<f64>(radii + (index << 3));
    ringsInStep = (rings * step) / (metric == EUCLIDEAN ? sqrt(radius) : radius);
    ringSlack = slack() * ringsInStep;
    tally = tallies + index * ((classes + 1) << 3);
    search(
      cases + index * (columns << 3),
      radius * (metric == EUCLIDEAN ? 4 : 2) * (1 + tolerance),
      rowMembers,
      scratch,
    );
  }
}
