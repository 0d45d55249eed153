/** One of `size` equal shares. A Communicator is one. */
export interface Share {
  readonly rank: number;
  readonly size: number;
}

/** The indices from `start` up to, but not including, `end`. */
export interface Block {
  start: number;
  end: number;
}

/** This rank's consecutive share of `total` items. The first `total % size` ranks get one item more than the rest. */
export function blockRange({ rank, size }: Share, total: number): Block {
  const startOf = (block: number): number => block * Math.floor(total / size) + Math.min(block, total % size);
  return { start: startOf(rank), end: startOf(rank + 1) };
}

/** The rank whose `blockRange` holds `index`. */
export function blockOwner({ size }: Pick<Share, "size">, total: number, index: number): number {
  const short = Math.floor(total / size);
  const longBlocks = total % size;
  return index < longBlocks * (short + 1) ? Math.floor(index / (short + 1)) : Math.floor((index - longBlocks) / short);
}
