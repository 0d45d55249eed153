// The loops of src/jobs/intervals/count.ts. An event is a word that holds, from the top, its track, position and kind.

/**
 * Writes the events of `rows` intervals from `words` on, and returns how many. A position is a coordinate times
 * `scale`, less `least`; if that would round any coordinate, the result is -1.
 */
export function pack(
  starts: usize,
  ends: usize,
  tracks: usize,
  rows: usize,
  words: usize,
  scale: f64,
  least: f64,
  positionsInTrack: f64,
  startKind: i32,
): i32 {
  const span = <i64>positionsInTrack;
  const origin = -(<i64>least);
  const scales = f64x2.splat(scale);
  let rounded = i64x2.splat(0);
  let next = words;
  for (let row: usize = 0; row < rows; row++) {
    const pair = v128.load_lane<f64>(ends + (row << 3), v128.load_zero<f64>(starts + (row << 3)), 1);
    const whole = f64x2.nearest(f64x2.mul(pair, scales));
    rounded = v128.or(rounded, f64x2.ne(f64x2.div(whole, scales), pair));
    const from = <i64>f64x2.extract_lane(whole, 0);
    const to = <i64>f64x2.extract_lane(whole, 1);
    const base = origin + span * load<u32>(tracks + (row << 2));
    store<i64>(next, ((base + from) << 1) | startKind);
    store<i64>(next, ((base + to) << 1) | (startKind ^ 1), 8);
    // A half-open interval of no length has no events.
    next += 16 - ((<i32>(from == to) & startKind) << 4);
  }
  return v128.any_true(rounded) ? -1 : <i32>((next - words) >> 3);
}

/** Writes four doubles to `result`: the groups, their members, the greatest depth, and the depth at the end. */
export function sweep(words: usize, count: usize, startKind: i32, result: usize): void {
  let groups = 0;
  let members: i64 = 0;
  let largest = 0;
  let depth = 0;
  let wasStart = 0;
  // Arithmetic in place of branches, which the processor could not predict here.
  for (const end = words + (count << 3); words < end; words += 8) {
    const isEnd = (load<i32>(words) & 1) ^ startKind;
    const completes = wasStart & isEnd;
    wasStart = isEnd ^ 1;
    groups += completes;
    members += depth & -completes;
    depth += wasStart - isEnd;
    largest = max(largest, depth);
  }
  store<f64>(result, groups);
  store<f64>(result, <f64>members, 8);
  store<f64>(result, largest, 16);
  store<f64>(result, depth, 24);
}
