// Each rank takes the rows that start in its share of the bytes. It can only guess where the first of them is, but the
// rank before it ends exactly there. So all scan at once, compare, and a rank that guessed wrong scans again.
import { InputError } from "../../control/errors.ts";
import { blockRange, firstWhere } from "../../parallel/index.ts";
import { type Failure, failureOf, throwFirst } from "../agree.ts";
import type { Part } from "../feeder.ts";
import type { Layout } from "./dialect.ts";
import { type Block, Fault, Scanner } from "./scanner.ts";
import type { TextSource } from "./source.ts";

interface Report {
  readonly start: number;
  readonly stop: number;
  readonly lines: number;
  readonly fault?: Fault;
  readonly failure?: Failure;
}

/** The line of each row of a part. It stores only the rows at which lines and rows fall out of step. */
class LineIndex {
  /** The line at which the part starts. */
  first = 0;
  private rows = 0;
  private readonly fromRows = [0];
  private readonly leads = [0];

  add({ rows, line, rowLines }: Block): void {
    for (let row = 0; row < (rowLines ? rows : 1); row++) {
      const lead = line + (rowLines?.[row] ?? 0) - (this.rows + row);
      if (lead === this.leads.at(-1)) continue;
      this.fromRows.push(this.rows + row);
      this.leads.push(lead);
    }
    this.rows += rows;
  }

  lineOf(row: number): number {
    const { fromRows } = this;
    return this.first + row + this.leads[firstWhere(fromRows.length, (at) => fromRows[at] > row) - 1];
  }
}

/** The rows of a text file, shared out among the ranks. */
export class TextRows {
  private index = new LineIndex();

  constructor(
    private readonly source: TextSource,
    private readonly layout: Layout,
  ) {}

  lineOf(row: number): number {
    return this.index.lineOf(row);
  }

  /** Collective. Yields what `convert` makes of each block of this rank's part; it may throw a Fault. */
  async *read<Batch>(part: Omit<Part, "requests">, convert: (block: Block) => Iterable<Batch>): AsyncGenerator<Batch> {
    const { source, layout } = this;
    const { comm } = part;
    const share = blockRange(comm, Math.max(0, (layout.end ?? source.size) - layout.start));
    const from = layout.start + share.start;
    const limit = comm.rank === comm.size - 1 ? (layout.end ?? Infinity) : layout.start + share.end;
    const scanner = new Scanner(part.space, source, layout, limit);
    let index = new LineIndex();

    async function* scan(known: number | undefined): AsyncGenerator<Batch, Report> {
      let start = known ?? from;
      index = new LineIndex();
      try {
        await (known === undefined ? scanner.seekRowNear(from) : scanner.seek(known));
        start = scanner.position;
        for (let block = await scanner.next(); block; block = await scanner.next()) {
          index.add(block);
          part.progress(Math.min(1, (scanner.position - from) / (share.end - share.start || 1)));
          for (const batch of convert(block)) yield batch;
        }
        return { start, stop: scanner.position, lines: scanner.line };
      } catch (error) {
        return {
          start,
          stop: start,
          lines: 0,
          ...(error instanceof Fault ? { fault: error } : { failure: failureOf(error) }),
        };
      } finally {
        await scanner.close();
      }
    }

    let report = yield* scan(from === layout.start ? from : undefined);
    while (true) {
      const reports = await comm.allgather(report);
      const wrong = this.compare(reports);
      if (!wrong) {
        index.first = reports.slice(0, comm.rank).reduce((line, { lines }) => line + lines, layout.line);
        this.index = index;
        return;
      }
      if (wrong.rank !== comm.rank) continue;
      part.restart();
      report = yield* scan(wrong.start);
    }
  }

  /** The first rank that started in the wrong place. Throws what a rank before it found. */
  private compare(reports: readonly Report[]): { rank: number; start: number } | undefined {
    let { start, line } = this.layout;
    for (const [rank, report] of reports.entries()) {
      if (report.start !== start) return { rank, start };
      throwFirst([report.failure]);
      if (report.fault)
        throw new InputError(`${this.source.name}, line ${line + report.fault.line}: ${report.fault.message}`);
      start = report.stop;
      line += report.lines;
    }
    return undefined;
  }
}
