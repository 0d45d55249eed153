import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { consecutive, withDuplicate } from "../../parallel/index.ts";
import { cellAt, type ReadSummary, type Table, type WriteOptions } from "../../table/index.ts";
import { type AxisReport, reportAxes, type Value, valueAt } from "./axes.ts";
import { relationsOf } from "./explain.ts";
import { type LongOptions, readLong } from "./read-long.ts";
import { readWide, type WideOptions } from "./read-wide.ts";
import { writeRanking, writeRelations } from "./results.ts";
import type { Source } from "./source.ts";
import { type TopOptions, topDominating } from "./top.ts";

export interface TableOptions extends WideOptions, Partial<LongOptions>, TopOptions, WriteOptions {
  /** A data row, from 1, whose object is compared with every other. */
  readonly explain?: number;
  /** The same for the object with this id. */
  readonly explainId?: string;
  /** Where to write the top k, or every object with `all`, or the lists of `explain`. */
  readonly output?: string;
}

export interface Named {
  /** The data row, from 1, on which the object first appears. */
  row: number;
  id: string | null;
}

export interface Leader extends Named {
  score: number;
  /** One for each of the report's axes. */
  values: Value[];
}

export interface Explanation extends Named {
  /** `first` stops at 1,000 objects. */
  dominates: { count: number; first: Named[] };
  dominatedBy: { count: number; first: Named[] };
}

export interface TkdReport {
  objects: number;
  dimensions: number;
  pruned: number;
  top: Leader[];
  /** Every dimension of a table. Of ratings, the 12 in which the most of `top` are rated. */
  axes: AxisReport[];
  explain?: Explanation;
  read: ReadSummary;
}

const LISTED_RELATIONS = 1000;

function readSource(comm: Communicator, table: Table, options: TableOptions): Promise<Source> {
  const { long, prefer, explain, explainId, id } = options;
  if (explain !== undefined && explainId !== undefined)
    throw new InputError("give --explain or --explain-id, not both");
  if (long === undefined) {
    if (prefer !== undefined) throw new InputError("--prefer goes with --long; for columns, use --min and --max");
    if (explainId !== undefined && id === undefined) throw new InputError("--explain-id needs --id to name its column");
    return readWide(table, options);
  }
  const stray = (["min", "max", "id"] as const).find((name) => options[name] !== undefined);
  if (stray) throw new InputError(`--${stray} does not go with --long, which names all three columns`);
  if (prefer === undefined)
    throw new InputError("--long needs --prefer max or --prefer min, to say which way is better");
  return readLong(comm, table, { long, prefer });
}

function named(source: Source, object: number): Named {
  return { row: source.rowOf(object), id: source.id ? (cellAt(source.id, object) as string | null) : null };
}

/** The index over all ranks of the object to explain. */
async function findSubject(comm: Communicator, source: Source, { explain, explainId }: TableOptions): Promise<number> {
  const { objects, summary } = source;
  if (explain !== undefined) {
    const index = await comm.allreduce(source.objectOn(explain) ?? -1, "max");
    if (index < 0)
      throw new InputError(`--explain ${explain}: the last data row of ${summary.source} is ${summary.rows}`);
    return index;
  }
  const first = (await comm.exscan(objects.count, "sum")) ?? 0;
  const own = consecutive(0, objects.count).filter((object) => cellAt(source.id!, object) === explainId);
  const matches = Array.from(own.subarray(0, 2), (object) => ({ index: first + object, row: source.rowOf(object) }));
  const [match, other] = (await comm.allgather(matches)).flat();
  const id = `${source.id!.name} ${JSON.stringify(explainId)}`;
  if (!match) throw new InputError(`${summary.source} has no ${id}`);
  if (other) throw new InputError(`rows ${match.row} and ${other.row} both have ${id}; choose one with --explain ROW`);
  return match.index;
}

async function explainSubject(comm: Communicator, source: Source, options: TableOptions): Promise<Explanation> {
  const index = await findSubject(comm, source, options);
  const relations = await relationsOf(comm, source.objects, index);
  if (options.output !== undefined) await writeRelations(comm, options.output, source, relations, options);
  const list = async (objects: Uint32Array): Promise<Explanation["dominates"]> => {
    const before = (await comm.exscan(objects.length, "sum")) ?? 0;
    const own = Array.from(objects.subarray(0, Math.max(0, LISTED_RELATIONS - before)), (object) =>
      named(source, object),
    );
    return { count: await comm.allreduce(objects.length, "sum"), first: (await comm.allgather(own)).flat() };
  };
  const object = index - ((await comm.exscan(source.objects.count, "sum")) ?? 0);
  const isHere = object >= 0 && object < source.objects.count;
  const subject = (await comm.allgather(isHere ? named(source, object) : undefined)).find(Boolean)!;
  return { ...subject, dominates: await list(relations.dominates), dominatedBy: await list(relations.dominatedBy) };
}

/** Collective. All that `tutti tkd` does, on an open table. Every rank gets the whole report. */
export function rankTable(comm: Communicator, table: Table, options: TableOptions): Promise<TkdReport> {
  return withDuplicate(comm, async (comm) => {
    const source = await readSource(comm, table, options);
    const { count, dimensions } = source.objects;
    const explains = options.explain !== undefined || options.explainId !== undefined;
    const explain = explains ? await explainSubject(comm, source, options) : undefined;
    const { objects, pruned, top: ranked, first, scores } = await topDominating(comm, source.objects, options);

    const indices = ranked.map(({ index }) => index - first);
    const leaders = Uint32Array.from(indices.filter((object) => object >= 0 && object < count)).sort();
    if (options.output !== undefined && !explains) {
      await writeRanking(comm, options.output, source, options.all ? consecutive(0, count) : leaders, scores, options);
    }
    const axes = await source.axesFor(leaders);
    const own = Array.from(leaders, (object, i) => ({
      ...named(source, object),
      score: scores[object],
      values: axes.map(({ column }) => valueAt(column, i)),
    }));
    const top = (await comm.allgather(own)).flat().sort((a, b) => b.score - a.score);
    return { objects, dimensions, pruned, top, axes: await reportAxes(comm, axes), explain, read: source.summary };
  });
}
