import type { Communicator } from "../comm/index.ts";
import { InputError } from "../control/errors.ts";
import { type Failure, failureOf, throwFirst } from "../table/agree.ts";
import { formatValue, together } from "../table/index.ts";
import { Selector } from "../table/select.ts";
import { bind, type Test } from "./condition/bind.ts";
import { parseCondition } from "./condition/parse.ts";
import { select } from "./condition/select.ts";
import type { Condition, Literal } from "./condition/syntax.ts";
import type { StoredColumn } from "./dataset/catalog.ts";
import { type DatasetFile, type DatasetOptions, openDatasetFile } from "./dataset/file.ts";
import type { Piece } from "./dataset/piece.ts";
import { DatasetShare } from "./dataset/share.ts";
import { ALL, type Expression, not } from "./expression.ts";
import type { Groups } from "./groups.ts";
import { preferHugePages } from "./huge-pages.ts";
import { PTree } from "./ptree.ts";

export interface StoreOptions extends DatasetOptions {
  /** Whether slices stay in memory once they have been read, as they do by default. A single count is quicker without. */
  readonly resident?: boolean;
}

/** Which rows to count: a condition as text or as a syntax tree, or a tree of this store. */
export type Selection = string | Condition | PTree;

/** A value of a column. A date or a time is its text, or its number of milliseconds. */
export type CellValue = string | number | bigint;

/** A column's name as a user would give it, or its position from 0. */
export type ColumnKey = string | number;

/**
 * A dataset that the ranks hold between them. Each reads the slices of its own rows when a count first needs them,
 * and from then on a count moves only numbers. Every rank makes the same calls in the same order.
 */
export class Store {
  readonly name: string;
  readonly rows: number;
  readonly columns: readonly StoredColumn[];
  /** Every row. */
  readonly all: PTree;
  private readonly selector: Selector;
  private readonly positions = new Map<string, number>();
  private queue: Promise<unknown> = Promise.resolve();

  /** @internal */
  constructor(
    private readonly comm: Communicator,
    /** @internal */
    readonly share: DatasetShare,
    private readonly resident: boolean,
  ) {
    ({ name: this.name, rows: this.rows } = share.file);
    this.columns = share.file.catalog.columns;
    if (resident) preferHugePages(share.engine.arena, this.rows / comm.size);
    this.selector = new Selector(
      this.name,
      this.columns.map(({ name }) => name),
    );
    this.all = new PTree(
      this,
      share.pieces.map(() => ALL),
    );
  }

  /** The position from 0 of a column: a header in any case, `3`, `#3` or `name:3`. */
  column(key: ColumnKey): number {
    if (typeof key === "number") return this.selector.column(`#${key + 1}`);
    if (!this.positions.has(key)) this.positions.set(key, this.selector.column(key));
    return this.positions.get(key)!;
  }

  /** The same for lists and ranges, `1,2,7-15`. */
  select(list: string | readonly string[]): number[] {
    return this.selector.select(list);
  }

  /** The tree of a condition. Make it once, and combine it with others as often as needed. */
  tree(condition: string | Condition): Promise<PTree> {
    return this.inTurn(async () => {
      const parsed = typeof condition === "string" ? parseCondition(condition) : condition;
      const text = typeof condition === "string" ? condition : undefined;
      const tests = [bind(parsed, this, text), bind({ type: "not", operand: parsed }, this, text)];
      const crisp = tests.every((test) => "negated" in test && this.columns[test.column].missing === 0);
      const [holding, failing]: Expression[][] = [[], []];
      await this.overPieces(async (piece) => {
        holding.push(await select(piece, tests[0]));
        if (!crisp) failing.push(not(await select(piece, tests[1])));
      });
      return new PTree(this, holding, crisp ? holding : failing);
    });
  }

  /** The rows in which a column has the value, or a gap for `null`. */
  valueTree(column: ColumnKey, value: CellValue | null): Promise<PTree> {
    if (value === null) return this.tree({ type: "null", operand: this.operand(column) });
    return this.intervalTree(column, value, value);
  }

  /** Both ends are included. */
  intervalTree(column: ColumnKey, low: CellValue, high: CellValue): Promise<PTree> {
    const [from, to] = [low, high].map((value) => this.literal(column, value));
    return this.tree({ type: "between", operand: this.operand(column), low: from, high: to });
  }

