import type { Communicator } from "../../../comm/index.ts";
import { InputError } from "../../../control/errors.ts";
import type { ValueType } from "../../columns.ts";
import type { Feeder, Part } from "../../feeder.ts";
import { ReadSpace, type Spans } from "../../spans.ts";
import { MAX_COLUMNS, TOO_MANY_COLUMNS } from "../../text/dialect.ts";
import { Head, TOP } from "../../text/head.ts";
import { TextRows } from "../../text/parts.ts";
import type { TextSource } from "../../text/source.ts";
import type { InputOptions } from "../../types.ts";
import { describeSource, PREVIEW_ROWS } from "../text.ts";
import { cellOf, fieldsOf, KINDS, ObjectSplitter } from "./objects.ts";

/** The narrowest type that takes every kind of value. Text among numbers may be the user's marker for a gap. */
function typeOf(kinds: number, { missing }: InputOptions): ValueType {
  const { integer, decimal, date, datetime, time, text } = KINDS;
  const values = missing && kinds !== text ? kinds & ~text : kinds;
  const widening = { integer, decimal: integer | decimal, date, datetime: date | datetime, time };
  return (Object.entries(widening).find(([, taken]) => (values & ~taken) === 0)?.[0] ?? "text") as ValueType;
}

/** A key may first appear on any line, so finding the columns takes a pass of its own. */
async function findKeys(comm: Communicator, rows: TextRows, name: string): Promise<Map<string, number>> {
  const space = new ReadSpace();
  let splitter = new ObjectSplitter(space);
  const restart = (): void => {
    splitter = new ObjectSplitter(space);
  };
  for await (const _ of rows.read({ comm, space, restart, progress: (): void => {} }, (block) =>
    splitter.split(block),
  ));
  const all = new Map<string, number>();
  for (const [key, kinds] of (await comm.allgather(splitter.found())).flat()) all.set(key, kinds | (all.get(key) ?? 0));
  if (all.size === 0) throw new InputError(`${name} is empty`);
  if (all.size > MAX_COLUMNS) throw new InputError(`${name}: ${TOO_MANY_COLUMNS}`);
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
  const kinds = await findKeys(comm, rows, source.name);
  const keys = [...kinds.keys()];
  const first = head.sample(dialect, top, PREVIEW_ROWS).map(({ cells, line }) => fieldsOf(cells[0], line));
  return {
    name: source.name,
    format: describeSource("JSON Lines", source),
    columns: keys.map((name) => ({ name, type: typeOf(kinds.get(name)!, options) })),
    preview: first.map((fields) => keys.map((key) => cellOf(fields.get(key)))),
    read(part: Part): AsyncIterable<Spans[]> {
      const splitter = new ObjectSplitter(part.space, keys);
      return rows.read(part, function* (block) {
        for (const spansOf of splitter.split(block)) yield part.requests.map(({ column }) => spansOf(column));
      });
    },
    lineOf: (row: number): number => rows.lineOf(row),
  };
}
