// Weka's ARFF, as its ArffLoader reads it.
import { InputError } from "../../../control/errors.ts";
import type { ColumnInfo, Feeder, Part } from "../../feeder.ts";
import { ReadSpace, type Spans } from "../../spans.ts";
import { MAX_COLUMNS, TOO_MANY_COLUMNS } from "../../text/dialect.ts";
import { Head, type Place, type Row, TOP } from "../../text/head.ts";
import { guessTypes } from "../../text/header.ts";
import { TextRows } from "../../text/parts.ts";
import { Fault, lineOf } from "../../text/scanner.ts";
import type { TextSource } from "../../text/source.ts";
import type { InputOptions } from "../../types.ts";
import { quoted } from "../../values/format.ts";
import { describeSource, PREVIEW_ROWS } from "../text.ts";
import { dateRewriter } from "./dates.ts";
import { InstanceSplitter, tokensOf, UNCLOSED_QUOTE } from "./rows.ts";

const LINES = { delimiter: "\n", style: "arff" } as const;
/** These need no rewriting. */
const ISO_PATTERN = /^yyyy-MM-dd(?:(?: |'T')HH:mm(?::ss)?)?$/;

interface Attribute extends ColumnInfo {
  /** What a sparse row means by leaving it out. */
  readonly zero: string | null;
  readonly spelling?: { readonly pattern: string; rewrite(cell: string): string | undefined };
}

type Refusal = (row: number, message: string) => unknown;

function attributeOf(space: ReadSpace, text: string, refuse: (message: string) => Error): Attribute {
  const tokens = tokensOf(space, text);
  if (tokens.at(-1)?.kind === "unclosed") throw refuse(UNCLOSED_QUOTE);
  const [keyword, { text: name = "", kind = "" } = {}, type, ...rest] = tokens;
  const isNamed = keyword?.text.toLowerCase() === "@attribute" && kind === "word";
  const close = rest.findIndex((token) => token.kind !== "word");
  if (isNamed && type?.kind === "{" && rest[close]?.kind === "}") {
    const declared = rest.slice(0, close).map((token) => token.text);
    return { name, type: "text", declared, zero: declared[0] ?? null };
  }
  const word = isNamed ? type?.text.toLowerCase() : undefined;
  if (word === "numeric" || word === "real" || word === "integer") return { name, type: "decimal", zero: "0" };
  if (word === "string") return { name, type: "text", zero: null };
  if (word === "relational") throw refuse(`${quoted(name)} holds a table in each cell, which is not supported`);
  if (word !== "date") throw refuse(`${quoted(text)} is not an @attribute of type numeric, string, date or {...}`);
  const pattern = rest[0]?.text;
  if (!pattern || ISO_PATTERN.test(pattern)) return { name, type: "datetime", zero: null };
  const rewrite = dateRewriter(pattern);
  if (!rewrite)
    throw refuse(`a date's pattern may have each of y M d E H h a m s S X Z z once, unlike ${quoted(pattern)}`);
  return { name, type: "datetime", zero: null, spelling: { pattern, rewrite } };
}

function dataLine(head: Head, top: Place): Row | undefined {
  for (const row of head.rows(LINES, top)) if (/^@data\b/i.test(row.cells[0])) return row;
  return undefined;
}

function readHeader(space: ReadSpace, head: Head, top: Place): { attributes: Attribute[]; data: Place } {
  const { name } = head.source;
  const data = dataLine(head, top);
  const attributes: Attribute[] = [];
  for (const { cells, line, position } of data ? head.rows(LINES, top) : []) {
    const refuse = (message: string): Error => new InputError(`${name}, line ${line}: ${message}`);
    if (position === data?.position) {
      if (tokensOf(space, cells[0]).length > 1) throw refuse("the rows must start on the line below @data");
      break;
    }
    if (/^@relation\b/i.test(cells[0])) continue;
    if (attributes.push(attributeOf(space, cells[0], refuse)) > MAX_COLUMNS) throw refuse(TOO_MANY_COLUMNS);
  }
  if (!data || attributes.length === 0) {
    throw new InputError(`${name} is not ARFF: it needs @attribute lines and then @data`);
  }
  return { attributes, data: data.after };
}

function cellsOf(space: ReadSpace, spans: Spans, { name, spelling }: Attribute, refuse: Refusal): (string | null)[] {
  return Array.from({ length: spans.rows }, (_, row) => {
    const cell = space.cell(spans, row);
    const rewritten = spelling && cell !== null ? spelling.rewrite(cell) : cell;
    if (rewritten !== undefined) return rewritten;
    throw refuse(row, `${quoted(cell!)} does not fit ${quoted(spelling!.pattern)}, the pattern of ${quoted(name)}`);
  });
}

/** The first rows, by column. */
function sampleOf(
  space: ReadSpace,
  rows: readonly Row[],
  attributes: readonly Attribute[],
  name: string,
): (string | null)[][] {
  const refuse: Refusal = (row, message) => new InputError(`${name}, line ${rows[row].line}: ${message}`);
  const splitter = new InstanceSplitter(
    space,
    attributes.map(({ zero }) => zero),
  );
  const [spansOf] = splitter.split(space.spansOf(rows.map(({ cells }) => cells[0])), refuse);
  return attributes.map((attribute, column) => (spansOf ? cellsOf(space, spansOf(column), attribute, refuse) : []));
}

export async function openArff(source: TextSource, options: InputOptions): Promise<Feeder> {
  const top = (head: Head): Place => head.skipLines(TOP, options.skip ?? 0);
  const head = await Head.read(source, (head) => {
    const data = dataLine(head, top(head));
    return data !== undefined && head.hasSample(LINES, data.after);
  });
  const space = new ReadSpace();
  const { attributes, data } = readHeader(space, head, top(head));
  const lines = head.sample(LINES, data, PREVIEW_ROWS);
  const sample = sampleOf(space, lines, attributes, source.name);
  const preview = lines.map((_, row) => sample.map((cells) => cells[row]));
  const { types } = guessTypes(
    preview.map((cells) => cells.map((cell) => cell ?? "")),
    attributes.length,
    options,
  );
  const rows = new TextRows(source, { ...LINES, width: 1, widthFrom: "ARFF", start: data.position, line: data.line });
  return {
    name: source.name,
    format: describeSource("ARFF", source),
    columns: attributes.map(({ name, type, declared }, position) => {
      // The sample tells only whether numbers are whole, and what the dates hold.
      const isNumber = types[position] === "integer" || types[position] === "decimal";
      const refines = type !== "text" && types[position] !== "text" && isNumber === (type === "decimal");
      return { name, type: refines ? types[position] : type, certain: true, ...(declared && { declared }) };
    }),
    preview,
    read(part: Part): AsyncIterable<(Spans | (string | null)[])[]> {
      const splitter = new InstanceSplitter(
        part.space,
        attributes.map(({ zero }) => zero),
      );
      return rows.read(part, function* (block) {
        let from = 0;
        const faultAt: Refusal = (row, message) => new Fault(lineOf(block, row), message);
        for (const spansOf of splitter.split(block.column(0), faultAt)) {
          const refuse: Refusal = (row, message) => faultAt(from + row, message);
          yield part.requests.map(({ column }) =>
            attributes[column].spelling
              ? cellsOf(part.space, spansOf(column), attributes[column], refuse)
              : spansOf(column),
          );
          from += spansOf(0).rows;
        }
      });
    },
    lineOf: (row: number): number => rows.lineOf(row),
  };
}
