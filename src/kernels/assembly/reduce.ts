// out[i] = left[i] op right[i], for every element type and named op. `out` may be either input.

const SUM = 0;
const PROD = 1;
const MIN = 2;
const MAX = 3;
const AND = 4;
const OR = 5;

function multiply<T>(a: v128, b: v128): v128 {
  if (sizeof<T>() == 1) {
    // There is no 8-bit multiply, but the low byte of a 16-bit product is the same.
    const even = v128.and(i16x8.mul(a, b), i16x8.splat(0xff));
    return v128.or(even, i16x8.shl(i16x8.mul(i16x8.shr_u(a, 8), i16x8.shr_u(b, 8)), 8));
  } else {
    return v128.mul<T>(a, b);
  }
}

function less64<T>(a: v128, b: v128): v128 {
  const bias = i64x2.splat(isSigned<T>() ? 0 : i64.MIN_VALUE);
  return i64x2.lt_s(v128.xor(a, bias), v128.xor(b, bias));
}

function lanes<T>(op: i32, a: v128, b: v128): v128 {
  if (op == SUM) return v128.add<T>(a, b);
  if (op == PROD) return inline.always(multiply<T>(a, b));
  if (op == MIN || op == MAX) {
    if (isInteger<T>() && sizeof<T>() == 8) {
      const less = inline.always(less64<T>(a, b));
      return op == MIN ? v128.bitselect(a, b, less) : v128.bitselect(b, a, less);
    } else {
      return op == MIN ? v128.min<T>(a, b) : v128.max<T>(a, b);
    }
  }
  if (op == AND) return v128.and(a, b);
  return op == OR ? v128.or(a, b) : v128.xor(a, b);
}

function sweep<T>(op: i32, out: usize, left: usize, right: usize, bytes: usize): void {
  let at: usize = 0;
  for (; at + 64 <= bytes; at += 64) {
    const a = left + at;
    const b = right + at;
    const to = out + at;
    v128.store(to, inline.always(lanes<T>(op, v128.load(a), v128.load(b))));
    v128.store(to, inline.always(lanes<T>(op, v128.load(a, 16), v128.load(b, 16))), 16);
    v128.store(to, inline.always(lanes<T>(op, v128.load(a, 32), v128.load(b, 32))), 32);
    v128.store(to, inline.always(lanes<T>(op, v128.load(a, 48), v128.load(b, 48))), 48);
  }
  for (; at < bytes; at += sizeof<T>()) {
    const result = inline.always(lanes<T>(op, v128.splat<T>(load<T>(left + at)), v128.splat<T>(load<T>(right + at))));
    store<T>(out + at, v128.extract_lane<T>(result, 0));
  }
}

// Each branch inlines the loop with a constant op, so that no loop tests it.
function byOp<T>(op: i32, out: usize, left: usize, right: usize, bytes: usize): void {
  if (op == SUM) inline.always(sweep<T>(SUM, out, left, right, bytes));
  else if (op == PROD) inline.always(sweep<T>(PROD, out, left, right, bytes));
  else if (op == MIN) inline.always(sweep<T>(MIN, out, left, right, bytes));
  else if (op == MAX) inline.always(sweep<T>(MAX, out, left, right, bytes));
  else if (op == AND) inline.always(sweep<u8>(AND, out, left, right, bytes));
  else if (op == OR) inline.always(sweep<u8>(OR, out, left, right, bytes));
  else inline.always(sweep<u8>(OR + 1, out, left, right, bytes));
}

/** `lane` is the element type: i8, u8, i16, u16, i32, u32, i64, u64, f32, f64. */
export function reduce(lane: i32, op: i32, out: usize, left: usize, right: usize, bytes: usize): void {
  if (lane == 9) byOp<f64>(op, out, left, right, bytes);
  else if (lane == 8) byOp<f32>(op, out, left, right, bytes);
  else if (lane == 7) byOp<u64>(op, out, left, right, bytes);
  else if (lane == 6) byOp<i64>(op, out, left, right, bytes);
  else if (lane == 5) byOp<u32>(op, out, left, right, bytes);
  else if (lane == 4) byOp<i32>(op, out, left, right, bytes);
  else if (lane == 3) byOp<u16>(op, out, left, right, bytes);
  else if (lane == 2) byOp<i16>(op, out, left, right, bytes);
  else if (lane == 1) byOp<u8>(op, out, left, right, bytes);
  else byOp<i8>(op, out, left, right, bytes);
}
