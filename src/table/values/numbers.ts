import type { Mark, Reading, Spelling, Trait } from "./reading.ts";

const NUMBER = /^([+-]?)([\d.,' ]+)(?:e([+-]?\d{1,4}))?$/i;
const UNGROUPED = /^(\d*)(?:(\.|,(?=\d))(\d*))?$/;
const GROUPED = /^([1-9]\d{0,2}([.,' ])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,])(\d+))?$/;
const DECIMALS_OR_THOUSANDS = /^[1-9]\d{0,2}[.,]\d{3}$/;
const ACCOUNTANTS_NEGATIVE = /^(?:\((\d[\d.,' ]*)\)|(\d[\d.,' ]*)-)$/;
const INFINITY = /^([+-]?)(?:inf|infinity|∞)$/i;
/** As many digits after a plus sign make a telephone number. */
const PHONE_DIGITS = 7;

interface Digits {
  readonly whole: string;
  readonly fraction: string;
  /** The decimal mark, where the cell leaves no doubt of it. */
  readonly mark?: string;
  readonly trait?: Trait;
}

function digitsOf(body: string, hasExponent: boolean, mark: Mark): Digits | undefined {
  if (!hasExponent && DECIMALS_OR_THOUSANDS.test(body)) {
    const [before, after] = body.split(/[.,]/);
    const trait = body.includes(".") ? "pointOrThousands" : "commaOrThousands";
    return body.includes(mark)
      ? { whole: before, fraction: after, trait }
      : { whole: before + after, fraction: "", trait };
  }
  const plain = UNGROUPED.exec(body);
  if (plain) return plain[1] || plain[3] ? { whole: plain[1], fraction: plain[3] ?? "", mark: plain[2] } : undefined;
  const grouped = GROUPED.exec(body);
  if (!grouped) return undefined;
  const [, whole, separator, decimalMark, fraction = ""] = grouped;
  return { whole: whole.replaceAll(separator, ""), fraction, mark: decimalMark ?? { ".": ",", ",": "." }[separator] };
}

function isRounded(digits: string, value: number): boolean {
  const significant = digits.replace(/^0+/, "");
  if (significant.length <= 15 && Math.abs(value) > 1e-300) return false;
  const kept =
    value === 0
      ? ""
      : Math.abs(value)
          .toExponential()
          .replace(/\.|e.*/g, "");
  return significant !== kept.padEnd(significant.length, "0");
}

export function readNumber(text: string, spelling: Spelling): Reading | undefined {
  const { mark, stated } = spelling;
  const match = NUMBER.exec(text);
  if (!match) {
    const owed = ACCOUNTANTS_NEGATIVE.exec(text);
    const reading = owed && readNumber(`-${owed[1] ?? owed[2]}`, spelling);
    // With no decimals, (1) is as likely a footnote.
    if (reading) return reading.decimals > 0 ? reading : { ...reading, traits: [...reading.traits, "code"] };
    const sign = INFINITY.exec(text)?.[1];
    if (sign === undefined) return undefined;
    return { value: sign === "-" ? -Infinity : Infinity, decimals: 0, traits: ["number", "huge"] };
  }
  const [, sign, body, power] = match;
  const parts = digitsOf(body, power !== undefined, mark);
  if (!parts || (parts.mark && stated.decimal && parts.mark !== stated.decimal)) return undefined;
  const digits = parts.whole + parts.fraction;
  const exponent = Number(power ?? 0) - parts.fraction.length;
  // Adding zero turns -0 into 0.
  const value = Number(`${sign}${digits}e${exponent}`) + 0;
  if (!Number.isFinite(value)) return undefined;

  const traits: Trait[] = ["number"];
  const integer = !parts.fraction && power === undefined;
  if (parts.trait) traits.push(parts.trait);
  if (parts.mark) traits.push(parts.mark === "." ? "point" : "comma");
  if (/^0\d/.test(body) || (integer && sign === "+" && digits.length >= PHONE_DIGITS)) traits.push("code");
  const rounded = isRounded(digits, value);
  if (rounded) traits.push("rounded");
  if (rounded && integer) traits.push("roundedInteger");
  if (Math.abs(value) > 2 ** 53 || (rounded && Math.abs(value) === 2 ** 53)) traits.push("huge");
  return { value, decimals: Math.max(0, -exponent), traits, exact: { digits: sign + digits, exponent } };
}
