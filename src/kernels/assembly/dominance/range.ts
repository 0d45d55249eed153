/** Lowers the two doubles at `ends` to the least finite value and the greatest one negated. */
export function widenRange(values: usize, count: u32, ends: usize): void {
  const signs = f64x2(1, -1);
  let even = v128.load(ends);
  let odd = even;
  for (let i: u32 = 0; i < count; i += 2) {
    even = f64x2.pmin(even, finite(f64x2.mul(v128.load64_splat(values + 8 * i), signs)));
    odd = f64x2.pmin(odd, finite(f64x2.mul(v128.load64_splat(values + 8 * min(i + 1, count - 1)), signs)));
  }
  v128.store(ends, f64x2.pmin(even, odd));
}

/** Turns infinities into NaN, which `pmin` passes over. */
function finite(values: v128): v128 {
  return f64x2.add(values, f64x2.sub(values, values));
}
