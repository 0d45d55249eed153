// Arithmetic in twice the precision of a double (Dekker, 1971).

function upperHalf(value: f64): f64 {
  const scaled = value * 134217729.0;
  return scaled - (scaled - value);
}

/** What rounding takes from `a * b`. */
export function lostInProduct(a: f64, b: f64): f64 {
  const highA = upperHalf(a);
  const highB = upperHalf(b);
  return highA * highB - a * b + highA * (b - highB) + (a - highA) * highB + (a - highA) * (b - highB);
}

/** Half the distance from a positive, normal double to the next one up. */
export function halfStepOf(value: f64): f64 {
  return reinterpret<f64>((reinterpret<u64>(value) & 0x7ff0000000000000) - (u64(53) << 52));
}
