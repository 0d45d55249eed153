// The rows, their exact distances, and their codes, whose distances are lower bounds. See src/jobs/classify/space.ts.
// Columns come in pairs. A measure orders rows as their distance does: it is the square of the Euclidean distance, the
// max distance itself, or 2 to the power of the HOBBit distance.

export const EUCLIDEAN = 0;
export const MAX = 1;
export const HOBBIT = 2;

/** Both gaps lie further from every code, and from each other, than any column's cap. */
export const ROW_GAP: u32 = 0x7fff;
export const CASE_GAP: u32 = 0xffff;

/** Some codes need their caps, as those of gaps and categories do. */
export const CAPPED: u32 = 1;
/** Some value lies beyond the codes. */
export const CLAMPED: u32 = 2;

// The table of axes has a run of doubles, one for each column, for each of these.
const WEIGHT = 0;
const GAP = 1;
const CEILING = 2;
const ORIGIN = 3;
const GAIN = 4;
const CAP = 5;

/** More than rounding can change a measure by, as a share of it. */
const SUM_ERROR: f64 = 1e-10;

export let metric: i32 = 0;
export let columns: usize = 0;
export let rows: usize = 0;
/** Doubles, row by row. */
export let values: usize = 0;
/** 16 bits for each column: the most by which two of its codes count as differing. */
export let caps: usize = 0;
/** The distance between one code and the next. */
export let step: f64 = 0;
/** The share by which the ratio of two rounded measures may be off. */
export let tolerance: f64 = 0;
let axes: usize = 0;
let noise: u64 = 0;

function field(name: usize, column: usize): usize {
  return axes + ((name * columns + column) << 3);
}

/** The lowest `noiseBits` of a measure are rounded away. */
export function setUp(
  kind: i32,
  width: usize,
  height: usize,
  cells: usize,
  table: usize,
  lanes: usize,
  grid: f64,
  noiseBits: u32,
): void {
  metric = kind;
  columns = width;
  rows = height;
  values = cells;
  axes = table;
  caps = lanes;
  step = grid;
  noise = ((<u64>1) << noiseBits) - 1;
  tolerance = 4 * <f64>noise * f64.EPSILON;
  for (let column: usize = 0; column < columns; column++) {
    store<u16>(caps + (column << 1), <u32>load<f64>(field(CAP, column)));
  }
}

/** Writes a row's codes, and returns the flags that hold for them. */
export function encode(out: usize, row: usize, gap: u32): u32 {
  let flags: u32 = 0;
  for (let column: usize = 0; column < columns; column++) {
    const value = load<f64>(row + (column << 3));
    const cap = <u32>load<u16>(caps + (column << 1));
    let code = gap;
    if (Number.isNaN(value)) {
      flags |= CAPPED;
    } else if (load<f64>(field(CEILING, column)) == 1) {
      // Categories that share a code only weaken the bound.
      code = cap == 0 ? 0 : (<u32>value % (ROW_GAP / cap)) * cap;
      flags |= <u32>value * cap == code ? CAPPED : CAPPED | CLAMPED;
    } else {
      const place = (value - load<f64>(field(ORIGIN, column))) * load<f64>(field(GAIN, column));
      const isInside = place >= 0 && place < <f64>(<i32>cap + 1);
      code = isInside ? <u32>(<i32>place) : place < 0 ? 0 : cap;
      if (!isInside) flags |= CLAMPED;
    }
    store<u16>(out + (column << 1), code);
  }
  return flags;
}

function hobbitMeasure(left: usize, right: usize): f64 {
  let differing: u64 = 0;
  for (let column: usize = 0; column < columns; column++) {
    const a = load<f64>(left + (column << 3));
    const b = load<f64>(right + (column << 3));
    if (Number.isNaN(a + b)) differing |= <i64>load<f64>(field(GAP, column));
    else if (load<f64>(field(CEILING, column)) == 1) differing |= <u64>(a != b);
    else differing |= <i64>a ^ <i64>b;
  }
  return <f64>((<i64>1) << (64 - clz(differing)));
}

export function measure(left: usize, right: usize): f64 {
  if (metric == HOBBIT) return hobbitMeasure(left, right);
  const run = columns << 3;
  let total = f64x2.splat(0);
  for (let at: usize = 0; at < run; at += 16) {
    const axis = axes + at;
    const apart = f64x2.abs(f64x2.sub(v128.load(left + at), v128.load(right + at)));
    const known = f64x2.pmin(apart, v128.load(axis + CEILING * run));
    const difference = v128.bitselect(known, v128.load(axis + GAP * run), f64x2.eq(apart, apart));
    const weighted = f64x2.mul(difference, v128.load(axis + WEIGHT * run));
    total = metric == MAX ? f64x2.pmax(total, weighted) : f64x2.add(total, f64x2.mul(weighted, weighted));
  }
  const even = f64x2.extract_lane(total, 0);
  const odd = f64x2.extract_lane(total, 1);
  const whole = metric == MAX ? max(even, odd) : even + odd;
  return reinterpret<f64>((reinterpret<u64>(whole) + (noise >> 1)) & ~noise);
}

/** The most steps by which rounding to codes changes a distance. A code is less than one step from its value. */
export function slack(): f64 {
  return (metric == EUCLIDEAN ? sqrt(<f64>columns) : 1) + 0.001;
}

/**
 * Writes the caps for one case, and returns the part of a Euclidean measure that they leave out. The case's gaps add the
 * same to every row, and inside the bounds they would drown the differences between near rows.
 */
export function capsFor(out: usize, point: usize): f64 {
  let common: f64 = 0;
  for (let column: usize = 0; column < columns; column++) {
    const isLeftOut = metric == EUCLIDEAN && Number.isNaN(load<f64>(point + (column << 3)));
    const gap = load<f64>(field(GAP, column)) * load<f64>(field(WEIGHT, column));
    if (isLeftOut) common += gap * gap;
    store<u16>(out + (column << 1), isLeftOut ? 0 : load<u16>(caps + (column << 1)));
  }
  return common * (1 - SUM_ERROR);
}

/** The highest bound that a row within `reach` can have, if `common` is not in the bounds. */
export function limitFor(reach: f64, common: f64): i32 {
  let limit = reach / step + slack();
  if (metric == HOBBIT) limit = max<f64>(0, reach / step - 1);
  if (metric == EUCLIDEAN) {
    limit = sqrt(max<f64>(0, reach - common)) / step + slack();
    limit *= limit;
  }
  return limit < <f64>i32.MAX_VALUE ? <i32>limit : i32.MAX_VALUE;
}
