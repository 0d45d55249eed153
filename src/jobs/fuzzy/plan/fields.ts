// The columns of the answers. Several SELECTs may feed one, so equal cells must get equal numbers in all of them.
import {
  type Cell,
  codesFor,
  commonFormat,
  numberColumn,
  type Column as TableColumn,
  textColumn,
} from "../../../table/index.ts";
import { type Attribute, familyOf, lookUp, textOf } from "../model/attribute.ts";
import { DistinctDistributions } from "./distinct-distributions.ts";

/** A column of answers: one of `tutti/table`, or, if it may hold distributions, its cells, with those as text. */
export type AnswerColumn = TableColumn | readonly Cell[];

export class Field {
  private readonly type: Pick<Attribute, "format" | "texts">;
  private readonly isNumeric: boolean;
  private readonly distributions: DistinctDistributions | undefined;

  constructor(
    readonly name: string,
    attributes: readonly Attribute[],
  ) {
    const typical = attributes.find(({ blank }) => !blank) ?? attributes[0];
    const formats = attributes.flatMap(({ format, blank }) => (format && !blank ? format : []));
    this.type = { format: formats.length > 0 ? commonFormat(formats) : undefined, texts: typical.texts };
    this.isNumeric = familyOf(typical) === "numbers";
    const fuzzy = [...new Set(attributes)].flatMap(({ distributions }) => distributions ?? []);
    this.distributions = fuzzy.length > 0 ? new DistinctDistributions(fuzzy) : undefined;
  }

  /** The vectors that stand for it: the values, and before them the distributions if there can be any. */
  get width(): number {
    return this.distributions ? 2 : 1;
  }

  encode({ distributions }: Attribute, cells: Float64Array): Float64Array[] {
    if (distributions) return this.distributions!.readingOf(distributions).map((table) => lookUp(table, cells));
    return this.width === 1 ? [cells] : [new Float64Array(cells.length), cells];
  }

  /** `total` is the number of answers on all ranks. */
  decode(vectors: readonly Float64Array[], total: number): AnswerColumn {
    const { name, type, distributions } = this;
    const values = vectors.at(-1)!;
    if (distributions) {
      const spell = (value: number): string => textOf(type, value) ?? "";
      return Array.from(values, (value, row) => {
        if (vectors[0][row] > 0) return distributions.print(vectors[0][row], spell);
        return Number.isNaN(value) ? null : this.isNumeric ? value : textOf(type, value);
      });
    }
    if (type.format) return { ...numberColumn(values, type.format), name };
    if (total < type.texts.length) return { ...textColumn(Array.from(values, (value) => type.texts[value])), name };
    const codes = new (codesFor(type.texts.length))(values.length);
    let missing = 0;
    for (let row = 0; row < codes.length; row++) {
      if (values[row] >= 0) codes[row] = values[row] + 1;
      else missing++;
    }
    return { kind: "category", type: "text", name, missing, codes, labels: [""].concat(type.texts) };
  }
}
