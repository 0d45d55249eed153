// An ARFF date may name its spelling, as a pattern of Java's SimpleDateFormat.
import { MONTHS } from "../../values/times.ts";

const PATTERN_PART = /'((?:[^']|'')*)'|([a-zA-Z])\2*|./gs;
const DIGIT_FIELDS = "yMdHhmsS";
const WORD_FIELDS: Readonly<Record<string, string>> = {
  M: "[a-z]+",
  E: "[a-z]+",
  a: "[ap]m",
  X: "Z|[+-]\\d\\d(?::?\\d\\d)?",
  Z: "(?:UTC|GMT)?[+-]\\d\\d:?\\d\\d|UTC|GMT",
};
const MAX_PATTERN_LENGTH = 100;

type Fields = Partial<Record<string, string>>;

function isDigits(part: string | undefined): boolean {
  return part !== undefined && DIGIT_FIELDS.includes(part[0]) && !part.startsWith("MMM");
}

function literal(text: string): string {
  return text.replace(/[^\w ]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function expressionFor(pattern: string): RegExp | undefined {
  const parts = [...pattern.matchAll(PATTERN_PART)];
  const seen = new Set<string>();
  let source = "";
  for (const [index, [part, quotedText, written]] of parts.entries()) {
    if (written === undefined) {
      source += literal(quotedText === undefined ? part : quotedText.replaceAll("''", "'") || "'");
      continue;
    }
    const letter = written === "z" ? "Z" : written;
    // A field has as many digits as letters only where another follows at once.
    const digits = isDigits(parts[index + 1]?.[0]) ? `\\d{${part.length}}` : "\\d{1,9}";
    const field = isDigits(part) ? digits : WORD_FIELDS[letter];
    if (!field || seen.has(letter)) return undefined;
    seen.add(letter);
    source += `(?<${letter}>${field})`;
  }
  return seen.size > 0 ? new RegExp(`^${source}$`, "i") : undefined;
}

function isoOf({ y, M, d, H, h, a, m, s, S, X, Z }: Fields): string {
  const padded = (field: string | number = 0, length: number = 2): string =>
    String(Number(field)).padStart(length, "0");
  const year = y?.length === 2 ? Number(y) + (Number(y) < 69 ? 2000 : 1900) : (y ?? 1970);
  const month = M && /\D/.test(M) ? 1 + MONTHS.findIndex((name) => name.startsWith(M.toLowerCase())) : (M ?? 1);
  const hour = H ?? (Number(h ?? 0) % 12) + (a?.toLowerCase() === "pm" ? 12 : 0);
  const clock = `${padded(hour)}:${padded(m)}:${padded(s)}${S === undefined ? "" : `.${padded(S, 3)}`}`;
  const zone = X ?? Z ?? "";
  if (!(y ?? M ?? d ?? zone)) return clock;
  const day = `${padded(year, 4)}-${padded(month)}-${padded(d ?? 1)}`;
  return (H ?? h ?? m ?? s ?? zone) ? `${day}T${clock}${zone}` : day;
}

/** Rewrites a cell as ISO 8601, or gives `undefined` if it does not fit. No function comes of a pattern with rare letters. */
export function dateRewriter(pattern: string): ((cell: string) => string | undefined) | undefined {
  const expression = pattern.length <= MAX_PATTERN_LENGTH ? expressionFor(pattern) : undefined;
  if (!expression) return undefined;
  return (cell) => {
    const fields = cell.length <= 2 * MAX_PATTERN_LENGTH ? expression.exec(cell)?.groups : undefined;
    return fields && isoOf(fields);
  };
}
