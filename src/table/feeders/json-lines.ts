import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import type { Cell, ValueType } from "../columns.ts";
import type { Batch, Feeder, Part } from "../feeder.ts";
import { ReadSpace } from "../spans.ts";
import { MAX_COLUMNS } from "../text/dialect.ts";
import { Head, TOP } from "../text/head.ts";
import { TextRows } from "../text/parts.ts";
import { type Block, Fault } from "../text/scanner.ts";
import type { TextSource } from "../text/source.ts";
import type { InputOptions } from "../types.ts";
import { counted } from "../values/format.ts";
import { describeSource, PREVIEW_ROWS } from "./text.ts";

type Fields = Record<string, unknown>;

/** A number with more digits than JSON.parse keeps, which is carried through it as a string with this in front. */
const LONG_NUMBER = "\u0000number:";
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const LONG_NUMBERS = /"\\u0000number:([^"]+)"/g;
const TIMES: readonly [ValueType, RegExp][] = [
  ["date", /^\d{4}-\d\d-\d\d$/],
  ["datetime", /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.Z+-]*$/],
  ["time", /^\d\d:\d\d:\d\d(\.\d+)?$/],
];

function protectDigits(token: string): string {
  if (token.length < 16 || token[0] === '"') return token;
  const value = Number(token);
  return Math.abs(value) < 2 ** 53 && String(value) === token ? token : `"\\u0000number:${token}"`;
}

function parseLine(text: string, line: number): Fields {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const advice = text.startsWith("[") || text === "{" ? "; jq -c '.[]' turns a JSON array into JSON Lines" : "";
    throw new Fault(line, `this line is not JSON (${(error as Error).message})${advice}`);
  }
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new Fault(line, "each line must hold one JSON object; jq -c '.[]' turns an array of them into JSON Lines");
  }
  return /[\d.]{16}/.test(text) ? JSON.parse(text.replace(STRING_OR_NUMBER, protectDigits)) : (value as Fields);
}

function parseBlock(space: ReadSpace, block: Block): Fields[] {
  const spans = block.column(0);
  return Array.from({ length: block.rows }, (_, row) =>
    parseLine(space.cell(spans, row)!, block.line + (block.rowLines?.[row] ?? row)),
  );
}

/** An object or an array stays JSON, as text. */
function cellOf(fields: Fields, key: string): Cell {
  const value = Object.hasOwn(fields, key) ? fields[key] : null;
  if (typeof value === "string") return value.startsWith(LONG_NUMBER) ? value.slice(LONG_NUMBER.length) : value;
  return typeof value === "object" && value !== null
    ? JSON.stringify(value).replace(LONG_NUMBERS, "$1")
    : (value as Cell);
}

function typeOf(value: unknown, gaps: readonly string[]): ValueType | undefined {
  if (value === null || (gaps.length > 0 && gaps.includes(String(value)))) return undefined;
  if (typeof value === "number") return Number.isInteger(value) ? "integer" : "decimal";
  if (typeof value !== "string") return "text";
  if (value.startsWith(LONG_NUMBER)) return value.includes(".") ? "decimal" : "integer";
  return TIMES.find(([, pattern]) => pattern.test(value))?.[0] ?? "text";
}

function commonType(a: ValueType | undefined, b: ValueType | undefined): ValueType | undefined {
  if (!a || !b || a === b) return a ?? b;
  const pair = [a, b].sort().join();
  return pair === "decimal,integer" ? "decimal" : pair === "date,datetime" ? "datetime" : "text";
}

/** A key may first appear on any line, so finding the columns takes a pass of its own. */
async function findColumns(
  comm: Communicator,
  rows: TextRows,
  name: string,
  gaps: readonly string[],
): Promise<Map<string, ValueType | undefined>> {
  const space = new ReadSpace();
  const types = new Map<string, ValueType | undefined>();
  const part = { comm, space, progress: (): void => {}, restart: (): void => types.clear() };
  for await (const objects of rows.read(part, (block) => parseBlock(space, block))) {
    for (const fields of types.size > MAX_COLUMNS ? [] : objects) {
      for (const key in fields) {
        const known = types.get(key);
        if (known !== "text") types.set(key, commonType(known, typeOf(fields[key], gaps)));
      }
    }
  }
  const all = new Map<string, ValueType | undefined>();
  for (const [key, type] of (await comm.allgather([...types])).flat()) all.set(key, commonType(all.get(key), type));
  if (all.size === 0) throw new InputError(`${name} is empty`);
  if (all.size > MAX_COLUMNS) throw new InputError(`${name}: a table has at most ${counted(MAX_COLUMNS, "column")}`);
  return all;
}

/** Collective. */
export async function openJsonLines(comm: Communicator, source: TextSource, options: InputOptions): Promise<Feeder> {
  const dialect = { delimiter: "\n", style: "lines" } as const;
  const head = await Head.read(source, (head) => head.hasSample(dialect, head.skipLines(TOP, options.skip ?? 0)));
  const top = head.skipLines(TOP, options.skip ?? 0);
  const rows = new TextRows(source, {
    ...dialect,
    width: 1,
    widthFrom: "JSON Lines",
    start: top.position,
    line: top.line,
  });
  const types = await findColumns(comm, rows, source.name, options.missing ?? []);
  const keys = [...types.keys()];
  const first = head.sample(dialect, top, PREVIEW_ROWS).map(({ cells, line }) => parseLine(cells[0], line));
  return {
    name: source.name,
    format: describeSource("JSON Lines", source),
    columns: keys.map((name) => ({ name, type: types.get(name) ?? "integer" })),
    preview: first.map((fields) => keys.map((key) => cellOf(fields, key))),
    read: (part: Part): AsyncIterable<Batch> =>
      rows.read(part, (block) => {
        const objects = parseBlock(part.space, block);
        return part.requests.map(({ column }) => objects.map((fields) => cellOf(fields, keys[column])));
      }),
    lineOf: (row: number): number => rows.lineOf(row),
  };
}
