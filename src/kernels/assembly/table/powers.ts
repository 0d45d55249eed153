export const MAX_EXACT_POWER = 22;

let powers: usize = 0;

/** Fills 23 doubles with the powers of ten that are exact. */
export function setPowersOfTen(address: usize): void {
  powers = address;
  for (let exponent = 0, power: f64 = 1; exponent <= MAX_EXACT_POWER; exponent++, power *= 10) {
    store<f64>(address + (usize(exponent) << 3), power);
  }
}

export function powerOfTen(exponent: i32): f64 {
  return load<f64>(powers + (usize(exponent) << 3));
}
