// Reads hosts as Open MPI writes them (`user@host slots=4 max_slots=8 port=2222`) and as MPICH does (`host:4`).
import { createReadStream } from "node:fs";
import { isIPv6 } from "node:net";
import { InputError } from "../../src/control/errors.ts";
import type { Login } from "../remote/shell.ts";
import { checkHostCount, expandRanges, splitHostList } from "./host-names.ts";

/** One mention of a host: a line of a hostfile, an item of `--host`, or a node of an allocation. */
export interface HostEntry extends Login {
  readonly slots?: number;
  readonly maxSlots?: number;
}

const MAX_SLOTS = 1024;
const MAX_FILE_BYTES = 2 ** 24;
/** Without its comment. */
const MAX_LINE_LENGTH = 2000;
/** PBS names a host once for each slot. */
const MAX_MENTIONS = 2 ** 18;

type Setting = "slots" | "maxSlots" | "port" | "user";

/** Every spelling that either launcher takes. */
const SETTINGS = new Map<string, Setting>([
  ["slots", "slots"],
  ["count", "slots"],
  ["cpu", "slots"],
  ["max_slots", "maxSlots"],
  ["slots_max", "maxSlots"],
  ["port", "port"],
  ["user", "user"],
  ["username", "user"],
]);

export async function readHostfile(path: string): Promise<HostEntry[]> {
  const chunks = await createReadStream(path, { end: MAX_FILE_BYTES })
    .toArray()
    .catch((error: NodeJS.ErrnoException) => {
      const reason = error.code === "ENOENT" ? "there is no such file" : error.message;
      throw new InputError(`cannot read the hostfile ${path}: ${reason}`, { cause: error });
    });
  const bytes = Buffer.concat(chunks);
  if (bytes.length > MAX_FILE_BYTES) throw new InputError(`${path} is too large for a hostfile: it has over 16 MiB.`);
  return parseHostfile(bytes.toString(), path);
}

export function parseHostfile(text: string, path: string): HostEntry[] {
  if (text.includes("\0")) throw new InputError(`${path} is not UTF-8 text. If it is UTF-16, save it again as UTF-8.`);
  const names = new Set<string>();
  let mentions = 0;
  const entries = text.split(/\r\n?|\n/).flatMap((line, index) =>
    at(`${path}, line ${index + 1}`, () => {
      const content = line.replace(/#.*/s, "").trim();
      if (content.length > MAX_LINE_LENGTH) throw new InputError(`it has over ${MAX_LINE_LENGTH} characters`);
      const found = content === "" ? [] : parseEntry(content);
      for (const { name } of found) checkHostCount(names.add(name).size);
      mentions += found.length;
      if (mentions > MAX_MENTIONS) throw new InputError(`a hostfile mentions hosts at most ${MAX_MENTIONS} times`);
      return found;
    }),
  );
  if (entries.length === 0) throw new InputError(`the hostfile ${path} names no host.`);
  return entries;
}

/** Reads the value of `--host`: `a:2,b,me@pc[1-4]:8`. */
export function parseHostList(list: string): HostEntry[] {
  return at(`--host ${list}`, () => splitHostList(list).flatMap(parseEntry));
}

function at<Result>(place: string, parse: () => Result): Result {
  try {
    return parse();
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${place}: ${error.message}`) : error;
  }
}

function parseEntry(content: string): HostEntry[] {
  const [first, ...words] = content.replace(/\s*([=:])\s*(?=\d)|\s*(=)\s*/g, "$1$2").split(/\s+/);
  const userEnd = first.lastIndexOf("@");
  const { names, slots } = parseNames(first.slice(userEnd + 1));
  if (userEnd >= 0) words.unshift(`user=${first.slice(0, userEnd)}`);
  if (slots !== undefined) words.unshift(`slots=${slots}`);
  const settings = parseSettings(words);
  return names.map((name) => ({ name, ...settings }));
}

function parseNames(word: string): { names: string[]; slots?: string } {
  // The first test spares a start the milliseconds that Node takes to compile the second.
  if (/:.*:/.test(word) && isIPv6(word)) return { names: [word] };
  const [, address, addressSlots] = /^\[(.+)\](?::(.*))?$/.exec(word) ?? [];
  if (address !== undefined && isIPv6(address)) return { names: [address], slots: addressSlots };
  const [, pattern, slots] = /^([^:]*)(?::(.*))?$/.exec(word)!;
  const names = expandRanges(pattern);
  // A leading dash would reach ssh as an option.
  if (!/^\w[\w.-]*$/.test(names[0])) throw new InputError(`"${word}" is not a host's name or address`);
  return { names, slots };
}

function parseSettings(words: string[]): Omit<HostEntry, "name"> {
  const texts: Partial<Record<Setting, string>> = {};
  for (const word of words) {
    const [, key, value] = /^([^=]+)=(.*)$/.exec(word) ?? [];
    if (key === undefined) {
      const hint = /^\d+$/.test(word) ? `write slots=${word}` : "put each host on a line of its own";
      throw new InputError(`"${word}" is not a setting; ${hint}`);
    }
    const setting = SETTINGS.get(key.toLowerCase().replace("-", "_"));
    if (setting === undefined) throw new InputError(`"${key}" is not one of slots, max_slots, port and user`);
    if (setting in texts) throw new InputError(`${key} is given twice`);
    texts[setting] = value;
  }
  const { user } = texts;
  if (user !== undefined && !/^[\p{L}\w][\p{L}\w.@\\-]*$/u.test(user)) {
    throw new InputError(`"${user}" is not a user's name`);
  }
  const maxSlots = wholeNumber("max_slots", texts.maxSlots, 0, MAX_SLOTS);
  const slots = wholeNumber("slots", texts.slots, 0, MAX_SLOTS, " (for an ssh port, write port=N)");
  if ((slots ?? 0) > (maxSlots ?? MAX_SLOTS)) throw new InputError(`slots=${slots} exceeds max_slots=${maxSlots}`);
  return { user, port: wholeNumber("port", texts.port, 1, 65535), slots, maxSlots };
}

function wholeNumber(key: string, text: string | undefined, min: number, max: number, hint = ""): number | undefined {
  if (text === undefined) return undefined;
  const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
  if (value >= min && value <= max) return value;
  throw new InputError(`${key} must be a whole number from ${min} to ${max}, not "${text}"${value > max ? hint : ""}`);
}
