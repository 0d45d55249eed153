// Control messages on a byte stream: four bytes of length, then the message as `node:v8` serialises it.
import { readSync } from "node:fs";
import type { Readable } from "node:stream";
import { deserialize, serialize } from "node:v8";

const LENGTH_BYTES = 4;

export function encode(message: object): Buffer {
  const body = serialize(message);
  const frame = Buffer.allocUnsafe(LENGTH_BYTES + body.length);
  frame.writeUInt32LE(body.length);
  frame.set(body, LENGTH_BYTES);
  return frame;
}

/** Bytes that are no message destroy the stream with an error. */
export function onMessages<Message>(stream: Readable, listener: (message: Message) => void): void {
  let chunks: Buffer[] = [];
  let held = 0;
  let wanted = LENGTH_BYTES;
  stream.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    held += chunk.length;
    if (held < wanted) return;
    let bytes = chunks.length === 1 ? chunk : Buffer.concat(chunks, held);
    for (;;) {
      wanted = LENGTH_BYTES + (bytes.length < LENGTH_BYTES ? 0 : bytes.readUInt32LE());
      if (bytes.length < wanted) break;
      let message: Message;
      try {
        message = deserialize(bytes.subarray(LENGTH_BYTES, wanted));
      } catch (error) {
        stream.destroy(error as Error);
        return;
      }
      bytes = bytes.subarray(wanted);
      listener(message);
    }
    chunks = bytes.length > 0 ? [bytes] : [];
    held = bytes.length;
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
