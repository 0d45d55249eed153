import type { NumberArray, NumberColumn, NumberFormat, Vector } from "../columns.ts";
import { NULL_BYTE, type Spans } from "../spans.ts";
import { readCell } from "../values/parse.ts";
import type { Reading, Trait } from "../values/reading.ts";
import { emptySurvey, note } from "../values/survey.ts";
import { countNaN, isColumn, numbersOf } from "../vectors.ts";
import { Builder, Growing } from "./builder.ts";

/** As in src/kernels/assembly/table/cells.ts. */
const SHAPES = {
  gap: 1,
  digits: 2,
  fraction: 4,
  threeDecimals: 8,
  code: 16,
  long: 32,
  date: 64,
  datetime: 128,
  zoned: 256,
  time: 512,
  dmy: 1024,
  mdy: 2048,
  dayOrMonth: 4096,
};
/** As in src/kernels/assembly/table/times.ts. */
const ORDERS = { ymd: 0, dmy: 1, mdy: 2 };
const STATED = 4;
const SHORT_KEY_BYTES = 7;
const GAP: Reading = { value: Number.NaN, decimals: 0, traits: ["gap"] };

/** The fewest digits after the point, `least` or more, that give the value back. */
function decimalsOf(value: number, least: number): number {
  const scale = 10 ** least;
  if (least > 22 ? Math.abs(value) * scale >= 1e17 : Math.round(value * scale) / scale === value) return least;
  const [digits, exponent] = Math.abs(value).toExponential().split("e");
  return Math.max(least, Math.max(digits.length - 2, 0) - Number(exponent));
}

/** Numbers, dates or times. A kernel parses cells like those seen before, and stops at any other for `readCell`. */
export class NumberBuilder extends Builder {
  readonly survey = emptySurvey();
  private readonly values = new Growing(this.site, Float64Array);
  private readonly markers = [...this.gaps.amongNumbers].map((marker) => Buffer.from(marker));
  private readonly numericMarkers = this.gaps.byDefault
    ? []
    : this.markers.filter((marker) => readCell(marker.toString(), this.spelling).traits[0] !== "text");
  private readonly markerKeys = this.storeMarkers();
  private allowed = 0;

  override addSpans(spans: Spans): void {
    const { survey, site } = this;
    const { space } = site;
    const { ends, stride, trim, rows } = spans;
    // After text the column is either an error or not numbers at all.
    if (survey.first.text) return;
    const out = space.staging.fit(8 * rows);
    const mark = this.spelling.mark.charCodeAt(0);
    const order =
      ORDERS[this.spelling.order] && ORDERS[this.spelling.order] | (this.spelling.stated.dateOrder ? STATED : 0);
    const markersFirst = this.numericMarkers.length > 0;
    for (let row = 0; ; row++) {
      const parse = survey.first.number ? space.kernel.parseNumbers : space.kernel.parseTimes;
      const spelling = survey.first.number ? mark : order;
      row = parse(ends, stride, trim, row, rows, out, this.allowed, this.markerKeys, markersFirst, spelling);
      if (row === rows) break;
      const text = space.cell(spans, row) ?? "";
      const reading = this.gaps.amongNumbers.has(text) ? GAP : readCell(text, this.spelling);
      const novel = reading.traits.some((trait) => !survey.first[trait]);
      note(survey, this.values.length + row, text, reading);
      if (novel) this.allowed = this.shapesSeen();
      if (survey.first.text) break;
      space.doubles[out / 8 + row] = reading.value;
    }
    survey.decimals = Math.max(survey.decimals, space.kernel.takeDecimals());
    this.values.append(space.doubles.subarray(out / 8, out / 8 + rows));
  }

  override addVector(vector: Vector): void {
    const numbers = this.numericMarkers.length === 0 && numbersOf(vector);
    if (!numbers) super.addVector(vector);
    else if (isColumn(vector)) this.addNumbers(numbers, vector as NumberColumn);
    else
      this.addNumbers(numbers, {
        type: this.info.type === "text" ? "decimal" : this.info.type,
        decimals: 0,
        zoned: false,
      });
  }

  finish(format: NumberFormat): NumberColumn {
    const values = this.values.filled();
    const missing = this.survey.first.gap ? countNaN(values) : 0;
    return { kind: "number", name: this.info.name, missing, ...format, values };
  }

  private addNumbers(numbers: NumberArray, { type, decimals, zoned }: NumberFormat): void {
    const { survey } = this;
    const from = this.values.length;
    this.values.append(numbers);
    const values = this.values.filled();
    const kind = type === "integer" || type === "decimal" ? "number" : zoned ? "zoned" : type;
    const see = (trait: Trait, row: number): void => {
      survey.first[trait] ??= { row, text: String(values[row]) };
    };
    let most = Math.max(survey.decimals, decimals);
    let known = false;
    for (let row = from; row < values.length; row++) {
      const value = values[row];
      if (Number.isNaN(value)) {
        see("gap", row);
        continue;
      }
      if (!known) see(kind, row);
      known = true;
      if (Math.abs(value) > 2 ** 53) see("huge", row);
      else if (kind === "number" && !Number.isInteger(value)) most = decimalsOf(value, most);
    }
    survey.decimals = most;
  }

  private shapesSeen(): number {
    if (this.numericMarkers.some((marker) => marker.length > SHORT_KEY_BYTES)) return 0;
    const { first } = this.survey;
    const point = this.spelling.mark === ".";
    const isLong = first.rounded ?? !(this.request.exact === true && this.request.as !== "number");
    let shapes = isLong ? SHAPES.long : 0;
    if (first.number) shapes |= SHAPES.digits;
    if (point ? first.point : first.comma) shapes |= SHAPES.fraction;
    if (point ? first.pointOrThousands : first.commaOrThousands) shapes |= SHAPES.threeDecimals;
    for (const trait in first) shapes |= SHAPES[trait as keyof typeof SHAPES] ?? 0;
    return shapes;
  }

  /** The markers as the kernel's short keys: the bytes, and their count plus one in the last of eight. */
  private storeMarkers(): number {
    const { space } = this.site;
    const short = [...this.markers.filter((marker) => marker.length <= SHORT_KEY_BYTES), Buffer.of(NULL_BYTE)];
    const address = space.reserve(8 * (short.length + 1));
    short.forEach((marker, index) => {
      space.bytes.set(marker, address + 8 * index);
      space.bytes[address + 8 * index + 7] = marker.length + 1;
    });
    return address;
  }
}
