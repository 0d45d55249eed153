const NUMERAL = /^\s*([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d{1,4}))?\s*$/i;
const INFINITY = /^\s*([+-]?)inf(?:inity)?\s*$/i;
/** Beyond every double. */
const INFINITE_EXPONENT = 400;

/** `10 ** n` is not always the nearest double. */
export function powerOfTen(exponent: number): number {
  return Number(`1e${exponent}`);
}

export function floorDivide(dividend: bigint, divisor: bigint): bigint {
  return dividend / divisor - (dividend % divisor < 0n ? 1n : 0n);
}

/** A number as it was written: exactly `digits * 10 ** exponent`. */
export class Decimal {
  private constructor(
    private readonly digits: bigint,
    private readonly exponent: number,
    readonly double: number,
  ) {}

  static parse(text: string): Decimal | undefined {
    const [, sign, whole, fraction, power = 0] = NUMERAL.exec(text) ?? INFINITY.exec(text) ?? [];
    if (sign === undefined) return undefined;
    if (whole === undefined) return new Decimal(BigInt(`${sign}1`), INFINITE_EXPONENT, Number(`${sign}Infinity`));
    return new Decimal(BigInt(sign + whole + fraction), Number(power) - fraction.length, Number(text) + 0);
  }

  /** The shortest decimal that gives the double back. */
  static of(value: number): Decimal {
    return Decimal.parse(String(value))!;
  }

  /** The greatest whole number that is at most this times `10 ** scale`, and whether it is equal to that. */
  floor(scale: number): { readonly whole: bigint; readonly exact: boolean } {
    const shift = this.exponent + scale;
    const power = 10n ** BigInt(Math.abs(shift));
    if (shift >= 0) return { whole: this.digits * power, exact: true };
    return { whole: floorDivide(this.digits, power), exact: this.digits % power === 0n };
  }

  /** The sign of this less the other. */
  compare(other: Decimal): number {
    if (this.double !== other.double) return this.double < other.double ? -1 : 1;
    const scale = -Math.min(this.exponent, other.exponent);
    return Math.sign(Number(this.floor(scale).whole - other.floor(scale).whole));
  }
}
