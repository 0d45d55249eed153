// One HBase table, through the REST gateway's JSON. Keys travel in bodies only, because + , and * are special in URLs.
import { InputError } from "../../../control/errors.ts";
import { counted } from "../../../table/index.ts";
import type { Address } from "./address.ts";
import { Connection, type GatewayOptions, PassingFailure, pauseAfter, persistently, type Reply } from "./http.ts";

const PUT_CHARACTERS = 2 ** 20;
const ROWS_A_CALL = 5000;

/** One character a byte, so that `<` orders them as HBase does. */
export type Bytes = string;
/** `null` where there is no cell. */
export type Cells = (string | null)[];

export interface Row {
  readonly key: Bytes;
  readonly cells: Cells;
}

export interface Scan {
  readonly start: Bytes;
  /** The first key beyond. */
  readonly end: Bytes;
  /** Each `family:qualifier`, once. */
  readonly columns: readonly string[];
  /** How many rows there must be: a scan that failed inside HBase looks finished. */
  readonly rows: number;
  readonly pageCells: number;
}

interface WireRow {
  readonly key: string;
  readonly Cell: readonly { readonly column: string; readonly timestamp: number; readonly $: string }[];
}

const NOT_ASCII = /[\u0080-\uffff]/;

export function bytesOf(text: string): Bytes {
  return NOT_ASCII.test(text) ? Buffer.from(text).toString("latin1") : text;
}

function toBase64(text: string, encoding: "utf8" | "latin1" = "utf8"): string {
  return Buffer.from(text, encoding).toString("base64");
}

function schemaWith(family: string): string {
  return JSON.stringify({ ColumnSchema: [{ name: family, VERSIONS: "1", DATA_BLOCK_ENCODING: "FAST_DIFF" }] });
}

/** Decodes without a Buffer for each cell. */
class Base64Reader {
  #space = Buffer.allocUnsafe(256);

  read(text: string, encoding: "utf8" | "latin1"): string {
    if (text.length > this.#space.length) this.#space = Buffer.allocUnsafe(2 * text.length);
    return this.#space.toString(encoding, 0, this.#space.write(text, "base64"));
  }
}

export class Gateway {
  readonly name: string;
  readonly #connection: Connection;
  readonly #reader = new Base64Reader();

  constructor(address: Address, options: GatewayOptions) {
    this.name = address.name;
    this.#connection = new Connection(address, options);
  }

  #list<Item>({ text }: Reply, field: string): Item[] {
    try {
      return [...JSON.parse(text)[field]];
    } catch (cause) {
      throw new InputError(`${this.name} does not answer as HBase's REST gateway does; is the port right?`, { cause });
    }
  }

  #get(path: string): Promise<Reply> {
    return persistently(() => this.#connection.request("GET", path, [200, 404]));
  }

  /** `undefined` if there is no such table. */
  async families(): Promise<string[] | undefined> {
    const reply = await this.#get("/schema");
    return reply.status === 404
      ? undefined
      : this.#list<{ name: string }>(reply, "ColumnSchema").map(({ name }) => name);
  }

  /** Creates the table if need be. To add to one that exists, the gateway takes it offline for a moment. */
  async addFamily(family: string): Promise<void> {
    // 304 says that somebody else created the table at the same moment.
    const { status } = await this.#connection.request("POST", "/schema", [200, 201, 304], schemaWith(family));
    if (status === 304) await this.#connection.request("POST", "/schema", [200], schemaWith(family));
  }

  /** Drops all other families, in one step of HBase's own. */
  async keepOnly(family: string): Promise<void> {
    await this.#connection.request("PUT", "/schema", [201], schemaWith(family));
  }

