// Turns what a client asks for into what the ranks run. No path gets to them but those that are made here.
import { InputError } from "../../src/control/errors.ts";
import { quoted } from "../../src/table/values/format.ts";
import { jobs } from "../jobs/index.ts";
import { inputOptions, type Job } from "../jobs/job.ts";
import { checkOptions, type Option, type OptionValue, spelling } from "../options.ts";
import { commandLine } from "./command-line.ts";
import type { Datasets } from "./datasets.ts";
import type { ServedCommand, ServedOption, Submission, Values } from "./types.ts";
import type { Uploads } from "./uploads.ts";

/** Fuzzy queries are left out: they read whole folders, and reach HBase. */
const SERVED = /^(?:preview|capture|describe|export|count|classify|intervals|tkd|rough \w+)$/;
/** SQL would reach a database, or through SQLite any file. */
const WITHHELD = ["query"];

/** A client gives references where the command line has paths. */
const IN_PLACE_OF_PATHS: Partial<Record<Option["type"], Partial<Option>>> = {
  input: { description: "datasets/NAME or uploads/ID" },
  dataset: { description: "datasets/NAME" },
  output: { choices: ["csv", "jsonl"], description: "keep the whole result for download, in this format" },
};

export interface NamedFile {
  readonly type: "input" | "dataset" | "output";
  readonly path: string;
  /** What the client knows it as. */
  readonly name: string;
}

export interface Order {
  /** Checked, and with its defaults. */
  readonly submission: Submission;
  /** The same options, with paths. */
  readonly options: Values;
  readonly files: readonly NamedFile[];
  readonly commandLine: string;
}

function served(job: Job): ServedCommand {
  const options = Object.entries(job.options)
    .filter(([key]) => !WITHHELD.includes(key))
    .map(([key, option]): [string, ServedOption] => [
      key,
      { ...option, ...IN_PLACE_OF_PATHS[option.type], spelling: spelling(key, option), reading: key in inputOptions },
    ]);
  return { description: job.description, options: Object.fromEntries(options) };
}

export async function servedCommands(): Promise<Record<string, ServedCommand>> {
  const names = Object.keys(jobs).filter((name) => SERVED.test(name));
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, served(await jobs[name]())])));
}

export class Orders {
  constructor(
    readonly commands: Readonly<Record<string, ServedCommand>>,
    private readonly uploads: Uploads,
    private readonly datasets: Datasets,
  ) {}

  /** `resultPath` gives the place for an output file of that name. */
  prepare({ command, options: asked }: Submission, resultPath?: (name: string) => string): Order {
    if (typeof command !== "string" || !Object.hasOwn(this.commands, command)) {
      throw new InputError(`"command" must be one of: ${Object.keys(this.commands).join(", ")}`);
    }
    const declared = this.commands[command].options;
    const given = asked ?? {};
    const stray = Object.keys(given).find((key) => !Object.hasOwn(declared, key));
    if (stray !== undefined) {
      throw new InputError(`${command} has no option ${quoted(stray)}; it has ${Object.keys(declared).join(", ")}`);
    }
    const values = checkOptions(declared, given) as Values;
    const files: NamedFile[] = [];
    const options: Record<string, OptionValue> = { ...values };
    const shown: Record<string, OptionValue> = { ...values };
    for (const [key, value] of Object.entries(values)) {
      const { type } = declared[key];
      if (type !== "input" && type !== "dataset" && type !== "output") continue;
      const file = type === "output" ? this.result(value as string, resultPath) : this.locate(value as string, type);
      files.push({ type, ...file });
      options[key] = file.path;
      // Repeating the job must not write over the result that is kept here.
      shown[key] = type === "output" ? file.name : file.path;
    }
    const submission = { command, options: values };
    return { submission, options, files, commandLine: commandLine(command, declared, shown) };
  }

  private result(format: string, resultPath?: (name: string) => string): Omit<NamedFile, "type"> {
    if (!resultPath) throw new InputError("only a job keeps a result for download: POST /api/jobs");
    const { choices } = IN_PLACE_OF_PATHS.output!;
    if (!choices!.includes(format)) throw new InputError(`an output is named by its format: ${choices!.join(" or ")}`);
    return { name: `result.${format}`, path: resultPath(`result.${format}`) };
  }

  private locate(reference: string, type: "input" | "dataset"): Omit<NamedFile, "type"> {
    const [, kind, name] = /^(datasets|uploads)\/(.*)$/s.exec(reference) ?? [];
    if (kind === "datasets") {
      return { name, path: type === "input" ? this.datasets.find(name) : this.datasets.pathFor(name) };
    }
    if (kind !== "uploads" || type !== "input") {
      throw new InputError(`${quoted(reference)} must be written as ${IN_PLACE_OF_PATHS[type]!.description}`);
    }
    const upload = this.uploads.records.get(name);
    return { name: upload.name, path: this.uploads.pathOf(upload) };
  }
}
