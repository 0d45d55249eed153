// A migrated table as a Database. Each rank scans key ranges of its own, for just the columns that are asked for.
import type { Communicator } from "../../../comm/index.ts";
import { InputError } from "../../../control/errors.ts";
import { blockRange, type Share, withDuplicate } from "../../../parallel/index.ts";
import {
  type Batch,
  type Feeder,
  type OpenOptions,
  openTable,
  type Part,
  quoted,
  type Table,
  together,
} from "../../../table/index.ts";
import type { Database } from "../model/database.ts";
import { named } from "../model/schema.ts";
import { parseAddress } from "./address.ts";
import { type Catalog, readCatalog, rowsIn, type StoredRelation, schemaOf } from "./catalog.ts";
import { type Cells, Gateway, type Row } from "./gateway.ts";
import type { GatewayOptions } from "./http.ts";
import { degreeColumn, degreeQualifier, keyRange, numberQualifier, qualifiersOf } from "./mapping.ts";

const PAGE_CELLS = 20_000;
const PAGE_BYTES = 128 * 2 ** 20;
/** Stands for the rows' numbers in their source, among the positions of columns. */
export const ROW_NUMBER = -1;

export interface HBaseOptions extends OpenOptions, GatewayOptions {
  /** The most cells to fetch in one request. The default is 20,000. */
  readonly pageCells?: number;
}

/** One migration's result. Every rank holds one. */
export class StoredDatabase {
  constructor(
    readonly gateway: Gateway,
    readonly catalog: Catalog,
    private readonly options: HBaseOptions,
  ) {}

  /** Collective. */
  static open(comm: Communicator, url: string, options: HBaseOptions): Promise<StoredDatabase> {
    return withDuplicate(comm, async (comm) => {
      const gateway = new Gateway(parseAddress(url), options);
      try {
        const catalog = await together(comm, () => (comm.rank === 0 ? readCatalog(gateway) : undefined));
        return new StoredDatabase(gateway, await comm.broadcast(catalog!), options);
      } catch (error) {
        gateway.close();
        throw error;
      }
    });
  }

  /** One share of a relation's rows in key order, with a cell for each of `columns`. */
  async *scan(
    relation: StoredRelation,
    columns: readonly number[],
    share: Share,
    progress?: (fraction: number) => void,
  ): AsyncGenerator<Row[]> {
    const { name, ranges } = relation;
    const block = blockRange(share, ranges.length);
    if (block.start === block.end) return;
    const own = qualifiersOf(name, relation.columns);
    const wanted = columns.map((column) => (column === ROW_NUMBER ? numberQualifier(name) : own[column]));
    const fetched = [...new Set([degreeQualifier(name), ...wanted])];
    const widest = Math.max(0, ...columns.map((column) => relation.columns[column]?.widest ?? 0)) + relation.widestKey;
    const rows = rowsIn(ranges.slice(block.start, block.end));
    const pages = this.gateway.scan({
      start: ranges[block.start].start,
      end: ranges[block.end]?.start ?? keyRange(name).end,
      columns: fetched.map((qualifier) => `${this.catalog.family}:${qualifier}`),
      rows,
      pageCells: Math.min(this.options.pageCells ?? PAGE_CELLS, Math.ceil(PAGE_BYTES / widest)),
    });
    const positions = wanted.map((qualifier) => fetched.indexOf(qualifier));
    // A gap among the degrees is stored as an empty cell.
    const pick = (cells: Cells): Cells => positions.map((at) => (at === 0 ? cells[0] || null : cells[at]));
    let seen = 0;
    for await (const page of pages) {
      seen += page.length;
      progress?.(Math.min(seen / rows, 1));
      yield page.map(({ key, cells }) => ({ key, cells: pick(cells) }));
    }
  }

  /** Types the cells as those of the relation's source were typed. Only an absent cell is a gap. */
  feeder(relation: StoredRelation, read: (part: Part) => AsyncIterable<Batch> | Iterable<Batch>): Feeder {
    const degree = degreeColumn(relation.columns);
    return {
      name: `${relation.name} in ${this.gateway.name}`,
      format: "HBase",
      columns: relation.columns.map(({ name, type }, index) => ({ name, type: index === degree ? "decimal" : type })),
      untyped: relation.typed ? undefined : { decimal: "." },
      missing: [],
      read,
    };
  }
}

/** Collective. */
export async function openHBase(comm: Communicator, url: string, options: HBaseOptions = {}): Promise<Database> {
  const stored = await StoredDatabase.open(comm, url, options);
  const { gateway, catalog } = stored;
  return {
    name: gateway.name,
    schema: schemaOf(catalog, gateway.name),
    checked: true,
    async open(name: string): Promise<Table> {
      const relation = named(catalog.relations, name);
      if (!relation) throw new InputError(`${gateway.name} has no table ${quoted(name)}`);
      const feeder = stored.feeder(relation, async function* ({ comm, requests, progress }) {
        const columns = requests.map(({ column }) => column);
        for await (const rows of stored.scan(relation, columns, comm, progress)) {
          yield columns.map((_, index) => rows.map(({ cells }) => cells[index]));
        }
      });
      return openTable(comm, feeder, { onProgress: options.onProgress });
    },
    close: async (): Promise<void> => gateway.close(),
  };
}
