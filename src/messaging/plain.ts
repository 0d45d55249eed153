// A compact encoding for small plain data: primitives, arrays and object literals. V8's serialiser and JSON both cost
// microseconds a message, several times what the message itself does. Anything else is left to `clone.ts`.
import { damaged } from "../control/errors.ts";

enum Mark {
  Undefined,
  Null,
  False,
  True,
  Byte,
  Float,
  BigInt,
  ShortLatin,
  Utf16,
  Array,
  Object,
  End,
}

enum Limit {
  Bytes = 4096,
  Containers = 32,
  Items = 255,
  ShortString = 48,
}

const SLAB_BYTES = 16 * Limit.Bytes;
const REMEMBERED_STRINGS = 1024;

const cell = new ArrayBuffer(8);
const cellBytes = new Uint8Array(cell);
const cellFloat = new Float64Array(cell);
const cellBigInt = new BigInt64Array(cell);

/** Writes each message after the last, into a slab that is replaced when it fills. */
class Writer {
  private buffer = new ArrayBuffer(0);
  private bytes = Buffer.from(this.buffer);
  private position = 0;
  private end = 0;
  private seen: object[] = [];
  private writing = false;

  encode(value: unknown): Uint8Array | undefined {
    // A getter in the value could send a message of its own.
    if (this.writing) return undefined;
    if (this.position + 2 * Limit.Bytes > this.bytes.length) {
      this.buffer = new ArrayBuffer(SLAB_BYTES);
      this.bytes = Buffer.from(this.buffer);
      this.position = 0;
    }
    const start = this.position;
    this.end = start + Limit.Bytes;
    this.seen = [];
    this.writing = true;
    try {
      if (this.write(value)) return new Uint8Array(this.buffer, start, this.position - start);
      this.position = start;
      return undefined;
    } finally {
      this.writing = false;
    }
  }

  private write(value: unknown): boolean {
    if (this.position > this.end) return false;
    switch (typeof value) {
      case "number":
        if ((value & 0xff) === value && !Object.is(value, -0)) return this.put(Mark.Byte) && this.put(value);
        cellFloat[0] = value;
        return this.putCell(Mark.Float);
      case "string":
        return this.writeString(value);
      case "boolean":
        return this.put(value ? Mark.True : Mark.False);
      case "undefined":
        return this.put(Mark.Undefined);
      case "bigint":
        cellBigInt[0] = value;
        return cellBigInt[0] === value && this.putCell(Mark.BigInt);
      case "object":
        return value === null ? this.put(Mark.Null) : this.writeContainer(value);
      default:
        return false;
    }
  }

  private writeContainer(container: object): boolean {
    // Two references to one object have to stay that.
    if (this.seen.includes(container) || this.seen.push(container) > Limit.Containers) return false;
    if (Array.isArray(container)) return this.writeArray(container);
    if (Object.getPrototypeOf(container) !== Object.prototype) return false;
    this.put(Mark.Object);
    for (const key in container) {
      if (key === "__proto__" || !this.write(key) || !this.write(container[key as keyof object])) return false;
    }
    return this.put(Mark.End);
  }

  private writeArray(array: unknown[]): boolean {
    // Holes and named properties make the two counts differ.
    if (array.length > Limit.Items || Object.keys(array).length !== array.length) return false;
    this.put(Mark.Array);
    this.put(array.length);
    for (let index = 0; index < array.length; index++) if (!(index in array && this.write(array[index]))) return false;
    return true;
  }

  private writeString(text: string): boolean {
    const { bytes, position } = this;
    if (text.length <= Limit.ShortString) {
      let allBits = 0;
      for (let index = 0; index < text.length; index++) {
        const code = text.charCodeAt(index);
        bytes[position + 2 + index] = code;
        allBits |= code;
      }
      if (allBits <= 0xff) {
        bytes[position] = Mark.ShortLatin;
        bytes[position + 1] = text.length;
        this.position += 2 + text.length;
        return true;
      }
    }
    if (position + 2 * text.length > this.end) return false;
    bytes[position] = Mark.Utf16;
    bytes.writeUInt16LE(text.length, position + 1);
    this.position += 3 + bytes.write(text, position + 3, "utf16le");
    return true;
  }

