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
  /** Two ranks of one host move no more by exchanging whole vectors, and meet once instead of twice. */
  exchangedBytes: 2048 * 1024,
  /** A ring's share is taken this much at a time within a host, to stay in the cache. */
  ringShareBytes: 128 * 1024,
  /** How many blocks of an allreduce are under way between hosts at once. */
  blocksInFlight: 8,
  /** Parts up to this size ride together along a tree, when there are more than `directRanks`. */
  bundledBytes: 1024,
  directRanks: 8,
};

export const choose = {
  /** Whether a value can pass through a third rank on its way from the root, so that segments can pay. */
  relays: (group: Group): boolean => group.size > (group.spansHosts ? 2 : 3),
  segments: (bytes: number): boolean => bytes > limits.wholeBytes,
  ring: (group: Group, bytes: number): boolean =>
    group.size === 2 && !group.spansHosts
      ? bytes > limits.exchangedBytes
      : bytes >= limits.ringBytesPerRank * group.size,
  bundles: (group: Group): boolean => group.size > limits.directRanks,
  bundledPart: (bytes: number): boolean => bytes <= limits.bundledBytes,
};
