import { isUtf8 } from "node:buffer";
import type { InputError } from "../../control/errors.ts";
import { indicesWhere, takeRows } from "../../parallel/index.ts";
import { type Codes, pickRows, quoted, type TextColumn } from "../../table/index.ts";
import { bytesOf } from "../../table/workspace.ts";
import { powerOfTen } from "../decimal.ts";
import type { Rows, WideCodes } from "../engine.ts";
import { ALL, type Expression, isResident, literal, type Step, slicesOf } from "../expression.ts";
import type { Slice } from "../slice.ts";
import type { SegmentEntry } from "./catalog.ts";
import { concatenate, gapsOnly, type Values } from "./columns.ts";
import { type ColumnPart, isSound, readColumnPart } from "./directory.ts";
import { distinctCells } from "./distinct.ts";
import type { Block } from "./format.ts";
import type { DatasetShare } from "./share.ts";

/** Codes of up to this many bits index a table directly. Wider ones are hashed. */
const TABLE_BITS = 17;
const SAMPLE_ROWS = 32_768;

/** Codes, and a 1 for each that stands for a gap. */
export interface Coded {
  readonly codes: WideCodes;
  readonly gaps: Uint8Array;
}

export interface Distinct extends Coded {
  /** Writes for each row the entry of `map` at the index of its code among these. */
  lookUp(map: Codes, into: Codes): Promise<void>;
}

function lowestFirst(slices: readonly Slice[]): Step[] {
  return slices.map((slice) => ({ slice, flags: 0 })).reverse();
}

/** The bits that tell a column's cells apart, lowest first: its code, and above that its gaps if it has any. */
export function keyBits({ gaps, slices }: ColumnPart): Step[] {
  return lowestFirst(gaps.rootCount > 0 ? [gaps, ...slices] : slices);
}

/** `width` bits of each key, from the bit `shift` up. */
export function fieldOf(keys: Uint32Array, shift: number, width: number): Uint32Array {
  const fields = new Uint32Array(keys.length);
  for (let at = 0, mask = (1 << width) - 1; at < keys.length; at++) fields[at] = (keys[at] >>> shift) & mask;
  return fields;
}

/** The cells that some of `keyBits` stand for. */
export function splitKeys({ slices }: ColumnPart, keys: Uint32Array): Coded {
  return { codes: fieldOf(keys, 0, slices.length), gaps: new Uint8Array(fieldOf(keys, slices.length, 1)) };
}

/** The indices of the counts that are not zero. */
export function occurring(counts: Codes): Uint32Array {
  return indicesWhere(counts.length, (key) => counts[key] > 0);
}

function isDictionary(offsets: Uint32Array, bytes: Uint8Array): boolean {
  for (let at = 1; at < offsets.length; at++) {
    const startsInsideCharacter = (bytes[offsets[at - 1]] & 0xc0) === 0x80;
    if (offsets[at] < offsets[at - 1] || startsInsideCharacter) return false;
  }
  return offsets[1] === 0 && offsets.at(-1) === bytes.length && isUtf8(bytes);
}

/** A rank's rows of one segment. Call `open` before anything else. */
export class Piece {
  private directory: Buffer | undefined;
  private readonly parts: ColumnPart[] = [];
  private dictionaries: TextColumn[] = [];

  constructor(
    readonly share: DatasetShare,
    readonly segment: SegmentEntry,
    readonly rows: Rows,
  ) {}

  get length(): number {
    return this.rows.to - this.rows.from;
  }

  async open(): Promise<void> {
    if (this.directory) return;
    const { directoryLength: length, directoryChecksum: checksum } = this.segment;
    const directory = Buffer.allocUnsafe(length);
    await this.share.file.read(this.segment, { offset: 0, length, checksum }, directory, () => "a directory");
    this.directory = directory;
  }