  private put(byte: number): true {
    this.bytes[this.position++] = byte;
    return true;
  }

  private putCell(mark: Mark): true {
    const { bytes, position } = this;
    bytes[position] = mark;
    for (let index = 0; index < 8; index++) bytes[position + 1 + index] = cellBytes[index];
    this.position = position + 9;
    return true;
  }
}

function refuse(): never {
  throw damaged("a received value");
}

class Reader {
  private bytes: Uint8Array = cellBytes;
  private position = 0;
  private containers = 0;
  /** Keys recur, and a string that has been a key before is quick to use as one again. */
  private readonly strings: string[] = new Array(REMEMBERED_STRINGS).fill("");

  decode(bytes: Uint8Array): unknown {
    this.bytes = bytes;
    this.position = 0;
    this.containers = 0;
    const value = this.read();
    return this.position === bytes.length ? value : refuse();
  }

  private read(): unknown {
    const mark = this.bytes[this.position++];
    switch (mark) {
      case Mark.ShortLatin:
        return this.readShortLatin();
      case Mark.Byte:
        return this.bytes[this.position++];
      case Mark.Float:
      case Mark.BigInt:
        for (let index = 0; index < 8; index++) cellBytes[index] = this.bytes[this.position + index];
        this.position += 8;
        return mark === Mark.Float ? cellFloat[0] : cellBigInt[0];
      case Mark.Object:
        return this.readObject();
      case Mark.Array:
        return this.readArray();
      case Mark.Utf16: {
        const length = this.bytes[this.position] | (this.bytes[this.position + 1] << 8);
        this.position += 2;
        return this.readText(2 * length, "utf16le");
      }
      case Mark.Undefined:
        return undefined;
      case Mark.Null:
        return null;
      case Mark.False:
      case Mark.True:
        return mark === Mark.True;
      default:
        return refuse();
    }
  }

  private readObject(): object {
    if (++this.containers > Limit.Containers) refuse();
    const object: Record<string, unknown> = {};
    while (this.bytes[this.position] !== Mark.End) {
      const key = this.read();
      if (typeof key !== "string" || key === "__proto__") refuse();
      object[key] = this.read();
    }
    this.position++;
    return object;
  }

  private readArray(): unknown[] {
    if (++this.containers > Limit.Containers) refuse();
    const array: unknown[] = [];
    for (let left = this.bytes[this.position++]; left > 0; left--) array.push(this.read());
    return array;
  }

  private readShortLatin(): string {
    const { bytes } = this;
    const length = bytes[this.position++];
    const start = this.position;
    let hash = length;
    for (let index = 0; index < length; index++) hash = (hash * 31 + bytes[start + index]) & 0xffffff;
    const slot = hash & (this.strings.length - 1);
    const known = this.strings[slot];
    let same = known.length === length;
    for (let index = 0; same && index < length; index++) same = known.charCodeAt(index) === bytes[start + index];
    if (same) this.position += length;
    else this.strings[slot] = this.readText(length, "latin1");
    return this.strings[slot];
  }

  private readText(byteLength: number, encoding: BufferEncoding): string {
    const { buffer, byteOffset } = this.bytes;
    this.position += byteLength;
    if (!(this.position <= this.bytes.length)) refuse();
    return Buffer.from(buffer, byteOffset + this.position - byteLength, byteLength).toString(encoding);
  }
}

const writer = new Writer();
const reader = new Reader();

/** Nothing if the value is not small plain data. */
export const encodePlain = (value: unknown): Uint8Array | undefined => writer.encode(value);
export const decodePlain = (bytes: Uint8Array): unknown => reader.decode(bytes);
