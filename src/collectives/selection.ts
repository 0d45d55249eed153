// Which algorithm a collective uses. Every rank must come to the same choice, so each rule reads only what all ranks
// know, or what the first message tells them.
//
// Terms: n ranks; h hosts; b bytes in one rank's value. A *segment* is a piece of a large value that travels on its
// own, so that a rank can pass one on while the next arrives.
import type { Group } from "./group.ts";

/** Not constant, so that tests can reach the paths for large data with small values. */
export const limits = {
  /** Above this, a value that passes through other ranks is cut into segments. */
  wholeBytes: 48 * 1024,
  segmentBytes: 128 * 1024,
  /** From here on, an allreduce has each rank reduce only its share. */
  ringBytesPerRank: 8 * 1024,
  ringBytesPerRankNearby: 32 * 1024,
  /** Two ranks of one host move no more by exchanging whole vectors, and meet once instead of twice. */
  exchangedBytes: 2048 * 1024,
  /** A ring's share is taken this much at a time within a host, to stay in the cache. */
  ringShareBytes: 256 * 1024,
  /** How many blocks of an allreduce are under way between hosts at once. */
  blocksInFlight: 8,
  /** Parts up to this size ride together along a tree, when there are more than `directRanks`. */
  bundledBytes: 1024,
  directRanks: 8,
};

export const choose = {
  /** Whether a value can pass through a third rank on its way from the root, so that segments can pay. */
  relays: (group: Group): boolean => group.size > (group.spansHosts ? 2 : 3),
  /** Whether all ranks can read the root's value at once, which on one host beats passing it on. */
  fansOut: (group: Group): boolean => group.size <= (group.spansHosts ? 2 : limits.directRanks),
  segments: (bytes: number): boolean => bytes > limits.wholeBytes,
  ring({ size, spansHosts }: Group, bytes: number): boolean {
    if (spansHosts) return bytes >= limits.ringBytesPerRank * size;
    return size === 2 ? bytes > limits.exchangedBytes : bytes >= limits.ringBytesPerRankNearby * size;
  },
  bundles: (group: Group): boolean => group.size > limits.directRanks,
  bundledPart: (bytes: number): boolean => bytes <= limits.bundledBytes,
};
