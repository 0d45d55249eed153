// Turns declared commands into commander's.
import { Argument, Command as Parser, Option as ParserOption } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { checkOptions, longName, type Option, type OptionType, spelling } from "../options.ts";
import { placementOptions } from "../session/options.ts";
import type { Command } from "./command.ts";
import { commands, groups } from "./index.ts";

export interface Invocation {
  readonly command: Command;
  readonly options: Parameters<Command["run"]>[0];
}

const PLACEHOLDERS: Partial<Record<OptionType, string>> = {
  integer: "N",
  number: "X",
  column: "COL",
  columns: "COLS",
  input: "FILE",
  output: "FILE",
  dataset: "DATASET",
};

/** Text that is no number stays text, for `checkOptions` to refuse. */
function convert({ type }: Option, text: string, earlier?: unknown): unknown {
  if (type === "integer" || type === "number")
    return text.trim() === "" || Number.isNaN(Number(text)) ? text : Number(text);
  if (type === "list") return text.split(",");
  if (type === "columns" && earlier !== undefined) return `${earlier},${text}`;
  return type === "repeated" ? [...((earlier as string[] | undefined) ?? []), text] : text;
}

function describe({ description, default: value }: Option): string {
  return value === undefined ? description : `${description} (default: ${value})`;
}

/** Declares an option, and gives the function that reads its value after parsing. */
function declare(parser: Parser, key: string, option: Option): () => unknown {
  const parse = (text: string, earlier: unknown): unknown => convert(option, text, earlier);
  if (option.positional) {
    const name = spelling(key, option) + (option.type === "repeated" ? "..." : "");
    const index = parser.registeredArguments.length;
    parser.addArgument(new Argument(option.required ? `<${name}>` : `[${name}]`, describe(option)).argParser(parse));
    // Options among the rest belong to whatever gets the rest.
    if (option.type === "repeated") parser.passThroughOptions();
    return () => parser.processedArgs[index];
  }
  const takesValue = option.type !== "flag" && option.type !== "toggle";
  const placeholder = option.placeholder ?? option.choices?.join("|") ?? PLACEHOLDERS[option.type] ?? "TEXT";
  const flags = `${option.short ? `-${option.short}, ` : ""}${spelling(key, option)}${takesValue ? ` <${placeholder}>` : ""}`;
  const heading = option === (placementOptions as Record<string, Option>)[key] ? "Placement:" : "Options:";
  const declared = new ParserOption(flags, describe(option)).helpGroup(heading);
  parser.addOption(takesValue ? declared.argParser(parse) : declared);
  if (option.type === "toggle") parser.option(`--no-${longName(key, option)}`, "the opposite");
  return () => parser.getOptionValue(declared.attributeName());
}

function examplesText(examples: readonly string[]): string {
  return `\nExample${examples.length > 1 ? "s" : ""}:\n${examples.map((line) => `  ${line}`).join("\n")}`;
}

/** `-np`, as mpirun spells it, would be read as `-n p`. This stands in for it until the parsing is done. */
const NP = "--\0np";

function subcommand(parent: Parser, word: string): Parser {
  return parent.commands.find((parser) => parser.name() === word) ?? parent.command(word).enablePositionalOptions();
}

/** Throws a CommanderError once it has printed help or a complaint. */
export async function parseCommandLine(words: readonly string[]): Promise<Invocation> {
  const root = new Parser("tutti")
    .description(manifest.description)
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, "tutti:").replaceAll(NP, "-np")) })
    .showHelpAfterError("Add --help to see how the command is used.")
    .addHelpText("after", examplesText(["tutti run -n 4 program.ts", "tutti intervals genes.bed --output groups.csv"]));

  // Only help and mistakes need more than the one command.
  const all = Object.keys(commands);
  const chosen = all.find((name) => name.split(" ").every((word, index) => word === words[index]));
  let invocation: Invocation | undefined;
  for (const name of chosen ? [chosen] : all) {
    const command = await commands[name]();
    const parser = name.split(" ").reduce(subcommand, root).description(command.description);
    const readers = Object.entries(command.options).map(
      ([key, option]) => [key, declare(parser, key, option)] as const,
    );
    parser.addHelpText("after", examplesText(command.examples));
    if (command.options.ranks?.type === "integer") {
      parser.addOption(new ParserOption(`${NP} <N>`).hideHelp());
      parser.on(`option:${NP.slice(2)}`, (text) =>
        parser.setOptionValue("ranks", convert(command.options.ranks, text)),
      );
    }
    parser.action(() => {
      const given = readers.map(([key, read]) => [key, restoreNp(read())]);
      invocation = { command, options: checkOptions(command.options, Object.fromEntries(given)) };
    });
    if (parser.parent !== root) describeGroup(parser.parent!, command);
  }
  root.parse(
    words.map((word) => (word === "-np" ? NP : word)),
    { from: "user" },
  );
  return invocation!;
}

function restoreNp(value: unknown): unknown {
  return Array.isArray(value) ? value.map(restoreNp) : value === NP ? "-np" : value;
}

function describeGroup(group: Parser, member: Command): void {
  if (group.commands.length > 1) return;
  group.description(groups[group.name()]).addHelpText("after", examplesText(member.examples.slice(0, 1)));
}