  column(position: number): ColumnPart {
    if (this.parts[position]) return this.parts[position];
    const { segment } = this;
    const { name, catalog } = this.share.file;
    const read = (block: Block, into: Uint8Array): Promise<void> => this.read(position, block, into);
    const part = readColumnPart(this.directory!, position, segment.rows, name, read);
    if (!part || !isSound(part, catalog.columns[position], segment)) throw this.damage(position, "has no valid record");
    this.parts[position] = part;
    return part;
  }

  /** The labels of a part that has any. Row 0 is a gap, and row c + 1 the label with code c. */
  async dictionary({ position, dictionary, highest }: ColumnPart): Promise<TextColumn> {
    if (this.dictionaries[position]) return this.dictionaries[position];
    const labels = Number(highest) + 1;
    const stored = new Uint8Array(4 + dictionary.length);
    await this.read(position, dictionary, stored.subarray(4));
    const offsets = new Uint32Array(stored.buffer, 0, labels + 2);
    const gaps = new Uint8Array(labels + 1).fill(1, 0, 1);
    const bytes = stored.subarray(offsets.byteLength);
    if (!isDictionary(offsets, bytes)) throw this.damage(position, "has no valid dictionary");
    this.dictionaries[position] = { kind: "text", type: "text", name: "", missing: 1, bytes, offsets, gaps };
    return this.dictionaries[position];
  }

  /** Frees what has been read, here and in the other pieces of the share. */
  forget(): void {
    this.dictionaries = [];
    this.share.forget();
  }

  /** Reads what it takes to evaluate the expression, and all of `others`. */
  async prepare(expression: Expression, others: readonly Step[] = []): Promise<void> {
    const needed = this.share.engine.needsLeaves(expression, this.rows) ? slicesOf(expression) : [];
    await this.share.load([...needed, ...others.map(({ slice }) => slice)]);
  }

  count(expression: Expression): number | Promise<number> {
    const count = (): number => this.share.engine.count(expression, this.rows);
    return isResident(expression) ? count() : this.prepare(expression).then(count);
  }

  /** Calls `use` with each row's code, in arrays that last as long as the call. */
  async withCodes<Result>(part: ColumnPart, use: (coded: Coded) => Result): Promise<Result> {
    const { engine } = this.share;
    await this.share.load([part.gaps, ...part.slices]);
    const decode = (slices: readonly Slice[]): WideCodes => engine.decode(lowestFirst(slices), this.rows);
    return engine.borrow(() => use({ codes: decode(part.slices), gaps: decode([part.gaps]) as Uint8Array }));
  }

  async values(position: number): Promise<Values> {
    const part = this.column(position);
    return this.withCodes(part, await this.translator(part));
  }

  /** A function from codes of a column to its values, in new arrays. */
  async translator(part: ColumnPart): Promise<(coded: Coded) => Values> {
    const { engine, file } = this.share;
    const column = file.catalog.columns[part.position];
    // Such a part may be older than its column's type.
    if (part.gaps.rootCount === this.segment.rows) return ({ gaps }) => gapsOnly(column, gaps.length);
    const empty = concatenate(column, []);
    if (empty.kind === "text") {
      const dictionary = { ...(await this.dictionary(part)), name: column.name, missing: column.missing };
      return ({ codes, gaps }) => {
        const rows = new Uint32Array(codes as Codes);
        const highest = Number(part.highest);
        for (let row = 0; row < rows.length; row++) {
          if (rows[row] > highest) throw this.damage(part.position, "has a code with no label");
          rows[row] = gaps[row] ? 0 : rows[row] + 1;
        }
        return pickRows(dictionary, rows);
      };
    }
    const factor = empty.kind === "wide" ? 10n ** BigInt(column.decimals - part.scale) : 1n;
    return ({ codes, gaps }) =>
      engine.borrow(() => {
        const keys = engine.arena.allocate(BigInt64Array, codes.length);
        const source = [engine.hold(codes), codes.BYTES_PER_ELEMENT, codes.length] as const;
        engine.kernel.codesToKeys(keys.byteOffset, ...source, part.base * factor, part.step * factor);
        if (empty.kind === "wide") return { ...empty, values: keys.slice(), gaps: gaps.slice() };
        const divisor = part.encoding === "float" ? 0 : powerOfTen(part.scale);
        engine.kernel.keysToNumbers(keys.byteOffset, engine.hold(gaps), keys.length, divisor);
        return { ...empty, values: new Float64Array(keys.slice().buffer) };
      });
  }

