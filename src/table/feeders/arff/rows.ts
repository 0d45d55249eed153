import { NULL_BYTE, type ReadSpace, type Spans } from "../../spans.ts";
import { counted } from "../../values/format.ts";
import { textColumn } from "../../vectors.ts";
import { type Columns, Grid, rowsAtOnce } from "../grid.ts";

/** As in src/kernels/assembly/table/arff.ts. */
const KINDS = ["end", "word", "word", "{", "}", "unclosed"] as const;
const FAULTS = { unclosed: 5, tooFew: 6, tooMany: 7, weight: 8 };

export const UNCLOSED_QUOTE = "a quote opens in this line and is never closed";

export interface Token {
  readonly kind: (typeof KINDS)[number];
  readonly text: string;
}

/** The tokens of a line of the header. */
export function tokensOf(space: ReadSpace, line: string): Token[] {
  const { ends } = space.spansOf([line]);
  const span = space.staging.fit(8) / 4;
  const { kernel, words } = space;
  const tokens: Token[] = [];
  for (let at = words[ends / 4] + 1; ; at = kernel.afterToken()) {
    const kind = KINDS[kernel.token(at, words[ends / 4 + 1], 4 * span)];
    if (kind === "end") return tokens;
    tokens.push({ kind, text: kind === "word" ? space.text(words[span] + 1, words[span + 1])! : "" });
  }
}

function describeFault(fault: number, width: number): string {
  const attributes = `and there ${width === 1 ? "is" : "are"} ${counted(width, "attribute")}`;
  switch (fault) {
    case FAULTS.unclosed:
      return UNCLOSED_QUOTE;
    case FAULTS.tooFew:
      return `this row has too few values, ${attributes}; write ? for a gap, and quote a value that holds % or a brace`;
    case FAULTS.tooMany:
      return `this row has too many values, ${attributes}; quote a value that holds a space or a comma`;
    case FAULTS.weight:
      return "this row has a weight, and every row counts once here; make the weight an attribute, or remove it";
    default:
      return `a sparse row lists positions from 0 to ${width - 1} in ascending order, as in {0 5, 2 yes}`;
  }
}

/** Splits the lines below @data into a grid of cells. */
export class InstanceSplitter {
  private readonly grid: Grid;
  private readonly width: number;
  private readonly zeros: number;
  private readonly longestZero: number;

  /** `zeros` are the values that a sparse row leaves out. */
  constructor(
    private readonly space: ReadSpace,
    zeros: readonly (string | null)[],
  ) {
    this.grid = new Grid(space);
    this.width = zeros.length;
    const column = textColumn(zeros);
    const text = space.hold(Buffer.concat([Buffer.of(NULL_BYTE), column.bytes])) + 1;
    this.zeros = space.reserve(8 * (this.width + 1));
    this.longestZero = 1;
    for (let position = 0; position < this.width; position++) {
      const [start, end] = column.gaps[position] ? [-1, 0] : column.offsets.subarray(position, position + 2);
      space.words.set([text + start - 1, text + end], this.zeros / 4 + 2 * position);
      this.longestZero = Math.max(this.longestZero, end - start);
    }
  }

  /** Each run of the lines, which is good until the next. `refuse` is given the row that is wrong. */
  *split(lines: Spans, refuse: (row: number, message: string) => unknown): Generator<Columns> {
    const { space, width, longestZero } = this;
    const most = rowsAtOnce(Math.max(width, longestZero));
    for (let from = 0; from < lines.rows; from += most) {
      const rows = Math.min(most, lines.rows - from);
      const grid = this.grid.fit(lines, rows, width, (message) => refuse(from, message));
      const stop = space.kernel.splitInstances(lines.ends + 4 * from, lines.trim, rows, grid, width, this.zeros);
      if (stop < rows) throw refuse(from + stop, describeFault(space.kernel.instanceFault(), width));
      yield this.grid.columns(rows, width, lines.bytes + rows * longestZero);
    }
  }
}
