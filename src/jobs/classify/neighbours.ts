// Closed kNN and PINE. Half the rows take more than half as long to search, so a small table is copied to every rank
// and the cases are shared out. Of a large one, each rank searches its own rows for every case, and the ranks agree on
// the distance of the k-th nearest. Votes are whole numbers, so no order of addition can show in the result.
import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { blockRange } from "../../parallel/index.ts";
import { together } from "../../table/index.ts";
import { type Nearest, RowIndex } from "./row-index.ts";
import { DISTANCES, type Distance, spaceOf } from "./space.ts";
import { type Cases, type Classifier, gatherExamples, type Model, sliceCases, type Training } from "./training.ts";

export const DEFAULT_K = 5;
export const MAX_K = 100_000;
/** Past this the index outgrows the cache, and a part of it on each rank is faster than a copy. */
const DEFAULT_COPIED_CELLS = 2 ** 20;
/** Between a case and its k-th nearest row. The podium has twice as many. */
const RINGS = 8;
/** Weights are whole multiples of one part in this many. */
const WEIGHT_UNITS = 2 ** 24;

/** The weight, from 0 to 1, of a ring whose outer edge lies at `x` times the distance of the k-th row, up to 2. */
export type Podium = (x: number) => number;

export const PODIUMS = {
  gaussian: (x: number): number => Math.exp(-4 * x * x),
  exponential: (x: number): number => Math.exp(-8 * x),
  linear: (x: number): number => Math.max(0, 1 - x / (1 + 1 / RINGS)),
} as const satisfies Record<string, Podium>;

export interface NeighbourOptions {
  readonly k?: number;
  readonly distance?: Distance;
  /** Divide each column's differences by its range. */
  readonly scale?: boolean;
  /** A training table of up to this many cells is copied to every rank, at 20 bytes a cell. */
  readonly copiedCells?: number;
}

export interface PineOptions extends NeighbourOptions {
  readonly podium?: keyof typeof PODIUMS | Podium;
}

interface Search extends Nearest {
  readonly index: RowIndex;
  readonly cases: Cases;
  /** For each case, the measure of the k-th nearest row of all ranks. */
  readonly radii: Float64Array;
}

function ownRadii(measures: Float64Array, k: number): Float64Array {
  return new Float64Array(measures.length / k).map((_, at) => measures[at * k]);
}

async function agreeOnRadii(comm: Communicator, measures: Float64Array, k: number): Promise<Float64Array> {
  const parts = await comm.allgather(measures);
  const pool = new Float64Array(comm.size * k);
  return new Float64Array(measures.length / k).map((_, at) => {
    for (let rank = 0; rank < parts.length; rank++) {
      for (let place = 0; place < k; place++) pool[rank * k + place] = parts[rank][at * k + place];
    }
    return pool.sort()[k - 1];
  });
}

/** `vote` gives this rank's votes for each case, by class and with one spare place. */
async function voting(
  training: Training,
  options: NeighbourOptions,
  vote: (search: Search) => Float64Array,
): Promise<Model> {
  const { k: wanted = DEFAULT_K, distance = DISTANCES[0], scale = false, copiedCells = DEFAULT_COPIED_CELLS } = options;
  if (!Number.isInteger(wanted) || wanted < 1 || wanted > MAX_K)
    throw new InputError(`k must be a whole number from 1 up to ${MAX_K}, not ${wanted}`);
  if (!DISTANCES.includes(distance)) throw new InputError(`the distances are ${DISTANCES.join(", ")}, not ${distance}`);
  const { comm } = training;
  const hasAll = comm.size === 1 || training.rows * training.attributes.length <= copiedCells;
  const own = hasAll ? await gatherExamples(comm, training.own) : training.own;
  const [k, classes] = [Math.min(wanted, training.rows), training.classes.length];
  const index = await together(comm, () => new RowIndex(spaceOf(training, distance, scale), own, k));
  return async (all) => {
    const votes = new Float64Array(all.count * classes);
    const { start, end } = hasAll ? blockRange(comm, all.count) : { start: 0, end: all.count };
    for (let from = start; from < end; from += index.batch) {
      const cases = sliceCases(all, from, Math.min(index.batch, end - from));
      const nearest = index.nearest(cases);
      const radii = hasAll ? ownRadii(nearest.measures, k) : await agreeOnRadii(comm, nearest.measures, k);
      const tallies = vote({ ...nearest, index, cases, radii });
      for (let at = 0; at < cases.count; at++) {
        votes.set(tallies.subarray(at * (classes + 1), at * (classes + 1) + classes), (from + at) * classes);
      }
    }
    return comm.allreduce(votes, "sum", { into: votes });
  };
}

function closedVotes({ measures, labels, ties, radii }: Search): Float64Array {
  const [k, places] = [measures.length / radii.length, ties.length / radii.length];
  for (let at = 0; at < radii.length; at++) {
    if (measures[at * k] > radii[at]) ties.fill(0, at * places, (at + 1) * places);
    for (let near = at * k; near < (at + 1) * k; near++) {
      if (measures[near] <= radii[at]) ties[at * places + labels[near]]++;
    }
  }
  return ties;
}

/** Every row that is as near as the k-th has one vote. */
export function closedKnn(options: NeighbourOptions = {}): Classifier {
  return (training) => voting(training, options, closedVotes);
}

/** Every row votes: those on the podium with their ring's weight, and all with a share of one more unit. */
export function pine({ podium = "gaussian", ...options }: PineOptions = {}): Classifier {
  return async (training) => {
    const weightAt = typeof podium === "string" ? PODIUMS[podium] : podium;
    if (!weightAt) throw new InputError(`the podiums are ${Object.keys(PODIUMS).join(", ")}, not ${podium}`);
    const weights = Array.from({ length: 2 * RINGS + 1 }, (_, ring) =>
      Math.round(WEIGHT_UNITS * weightAt(ring / RINGS)),
    );
    if (!weights.every((weight) => weight >= 0 && weight <= WEIGHT_UNITS))
      throw new InputError("a podium's weights must lie from 0 to 1");
    const model = await voting(training, options, ({ index, cases, radii }) => index.weigh(cases, radii, weights));
    const { classSizes, rows } = training;
    return async (cases) =>
      (await model(cases)).map((votes, at) => (votes + classSizes[at % classSizes.length] / rows) / WEIGHT_UNITS);
  };
}
