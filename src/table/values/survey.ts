// A column's type depends on all of its cells. Each rank notes the first cell that shows each trait; the notes are
// merged in rank order, and every rank comes to the same verdict from them.
import type { NumberFormat } from "../columns.ts";
import type { TextHints } from "../feeder.ts";
import { quoted } from "./format.ts";
import { readCell } from "./parse.ts";
import type { DateOrder, Mark, Reading, Spelling, Trait } from "./reading.ts";

export interface Sighting {
  readonly row: number;
  readonly text: string;
  readonly line?: number;
}

export interface Survey {
  readonly first: Partial<Record<Trait, Sighting>>;
  decimals: number;
}

export interface Objection {
  readonly at: Sighting;
  readonly message: string;
  /** The cells are all numbers or times, and an option would settle which. */
  readonly ambiguous: boolean;
}

export type Verdict =
  { readonly objection: Objection } | { readonly format: NumberFormat; readonly spelling: Spelling };

export function emptySurvey(): Survey {
  return { first: {}, decimals: 0 };
}

export function note(survey: Survey, row: number, text: string, { traits, decimals }: Reading): void {
  for (const trait of traits) survey.first[trait] ??= { row, text };
  survey.decimals = Math.max(survey.decimals, decimals);
}

/** Reads cells up to the first that is text. */
export function surveyCells(cells: readonly string[], spelling: Spelling): Survey {
  const survey = emptySurvey();
  for (let row = 0; row < cells.length && !survey.first.text; row++)
    note(survey, row, cells[row], readCell(cells[row], spelling));
  return survey;
}

/** Joins the surveys of parts that start at `firstRows`. */
export function mergeSurveys(surveys: readonly (Survey | undefined)[], firstRows: readonly number[] = []): Survey {
  const whole = emptySurvey();
  surveys.forEach((survey, part) => {
    whole.decimals = Math.max(whole.decimals, survey?.decimals ?? 0);
    for (const [trait, at] of Object.entries(survey?.first ?? {}) as [Trait, Sighting][]) {
      whole.first[trait] ??= { ...at, row: (firstRows[part] ?? 0) + at.row };
    }
  });
  return whole;
}

export function placeOf({ row, line }: Omit<Sighting, "text">): string {
  return line === undefined ? `row ${row + 1}` : `line ${line}`;
}

/** The decimal mark and the order of dates, where all the columns that show one show the same. */
export function evidenceOf(surveys: readonly Survey[], earlier: TextHints = {}): TextHints {
  const shows = (trait: Trait): boolean => surveys.some(({ first }) => first[trait] && !first.text && !first.code);
  const showsOrder = (trait: Trait): boolean => surveys.some(({ first }) => first[trait] && !first.text);
  const decimal = shows("point") === shows("comma") ? undefined : shows("point") ? "." : ",";
  const dateOrder = showsOrder("dmy") === showsOrder("mdy") ? undefined : showsOrder("dmy") ? "dmy" : "mdy";
  return { ...earlier, decimal: earlier.decimal ?? decimal, dateOrder: earlier.dateOrder ?? dateOrder };
}

function earliest(...sightings: (Sighting | undefined)[]): Sighting | undefined {
  return sightings.filter((sighting) => sighting !== undefined).sort((a, b) => a.row - b.row)[0];
}

/** The objection to the later of two cells that cannot share a column. */
function clash(a: Sighting | undefined, b: Sighting | undefined, why: string, ambiguous: boolean): Objection[] {
  if (!a || !b) return [];
  const [before, at] = a.row < b.row ? [a, b] : [b, a];
  return [{ at, message: `${quoted(at.text)} and ${quoted(before.text)} in ${placeOf(before)} ${why}`, ambiguous }];
}

function objectionsTo({ first }: Survey, { stated }: Spelling): Objection[] {
  const dated = earliest(first.date, first.datetime, first.zoned);
  const unzoned = stated.timezone ? undefined : earliest(first.date, first.datetime);
  const objections = [
    ...clash(first.number, earliest(dated, first.time), "mix numbers with dates or times", false),
    ...clash(dated, first.time, "mix dates with times of day", false),
    ...clash(first.point, first.comma, "have different decimal marks; write them alike", false),
    ...clash(first.dmy, first.mdy, "have day and month in different orders; write them alike", false),
    ...clash(first.zoned, unzoned, "mix times with and without a zone; give the missing zone with --timezone", true),
  ];
  if (first.text) {
    const wanted = first.number && first.number.row < first.text.row ? "a number" : "a number, date or time";
    const message = `${quoted(first.text.text)} is not ${wanted}; if it stands for a gap, list it in --missing`;
    objections.push({ at: first.text, message, ambiguous: false });
  }
  return objections.sort((a, b) => Number(a.ambiguous) - Number(b.ambiguous) || a.at.row - b.at.row);
}

/** With no other evidence, a delimiter tells which mark the file's maker uses. */
function customaryMark({ first }: Survey, delimiter: string | undefined): Mark | undefined {
  if (delimiter === ";") return first.pointOrThousands ? undefined : ",";
  return delimiter === "," || !first.commaOrThousands ? "." : undefined;
}

function formatOf({ first, decimals }: Survey): NumberFormat {
  const zoned = first.zoned !== undefined;
  if (zoned || first.datetime) return { type: "datetime", decimals, zoned };
  return { type: first.date ? "date" : first.time ? "time" : decimals > 0 ? "decimal" : "integer", decimals, zoned };
}

/** If the verdict's spelling is not the one that was `used`, the cells must be read again with it. */
export function judge(survey: Survey, used: Spelling, hints: TextHints): Verdict {
  const [objection] = objectionsTo(survey, used);
  if (objection) return { objection };
  const { first } = survey;
  const undecided = (at: Sighting, question: string): Verdict => ({
    objection: { at, message: `nothing settles whether ${quoted(at.text)} ${question}`, ambiguous: true },
  });
  let spelling = used;

  const grouped = earliest(first.pointOrThousands, first.commaOrThousands);
  if (grouped && !used.stated.decimal) {
    const mark = first.point ? "." : first.comma ? "," : (hints.decimal ?? customaryMark(survey, hints.delimiter));
    if (!mark) return undecided(grouped, "has decimals or thousands; give --decimal . or --decimal ,");
    if (mark !== used.mark) spelling = { ...spelling, mark };
  }
  if (first.dayOrMonth) {
    const order: DateOrder | undefined = first.dmy ? "dmy" : first.mdy ? "mdy" : hints.dateOrder;
    if (!order) return undecided(first.dayOrMonth, "starts with the day or the month; give --date-order dmy or mdy");
    if (order !== used.order) spelling = { ...spelling, order };
  }
  if (first.date && first.zoned) spelling = { ...spelling, datesAreZoned: true };
  return { format: formatOf(survey), spelling };
}

/** Whether numbers would lose what tells cells apart, such as the zero of 08123 in a column that is not `certain`. */
export function looksLikeCodes({ first }: Survey, exact: boolean, certain: boolean = false): boolean {
  return Boolean((!certain && first.code) || first.roundedInteger || (exact && first.rounded));
}