  /** The cells that occur in a column, each once. */
  async distinct(part: ColumnPart): Promise<Distinct> {
    const { engine } = this.share;
    const bits = keyBits(part);
    if (bits.length > TABLE_BITS) return this.withCodes(part, (coded) => this.hashed(coded));
    await this.prepare(ALL, bits);
    const keysIn = (rows: Rows): Uint32Array => engine.borrow(() => occurring(engine.marks(bits, rows)));
    // The first rows often have every code that there can be.
    const early = keysIn({ from: this.rows.from, to: Math.min(this.rows.to, this.rows.from + SAMPLE_ROWS) });
    const possible = Number(part.highest - part.lowest) + 1 + Math.sign(part.gaps.rootCount);
    const keys = early.length === possible ? early : keysIn(this.rows);
    const lookUp = async (map: Codes, into: Codes): Promise<void> => {
      const byKey = new (map.constructor as Uint8ArrayConstructor)(keys.at(-1)! + 1);
      for (let index = 0; index < keys.length; index++) byKey[keys[index]] = map[index];
      await this.prepare(ALL, bits);
      engine.borrow(() => into.set(engine.recode(engine.decode(bits, this.rows) as Codes, byKey)));
    };
    return { ...splitKeys(part, keys), lookUp };
  }

  /** The rows whose byte is 1, for what no combination of slices expresses. */
  derive(passes: Uint8Array): Expression {
    const { engine } = this.share;
    const whole = new Uint8Array(this.segment.rows);
    whole.set(passes, this.rows.from);
    return engine.borrow(() => {
      const [slice] = engine.slice(whole, 1);
      const leaves = engine.leavesOf(slice).slice();
      slice.address = 0;
      slice.load = (into) => into.set(leaves);
      return literal(slice);
    });
  }

  private hashed({ codes, gaps }: Coded): Distinct {
    const { engine } = this.share;
    const width = codes.BYTES_PER_ELEMENT;
    const offsets = engine.arena.allocate(Uint32Array, codes.length + 1);
    for (let row = 0; row < offsets.length; row++) offsets[row] = row * width;
    const found = distinctCells(engine, { bytes: bytesOf(codes), offsets });
    // Ids count from 1, which leaves 0 for the gap. A gap's code is 0, so that code may occur in gaps alone.
    const ids = found.ids.slice();
    const used = new Uint32Array(found.cells.offsets.length);
    for (let row = 0; row < ids.length; row++) {
      if (gaps[row]) ids[row] = 0;
      used[ids[row]] = 1;
    }
    const all = new (codes.constructor as Uint32ArrayConstructor)(used.length);
    bytesOf(all).set(found.cells.bytes.subarray(0, (used.length - 1) * width), width);
    const kept = occurring(used);
    const lookUp = async (map: Codes, into: Codes): Promise<void> => {
      const byId = new (map.constructor as Uint8ArrayConstructor)(used.length);
      for (let index = 0; index < kept.length; index++) byId[kept[index]] = map[index];
      engine.borrow(() => into.set(engine.recode(ids, byId)));
    };
    return { codes: takeRows(all, kept), gaps: new Uint8Array(kept.length).fill(used[0], 0, 1), lookUp };
  }

  private nameOf(position: number): string {
    return `column ${quoted(this.share.file.catalog.columns[position].name)}`;
  }

  private damage(position: number, flaw: string): InputError {
    return this.share.file.damageIn(this.segment, `${this.nameOf(position)} ${flaw}`);
  }

  private read(position: number, block: Block, into: Uint8Array): Promise<void> {
    return this.share.file.read(this.segment, block, into, () => this.nameOf(position));
  }
}
