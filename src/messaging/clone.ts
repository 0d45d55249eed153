// Bytes for any value that `structuredClone` takes, through V8's serialiser.
import { createRequire } from "node:module";
import type * as V8 from "node:v8";
import { damaged, TuttiError } from "../control/errors.ts";

interface Cloning {
  serialize(value: unknown): Buffer;
  Deserializer: typeof V8.Deserializer;
}

let cloning: Cloning | undefined;

// Loading node:v8 takes milliseconds, and many programs never need it.
function loadCloning(): Cloning {
  const v8: typeof V8 = createRequire(import.meta.url)("node:v8");
  const { _readHostObject: readView } = v8.DefaultDeserializer.prototype as unknown as { _readHostObject(): DataView };

  /** Node would return views of the message itself, which several results may be decoded from. */
  class CopyingDeserializer extends v8.DefaultDeserializer {
    _readHostObject(): ArrayBufferView {
      const view = readView.call(this);
      const copy = view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength);
      return view instanceof Buffer ? Buffer.from(copy) : new (view.constructor as DataViewConstructor)(copy);
    }
  }
  return { serialize: v8.serialize, Deserializer: CopyingDeserializer };
}

export function encodeClone(value: unknown): Buffer {
  cloning ??= loadCloning();
  try {
    return cloning.serialize(value);
  } catch (cause) {
    throw new TuttiError("ERR_TUTTI_VALUE", `this value cannot be sent: ${(cause as Error).message}`, { cause });
  }
}

export function decodeClone(bytes: Uint8Array): unknown {
  cloning ??= loadCloning();
  const deserializer = new cloning.Deserializer(bytes);
  try {
    deserializer.readHeader();
    return deserializer.readValue();
  } catch (cause) {
    throw damaged("a received value", cause);
  }
}
