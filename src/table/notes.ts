// Some slips cannot be told from intent, so they can be neither mended nor refused. The summary points them out.
import type { CategoryColumn, Column } from "./columns.ts";
import { quoted } from "./values/format.ts";
import { readCell, spellingOf } from "./values/parse.ts";

/** A column with more values than this holds names or free text, not categories. */
const MAX_LABELS = 2000;
const MAX_NOTES = 5;

/** Points out one value in two spellings. */
export function noteOnTwins({ name, labels }: Pick<CategoryColumn, "name" | "labels">): string | undefined {
  if (labels.length > MAX_LABELS) return undefined;
  const seen = new Map<string, string>();
  for (const label of labels) {
    const plain = label.normalize("NFKC").trim().replace(/\.$/, "").toLowerCase();
    // Single letters are codes, in which case often matters.
    if (plain.length < 2) continue;
    if (seen.has(plain))
      return `Column ${quoted(name)} has both ${quoted(seen.get(plain)!)} and ${quoted(label)}, which count as different values.`;
    seen.set(plain, label);
  }
  return undefined;
}

function strayText({ name, labels, declared }: CategoryColumn): string | undefined {
  if (declared || labels.length < 5) return undefined;
  const spelling = spellingOf({});
  let stray: string | undefined;
  for (const label of labels.slice(1)) {
    if (readCell(label, spelling).traits[0] !== "text") continue;
    if (stray !== undefined) return undefined;
    stray = label;
  }
  return (
    stray &&
    `Column ${quoted(name)} is text only because of ${quoted(stray)}; if that stands for a gap, list it in --missing.`
  );
}

export function notesOn(columns: readonly Column[]): string[] {
  const notes = columns.flatMap((column) => {
    if (column.kind !== "category" || column.type !== "text" || column.labels.length > MAX_LABELS) return [];
    return noteOnTwins(column) ?? strayText(column) ?? [];
  });
  return [...new Set(notes)].slice(0, MAX_NOTES);
}
