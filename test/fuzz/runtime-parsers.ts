// The parsers of the launcher and of the message layer, as jobs for the fuzzer.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { listHosts } from "../../launcher/hosts/hosts.ts";
import { place } from "../../launcher/hosts/placement.ts";
import { onMessages } from "../../src/control/channel.ts";
import { InputError } from "../../src/control/errors.ts";
import { decodeClone } from "../../src/messaging/clone.ts";
import { decodePlain } from "../../src/messaging/plain.ts";
import { guarded } from "./guard.ts";
import { receiveFrames, splitFrames } from "./wire.ts";

export { processId } from "./guard.ts";

/** Damage is refused under one code, whatever it is. */
const refusing = (parse) =>
  guarded(async (_, path) => {
    try {
      return await parse(readFileSync(path));
    } catch (error) {
      throw error.code === "ERR_TUTTI_DAMAGED" ? new InputError(error.message) : error;
    }
  });

export const hostfile = guarded(async (_, path) => {
  const placement = await place(await listHosts({ hostfile: path }), {}, async () => 2);
  return placement.length;
});

export const plainData = refusing((bytes) => {
  const value = decodePlain(bytes);
  if (value instanceof Object && ![Object.prototype, Array.prototype].includes(Object.getPrototypeOf(value))) {
    throw new Error("the data has chosen a prototype");
  }
  return typeof value;
});

export const clonedValue = refusing((bytes) => typeof decodeClone(bytes));

export const controlChannel = refusing(async (bytes) => {
  const step = 1 + (bytes.length % 97);
  const chunks = Array.from({ length: Math.ceil(bytes.length / step) }, (_, n) =>
    bytes.subarray(n * step, (n + 1) * step),
  );
  const stream = Readable.from(chunks);
  const types = [];
  onMessages(stream, ({ type }) => types.push(type));
  await once(stream, "end");
  return types.length;
});

export const frames = refusing(async (bytes) => (await receiveFrames(splitFrames(bytes))).length);
