// The columns of the answers. Several SELECTs may feed one, so equal cells must get equal numbers in all of them.
import {
  type Cell,
  codesFor,
  type NumberFormat,
  numberColumn,
  type Column as TableColumn,
} from "../../../table/index.ts";
import { type Attribute, familyOf, lookUp, textOf } from "../model/attribute.ts";
import { printDistribution } from "../model/distribution.ts";

/** A column of answers: one of `tutti/table`, or, if it may hold distributions, its cells, with those as text. */
export type AnswerColumn = TableColumn | readonly Cell[];

/** For each cell of a fuzzy column: its value if it is certain, or else which distribution it is. */
interface Reading {
  readonly values: Float64Array;
  readonly distributions: Float64Array;
}

function commonFormat(attributes: readonly Attribute[]): NumberFormat | undefined {
  const formats = attributes.flatMap(({ format, blank }) => (format && !blank ? format : []));
  if (formats.length === 0) return undefined;
  const { type } = formats.find((format) => format.type === "decimal" || format.type === "datetime") ?? formats[0];
  return {
    type,
    decimals: Math.max(...formats.map(({ decimals }) => decimals)),
    zoned: formats.some(({ zoned }) => zoned),
  };
}

export class Field {
  private readonly type: Pick<Attribute, "format" | "texts">;
  private readonly isNumeric: boolean;
  private readonly readings = new Map<Attribute, Reading>();
  /** The distributions, counting from 1, in the order of their text. */
  private printed: string[] = [];

  constructor(
    readonly name: string,
    attributes: readonly Attribute[],
  ) {
    const typical = attributes.find(({ blank }) => !blank) ?? attributes[0];
    this.type = { format: commonFormat(attributes), texts: typical.texts };
    this.isNumeric = familyOf(typical) === "numbers";
    this.numberDistributions([...new Set(attributes)].filter(({ distributions }) => distributions));
  }

  /** The vectors that stand for it: the values, and before them the distributions if there can be any. */
  get width(): number {
    return this.readings.size > 0 ? 2 : 1;
  }

  encode(attribute: Attribute, cells: Float64Array): Float64Array[] {
    const reading = this.readings.get(attribute);
    if (reading) return [lookUp(reading.distributions, cells), lookUp(reading.values, cells)];
    return this.width === 1 ? [cells] : [new Float64Array(cells.length), cells];
  }

  decode(vectors: readonly Float64Array[]): AnswerColumn {
    const { name, type } = this;
    const values = vectors.at(-1)!;
    if (this.width === 2) {
      return Array.from(values, (value, row) => {
        if (vectors[0][row] > 0) return this.printed[vectors[0][row] - 1];
        return Number.isNaN(value) ? null : this.isNumeric ? value : textOf(type, value);
      });
    }
    if (type.format) return { ...numberColumn(values, type.format), name };
    const codes = new (codesFor(type.texts.length))(values.length);
    let missing = 0;
    for (let row = 0; row < codes.length; row++) {
      if (values[row] >= 0) codes[row] = values[row] + 1;
      else missing++;
    }
    return { kind: "category", type: "text", name, missing, codes, labels: [""].concat(type.texts) };
  }

  /** Two cells are one distribution if they give the same values the same degrees, in whatever order. */
  private numberDistributions(attributes: readonly Attribute[]): void {
    const found = new Map<string, { text: string; number: number }>();
    const entries = attributes.map((attribute) => {
      const { starts, values, degrees } = attribute.distributions!;
      const certain = new Float64Array(starts.length - 1).fill(NaN);
      const cells = Array.from(certain, (_, cell) => {
        const parts: number[] = [];
        for (let at = starts[cell]; at < starts[cell + 1]; at++) if (degrees[at] > 0) parts.push(at);
        const isCertain = parts.length === 1 && degrees[parts[0]] === 1;
        if (isCertain) certain[cell] = values[parts[0]];
        if (isCertain || parts.length === 0) return undefined;
        const texts = parts.map((at) => textOf(this.type, values[at]) ?? "");
        const text = printDistribution({ values: texts, degrees: parts.map((at) => degrees[at]) });
        const identity = parts
          .map((at) => `${values[at]}/${degrees[at]}`)
          .sort()
          .join();
        const entry = found.get(identity) ?? { text, number: 0 };
        if (text < entry.text) entry.text = text;
        found.set(identity, entry);
        return entry;
      });
      return { attribute, certain, cells };
    });
    const sorted = [...found.values()].sort((a, b) => (a.text < b.text ? -1 : 1));
    for (const [index, entry] of sorted.entries()) entry.number = index + 1;
    this.printed = sorted.map(({ text }) => text);
    for (const { attribute, certain, cells } of entries) {
      this.readings.set(attribute, {
        values: certain,
        distributions: Float64Array.from(cells, (entry) => entry?.number ?? 0),
      });
    }
  }
}