  /** The root count: the selected rows on all ranks. */
  async count(selection: Selection = this.all): Promise<number> {
    return (await this.countEach([selection]))[0];
  }

  /** Many counts, for the price of one allreduce. */
  countEach(selections: readonly Selection[]): Promise<Float64Array> {
    return this.inTurn(async () => {
      const sources = selections.map((selection) => this.sourceOf(selection));
      // The last place counts the ranks that failed.
      const counts = new Float64Array(selections.length + 1);
      let failure: Failure | undefined;
      try {
        await this.visit(async (piece, index) => {
          for (let at = 0; at < sources.length; at++) {
            const source = sources[at];
            const count = piece.count("type" in source ? await select(piece, source) : source[index]);
            counts[at] += typeof count === "number" ? count : await count;
          }
        });
      } catch (error) {
        failure = failureOf(error);
        counts[selections.length] = 1;
      }
      await this.comm.allreduce(counts, "sum", { into: counts });
      if (counts[selections.length] > 0) throwFirst(await this.comm.allgather(failure));
      return counts.subarray(0, selections.length);
    });
  }

  /** The combinations of values among the selected rows and their counts, in ascending order with gaps last. */
  countBy(columns: readonly ColumnKey[], selection: Selection = this.all): Promise<Groups> {
    return this.inTurn(async () => {
      if (columns.length === 0) throw new InputError("counting by groups needs a column");
      const positions = columns.map((key) => this.column(key));
      const source = this.sourceOf(selection);
      const { groupsOf, mergeGroups } = await import("./groups.ts");
      const stored = positions.map((position) => this.columns[position]);
      const parts: Groups[] = [];
      await this.overPieces(async (piece, index) => {
        parts.push(await groupsOf(piece, positions, "type" in source ? await select(piece, source) : source[index]));
      });
      const own = mergeGroups(stored, parts);
      return this.comm.size === 1 ? own : mergeGroups(stored, await this.comm.allgather(own));
    });
  }

  close(): Promise<void> {
    return this.inTurn(async () => {
      this.comm.free();
      await this.share.file.close();
    });
  }

  /** @internal Calls take turns, because the slices that one reads may push out another's. */
  inTurn<Result>(work: (comm: Communicator) => Promise<Result>): Promise<Result> {
    const result = this.queue.then(() => work(this.comm));
    this.queue = result.catch(() => {});
    return result;
  }

  /** @internal If a rank finds damage, all throw. */
  overPieces(work: (piece: Piece, index: number) => Promise<void>): Promise<void> {
    return together(this.comm, () => this.visit(work));
  }

  private async visit(work: (piece: Piece, index: number) => Promise<void>): Promise<void> {
    for (const [index, piece] of this.share.pieces.entries()) {
      await work(piece, index);
      if (!this.resident) piece.forget();
    }
  }

  private sourceOf(selection: Selection): Test | readonly Expression[] {
    if (selection instanceof PTree) return selection.partsFor(this);
    return typeof selection === "string" ? bind(parseCondition(selection), this, selection) : bind(selection, this);
  }

  private operand(column: ColumnKey): { type: "column"; name: string; position: number } {
    const position = this.column(column) + 1;
    return { type: "column", name: `#${position}`, position };
  }

  private literal(column: ColumnKey, value: CellValue): Literal {
    const stored = this.columns[this.column(column)];
    if (typeof value !== "number" || stored.type === "text") return { type: "text", text: String(value) };
    return {
      type: "text",
      text: formatValue(value, { ...stored, type: stored.type === "date" ? "datetime" : stored.type }),
    };
  }
}

async function shareOf(comm: Communicator, file: DatasetFile): Promise<DatasetShare> {
  try {
    return await DatasetShare.open(comm, file);
  } catch (error) {
    await file.close();
    throw error;
  }
}

/** Collective. The store has a communicator of its own, so it may outlive the job that opened it. */
export async function openStore(comm: Communicator, path: string, options: StoreOptions = {}): Promise<Store> {
  const own = comm.dup();
  try {
    return new Store(own, await shareOf(own, await openDatasetFile(own, path, options)), options.resident ?? true);
  } catch (error) {
    own.free();
    throw error;
  }
}

/** Collective. Opens a dataset for the length of `work`. */
export async function withStore<Result>(
  comm: Communicator,
  path: string,
  options: StoreOptions,
  work: (store: Store) => Promise<Result>,
): Promise<Result> {
  const store = await openStore(comm, path, options);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}