  /** By column, the oldest first. The key must be a plain word. */
  async row(key: string): Promise<Map<string, string>> {
    const reply = await this.#get(`/${key}`);
    const cells = reply.status === 404 ? [] : this.#list<WireRow>(reply, "Row").flatMap((row) => row.Cell);
    cells.sort((a, b) => a.timestamp - b.timestamp);
    return new Map(cells.map(({ column, $ }) => [this.#reader.read(column, "utf8"), this.#reader.read($, "utf8")]));
  }

  /** The next request is encoded while the gateway works on the last. Writing a cell twice does no harm. */
  async put(columns: readonly string[], rows: Iterable<Row>): Promise<void> {
    const heads = columns.map((column) => `{"column":"${toBase64(column)}","$":"`);
    let sent: Promise<unknown> | undefined;
    let waiting: string[] = [];
    let characters = 0;
    const flush = async (): Promise<void> => {
      const body = `{"Row":[${waiting.join()}]}`;
      [waiting, characters] = [[], 0];
      await sent;
      sent = persistently(() => this.#connection.request("PUT", "/rows", [200], body));
      sent.catch(() => {});
      // Lets the request leave.
      await new Promise(setImmediate);
    };
    for (const { key, cells } of rows) {
      let list = "";
      for (let index = 0; index < cells.length; index++) {
        const cell = cells[index];
        if (cell !== null) list += `${list && ","}${heads[index]}${toBase64(cell)}"}`;
      }
      const json = `{"key":"${toBase64(key, "latin1")}","Cell":[${list}]}`;
      waiting.push(json);
      characters += json.length;
      if (characters >= PUT_CHARACTERS) await flush();
    }
    if (waiting.length > 0) await flush();
    await sent;
  }

  /** Whole rows in key order. Asking for a page again would skip one, so after a failure a new scanner takes over. */
  async *scan(scan: Scan): AsyncGenerator<Row[]> {
    let { start } = scan;
    let seen = 0;
    for (let failures = 1; ; failures++) {
      try {
        for await (const rows of this.#wholeRows({ ...scan, start, rows: scan.rows - seen })) {
          seen += rows.length;
          start = `${rows.at(-1)!.key}\0`;
          failures = 1;
          yield rows;
        }
        if (seen === scan.rows) return;
        const Failure = seen < scan.rows ? PassingFailure : InputError;
        throw new Failure(
          `${this.name} gave ${seen < scan.rows ? "fewer" : "more"} than the ${counted(scan.rows, "row")} of a key range: ` +
            "HBase failed during the scan, or the table has been changed since its migration",
        );
      } catch (error) {
        await pauseAfter(error, failures);
      }
    }
  }

  /** A page is a number of cells, so its last row is held back: it may go on in the next. */
  async *#wholeRows(scan: Scan): AsyncGenerator<Row[]> {
    const positions = new Map(scan.columns.map((column, index) => [toBase64(column), index]));
    let last: Row | undefined;
    let begun = 0;
    for await (const page of this.#pages(scan)) {
      const rows: Row[] = [];
      for (const { key: encoded, Cell } of page) {
        const key = this.#reader.read(encoded, "latin1");
        if (last?.key !== key) {
          if (last) rows.push(last);
          begun++;
          last = { key, cells: new Array(positions.size).fill(null) };
        }
        for (const { column, $ } of Cell) last.cells[positions.get(column)!] = this.#reader.read($, "utf8");
      }
      if (rows.length > 0) yield rows;
    }
    // After an end that came too early, the last row is fetched again.
    if (last && begun >= scan.rows) yield [last];
  }

  async *#pages({ start, end, columns, pageCells }: Scan): AsyncGenerator<WireRow[]> {
    const settings = JSON.stringify({
      startRow: toBase64(start, "latin1"),
      endRow: toBase64(end, "latin1"),
      column: columns.map((column) => toBase64(column)),
      batch: pageCells,
      caching: Math.min(pageCells, ROWS_A_CALL),
      maxVersions: 1,
    });
    const { location = "" } = await this.#connection.request("POST", "/scanner", [201], settings);
    // Behind a proxy, the rest of the location names a host that we cannot reach, or should not log in to.
    const path = `/scanner/${location.slice(location.lastIndexOf("/") + 1)}`;
    const ask = (): Promise<Reply> => {
      const asked = this.#connection.request("GET", path, [200, 204, 404, 410]);
      asked.catch(() => {});
      return asked;
    };
    try {
      for (let reply = await ask(); reply.status !== 204; ) {
        if (reply.status !== 200) throw new PassingFailure(`the gateway of ${this.name} lost a scanner mid-scan`);
        const next = ask();
        await new Promise(setImmediate);
        yield this.#list<WireRow>(reply, "Row");
        reply = await next;
      }
    } catch (error) {
      // A gateway that has fallen silent is not waited for a second time.
      this.#connection.request("DELETE", path, [200]).catch(() => {});
      throw error;
    }
    await this.#connection.request("DELETE", path, [200]).catch(() => {});
  }

  close(): void {
    this.#connection.close();
  }
}
