import { InputError } from "../../control/errors.ts";
import type { ColumnInfo, Feeder } from "../feeder.ts";
import { Head, type Row, TOP } from "../text/head.ts";
import { guessTypes } from "../text/header.ts";
import type { TextSource } from "../text/source.ts";
import type { InputOptions } from "../types.ts";
import { quoted } from "../values/format.ts";
import { cellReader, describeSource, PREVIEW_ROWS } from "./text.ts";

const QUOTED = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"/.source;
const ATTRIBUTE = new RegExp(`^@attribute\\s+(${QUOTED}|[^\\s{]+)\\s*(?:\\{((?:${QUOTED}|[^}'"])*|.*)\\}|(\\w+))`, "i");
const VALUE = new RegExp(`${QUOTED}|[^,\\s][^,]*`, "g");
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };

function unquoted(token: string): string {
  if (!/^(['"]).*\1$/s.test(token)) return token.trim();
  return token.slice(1, -1).replace(/\\(.)/g, (_, character) => ESCAPES[character] ?? character);
}

function columnOf({ cells: [text], line }: Row, source: string): ColumnInfo {
  const [, token, values, type = ""] = ATTRIBUTE.exec(text) ?? [];
  const name = unquoted(token ?? "");
  if (values !== undefined) return { name, type: "text", declared: (values.match(VALUE) ?? []).map(unquoted) };
  if (/^(numeric|real|integer)$/i.test(type)) return { name, type: "decimal" };
  if (/^(string|date)$/i.test(type)) return { name, type: type.toLowerCase() === "date" ? "datetime" : "text" };
  throw new InputError(
    `${source}, line ${line}: ${quoted(text)} is not an @attribute of type numeric, string, date or {...}`,
  );
}

function dataLine(head: Head): Row | undefined {
  for (const row of head.lines(TOP)) if (/^@data\b/i.test(row.cells[0])) return row;
  return undefined;
}

export async function openArff(source: TextSource, options: InputOptions): Promise<Feeder> {
  const commas = { delimiter: ",", style: "arff" } as const;
  const head = await Head.read(source, (head) => {
    const data = dataLine(head);
    return data !== undefined && head.hasSample(commas, data.after);
  });
  const data = dataLine(head);
  const declared: ColumnInfo[] = [];
  for (const row of data ? head.lines(TOP) : []) {
    if (row.position === data?.position) break;
    if (!/^(%|@relation\b)/i.test(row.cells[0])) declared.push(columnOf(row, source.name));
  }
  if (!data || declared.length === 0)
    throw new InputError(`${source.name} is not ARFF: it needs @attribute lines and then @data`);

  const width = declared.length;
  const fits = (delimiter: string): boolean =>
    head.sample({ ...commas, delimiter }, data.after, 1)[0]?.cells.length === width;
  const dialect = { ...commas, delimiter: [",", "\t", " "].find(fits) ?? "," };
  const rows = head.sample(dialect, data.after).map(({ cells }) => cells);
  const { types } = guessTypes(rows, width, options);
  const layout = {
    ...dialect,
    width,
    widthFrom: "the list of attributes",
    start: data.after.position,
    line: data.after.line,
  };
  return {
    ...cellReader(source, layout),
    format: describeSource("ARFF", source),
    columns: declared.map((column, position) =>
      column.type === "text" || types[position] === "text" ? column : { ...column, type: types[position] },
    ),
    preview: rows
      .slice(0, PREVIEW_ROWS)
      .map((cells) => declared.map((_, position) => (cells[position] === "?" ? null : cells[position]))),
    missing: ["?", ""],
  };
}
