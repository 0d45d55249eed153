import type { Communicator } from "../../comm/index.ts";
import { withDuplicate } from "../../parallel/index.ts";
import type { CategoryColumn, Codes } from "../columns.ts";
import type { Spans } from "../spans.ts";
import { type CodesType, codesFor } from "../vectors.ts";
import { bytesOf, Region } from "../workspace.ts";
import { Builder, Growing } from "./builder.ts";
import { agreeOnLabels } from "./labels.ts";

const FIRST_BITS = 6;
/** Up to here a table is kept an eighth full, so that a look-up seldom takes a second, mispredicted, step. */
const SPARSE_BITS = 11;
const CODES_AT_ONCE = 32_768;

/** What the kernel's hash table of 2^bits slots takes. */
export function slotBytes(bits: number): number {
  return 16 * 2 ** bits + 256;
}

/** Codes cells by first appearance on this rank, and at the end translates them into the codes that all ranks share. */
export class CategoryBuilder extends Builder {
  private type = codesFor(0);
  private codes = new Growing(this.site, this.type);
  private count = 0;
  private bits = FIRST_BITS;
  private slots = this.site.space.reserve(slotBytes(FIRST_BITS));
  private readonly offsets = new Region(this.site.space);
  private readonly pool = new Region(this.site.space);

  override addSpans({ ends, stride, trim, rows }: Spans): void {
    const { space } = this.site;
    const out = space.staging.fit(4 * rows);
    for (let row = 0; row < rows; ) {
      const size = this.type.BYTES_PER_ELEMENT;
      const room = 2 ** (this.bits - (this.bits <= SPARSE_BITS ? 3 : 1));
      const most = Math.min(room, 256 ** size - 1);
      const offsets = this.offsets.fit(4 * (room + 1), this.count > 0 ? 4 * (this.count + 1) : 0);
      const { slots, bits, count, pool } = this;
      pool.fit(256);
      const stop = space.kernel.encode(
        ends,
        stride,
        trim,
        row,
        rows,
        out,
        size,
        slots,
        bits,
        offsets,
        pool.address,
        pool.size,
        count,
        most,
      );
      this.count = space.kernel.encodedCount();
      this.codes.append(this.staged(this.type, out + row * size, stop - row));
      row = stop;
      if (row === rows) break;
      if (this.count === room) this.enlargeTable();
      else if (this.count === most) this.widenCodes();
      else pool.fit(pool.size + 1, pool.size);
    }
  }

  /** Collective. `missing` counts this shard's gaps only. */
  finish(comm: Communicator): Promise<CategoryColumn> {
    return withDuplicate(comm, async (comm) => {
      const { map, ...dictionary } = await agreeOnLabels(comm, this, this.site, this.spellings());
      const { name, declared } = this.info;
      return { kind: "category", name, ...dictionary, ...(declared && { declared }), ...this.translate(map) };
    });
  }

  private staged(type: CodesType, address: number, length: number): Codes {
    return new type(this.site.space.bytes.buffer as ArrayBuffer, address, length);
  }

  private enlargeTable(): void {
    const { space } = this.site;
    const bits = this.bits + 1;
    const slots = space.reserve(slotBytes(bits));
    space.kernel.rehash(this.slots, this.bits, slots, bits);
    [this.slots, this.bits] = [slots, bits];
  }

  private widenCodes(): void {
    const narrow = this.codes.filled();
    this.type = codesFor(this.count + 1);
    this.codes = new Growing(this.site, this.type);
    this.codes.append(narrow);
  }

  /** This rank's distinct cells, in the order of their codes. */
  private spellings(): Spans {
    const { space } = this.site;
    const { count, pool } = this;
    const ends = space.reserve(4 * (count + 1));
    const offsets = this.offsets.address / 4;
    // No separators lie between them, so each ends a byte after the next one's would-be separator.
    for (let index = 0; index <= count; index++)
      space.words[ends / 4 + index] = pool.address + space.words[offsets + index] - 1;
    return { kind: "spans", ends, stride: 4, trim: -1, rows: count, bytes: pool.size };
  }

  private translate(map: Codes): { codes: Codes; missing: number } {
    const { space } = this.site;
    const local = this.codes.filled();
    const type = map.constructor as CodesType;
    const codes = type === this.type ? local : new type(local.length);
    const mapAddress = space.hold(map);
    const from = space.staging.fit(8 * CODES_AT_ONCE + 64);
    const out = from + 4 * CODES_AT_ONCE + 64;
    let missing = 0;
    for (let row = 0; row < local.length; row += CODES_AT_ONCE) {
      const piece = local.subarray(row, row + CODES_AT_ONCE);
      space.bytes.set(bytesOf(piece), from);
      const sizes = [local.BYTES_PER_ELEMENT, map.BYTES_PER_ELEMENT];
      missing += space.kernel.recode(from, sizes[0], out, sizes[1], piece.length, mapAddress, map.length);
      codes.set(this.staged(type, out, piece.length), row);
    }
    return { codes, missing };
  }
}
