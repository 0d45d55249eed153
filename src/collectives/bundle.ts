// Several ranks' small parts in one message.
import { Encoded, type Packed, pack, unpack } from "../messaging/values.ts";

/** By rank. A part that is absent is too large, and travels alone. */
export type Bundle = Map<number, Packed>;

export function packBundle(bundle: Bundle): Packed {
  return pack(
    [...bundle].map(([rank, part]) => (part instanceof Encoded ? [rank, part.bytes, part.type] : [rank, part])),
  );
}

export function unpackBundle(packed: Packed): Bundle {
  const entries = unpack(packed) as [number, Packed, number?][];
  return new Map(entries.map(([rank, part, type]) => [rank, type ? new Encoded(type, part as Uint8Array) : part]));
}
