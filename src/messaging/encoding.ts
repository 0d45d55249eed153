// Bytes for the values that are not typed arrays. V8's serialiser takes everything that `structuredClone` does, but
// costs microseconds a call, so small plain data goes as JSON where that provably loses nothing.
import { createRequire } from "node:module";
import type * as V8 from "node:v8";
import { TuttiError } from "../control/errors.ts";

const MOST_JSON_CONTAINERS = 32;
const MOST_JSON_ITEMS = 64;
const LONGEST_JSON_STRING = 1024;

function isExactPart(value: unknown, seen: object[]): boolean {
  switch (typeof value) {
    case "boolean":
      return true;
    case "string":
      return value.length <= LONGEST_JSON_STRING;
    case "number":
      return Number.isFinite(value) && !Object.is(value, -0);
    case "object":
      return value === null || isExactContainer(value, seen);
    default:
      return false;
  }
}

function isExactContainer(container: object, seen: object[]): boolean {
  // JSON would turn two references to one object into two objects.
  if (seen.includes(container) || seen.push(container) > MOST_JSON_CONTAINERS) return false;
  const prototype = Object.getPrototypeOf(container);
  if (prototype === Array.prototype) {
    const array = container as unknown[];
    if (array.length > MOST_JSON_ITEMS) return false;
    for (let index = 0; index < array.length; index++) if (!isExactPart(array[index], seen)) return false;
    return Object.values(array).length === array.length;
  }
  if (prototype !== Object.prototype) return false;
  let items = 0;
  for (const key in container) {
    if (++items > MOST_JSON_ITEMS || !isExactPart((container as Record<string, unknown>)[key], seen)) return false;
  }
  return true;
}

export function isExactInJson(value: unknown): boolean {
  return isExactPart(value, []);
}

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

export function decodeClone(bytes: Buffer): unknown {
  cloning ??= loadCloning();
  const deserializer = new cloning.Deserializer(bytes);
  deserializer.readHeader();
  return deserializer.readValue();
}
