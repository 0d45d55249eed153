import { join } from "shlex";
import { longName, type Options, spelling } from "../options.ts";
import type { Values } from "./types.ts";

/** The shell command that gives a job these values. */
export function commandLine(name: string, options: Options, values: Values): string {
  const positionals: string[] = [];
  const named: string[] = [];
  for (const [key, option] of Object.entries(options)) {
    const value = values[key];
    if (value === undefined || value === option.default) continue;
    if (option.positional) positionals.push(String(value));
    else if (typeof value !== "boolean") named.push(spelling(key, option), String(value));
    else if (value) named.push(spelling(key, option));
    else if (option.type === "toggle") named.push(`--no-${longName(key, option)}`);
  }
  const looksNamed = positionals.some((word) => word.startsWith("-"));
  const words = looksNamed ? [...named, "--", ...positionals] : [...positionals, ...named];
  return join(["tutti", ...name.split(" "), ...words]);
}
