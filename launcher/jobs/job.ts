import type { Communicator } from "../../src/comm/communicator.ts";
import type { Store } from "../../src/ptree/store.ts";
import type { Files } from "../../src/table/files.ts";
import type { Options, OptionType, OptionValues } from "../options.ts";
import type { RankContext } from "../rank/context.ts";

/** Reach every path through `files`. */
export interface JobContext extends RankContext {
  /** For `openTable` and `writeTable`: the input options, `raw`, `files`, the input paths and reading's progress. */
  readonly table: TableSettings;
  /** Collective. Opens a dataset for `work`, or finds it resident. */
  withStore<Result>(path: string, work: (store: Store) => Promise<Result>): Promise<Result>;
}

export interface TableSettings extends OptionValues<typeof inputOptions> {
  readonly files: Files;
  readonly inputs: readonly string[];
  readonly raw?: boolean;
  onProgress(fraction: number): void;
}

/** A data command. Placement, `--json` and progress come with the frame. */
export interface Job<Os extends Options = Options, Summary extends object = object> {
  readonly description: string;
  /** Whole command lines, for `--help`. */
  readonly examples: readonly string[];
  readonly options: Os;
  /**
   * Without placement options, inputs of fewer bytes run in the command's own process, as a world of one. Set it to
   * about what one rank gets through in 150 ms. The default is 4 MiB.
   */
  readonly soloBytes?: number | ((options: OptionValues<Os>) => number);
  /** Whether the ranks may open TLS connections, and so need the user's extra certificates. */
  readonly tls?: boolean;
  /** Runs on every rank. Rank 0's result is the summary, which `--json` prints as it is. */
  run(comm: Communicator, options: OptionValues<Os>, context: JobContext): Promise<Summary>;
  /** The summary for people. */
  describe(summary: Summary, options: OptionValues<Os>): string;
}

export function defineJob<const Os extends Options, Summary extends object>(job: Job<Os, Summary>): Job {
  return job as unknown as Job;
}

/** The paths that the given options of these types name. */
export function pathsOf(job: Job, values: Readonly<Record<string, unknown>>, ...types: OptionType[]): string[] {
  const keys = Object.keys(job.options).filter((key) => types.includes(job.options[key].type));
  return keys.map((key) => values[key]).filter((value) => typeof value === "string");
}

/** `shorten` gets every list. */
export function summaryJson(summary: object, shorten: (list: unknown[]) => unknown[] = (list) => list): string {
  return JSON.stringify(summary, (_, value) => {
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    if (ArrayBuffer.isView(value)) return shorten(Array.from(value as Uint8Array));
    return Array.isArray(value) ? shorten(value) : value;
  });
}

export const fileArgument = {
  type: "input",
  positional: true,
  required: true,
  description: "a table, a captured dataset, or - for standard input",
} as const satisfies Options[string];

export const inputOptions = {
  format: { type: "choice", choices: ["csv", "bed", "arff", "jsonl", "parquet"], description: "the kind of file" },
  header: { type: "toggle", description: "the first row names the columns" },
  delimiter: { type: "text", placeholder: "CHAR", description: "between cells: one character, tab or space" },
  encoding: { type: "text", placeholder: "NAME", description: "such as utf-8, utf-16le or windows-1252" },
  missing: { type: "list", placeholder: "TOKENS", description: "cells that mean a gap, in place of the usual ones" },
  decimal: { type: "choice", choices: [".", ","], description: "the decimal mark" },
  dateOrder: { type: "choice", choices: ["dmy", "mdy", "ymd"], description: "how to read 03/04/2020" },
  timezone: { type: "text", placeholder: "ZONE", description: "the zone of times that name none" },
  skip: { type: "integer", min: 0, description: "lines to pass over at the top" },
} as const satisfies Options;

export const outputOptions = {
  output: { type: "output", short: "o", description: "write the whole result, as .csv or .jsonl" },
  raw: { type: "flag", description: "write CSV text as it is, even if a spreadsheet would take it for a formula" },
} as const satisfies Options;
