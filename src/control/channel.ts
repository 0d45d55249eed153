// Control messages on a byte stream: four bytes of length, then the message as `node:v8` serialises it.
import { readSync } from "node:fs";
import type { Readable } from "node:stream";
import { inspect } from "node:util";
import { deserialize, serialize } from "node:v8";
import { damaged } from "./errors.ts";

const LENGTH_BYTES = 4;
/** What V8 starts with. No text has this byte, so stray output is noticed before it is taken for a length. */
const FIRST_BYTE = 0xff;

export function encode(message: object): Buffer {
  const body = serialize(message);
  const frame = Buffer.allocUnsafe(LENGTH_BYTES + body.length);
  frame.writeUInt32LE(body.length);
  frame.set(body, LENGTH_BYTES);
  return frame;
}

/** Bytes that are no message, or one that the listener cannot handle, destroy the stream with an error. */
export function onMessages<Message>(stream: Readable, listener: (message: Message) => void): void {
  let chunks: Buffer[] = [];
  let held = 0;
  let wanted = LENGTH_BYTES + 1;

  function takeMessages(all: Buffer): Buffer {
    for (let bytes = all; ; bytes = bytes.subarray(wanted)) {
      wanted = LENGTH_BYTES + 1;
      if (bytes.length < wanted) return bytes;
      if (bytes[LENGTH_BYTES] !== FIRST_BYTE) throw new Error(`it holds ${inspect(bytes.toString("utf8", 0, 60))}`);
      wanted = LENGTH_BYTES + bytes.readUInt32LE();
      if (bytes.length < wanted) return bytes;
      listener(deserialize(bytes.subarray(LENGTH_BYTES, wanted)));
    }
  }

  stream.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    held += chunk.length;
    if (held < wanted || stream.destroyed) return;
    try {
      const rest = takeMessages(chunks.length === 1 ? chunk : Buffer.concat(chunks, held));
      chunks = rest.length > 0 ? [rest] : [];
      held = rest.length;
    } catch (error) {
      stream.destroy(damaged("the control channel", error));
    }
  });
}

function readExactly(descriptor: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  for (let filled = 0; filled < length; ) {
    const count = readSync(descriptor, bytes, filled, length - filled, null);
    if (count === 0) throw new Error("the control channel closed");
    filled += count;
  }
  return bytes;
}

export function readMessageSync<Message>(descriptor: number): Message {
  return deserialize(readExactly(descriptor, readExactly(descriptor, LENGTH_BYTES).readUInt32LE()));
}
