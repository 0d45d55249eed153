import type { Communicator } from "../../comm/index.ts";
import { InputError, TuttiError } from "../../control/errors.ts";
import { indicesWhere, sum, withDuplicate } from "../../parallel/index.ts";
import { pacer } from "../../table/agree.ts";
import { counted } from "../../table/index.ts";
import {
  type Cases,
  type Classifier,
  classSizesOf,
  type Examples,
  sliceCases,
  Training,
  takeExamples,
} from "./training.ts";

export const MAX_FOLDS = 1000;
const BATCH_CASES = 4096;
const BATCH_CELLS = 2 ** 20;

/** For each of this rank's cases. */
export interface Predictions {
  /** A position in the classes. */
  readonly labels: Uint16Array;
  /** That class's share of all the scores. */
  readonly confidence: Float64Array;
}

/** Told how much is done, from 0 to 1. */
export type OnProgress = (fraction: number) => void;

/** Collective. Predicts each rank's own cases, of which it may have any number. */
export type Predictor = (cases: Cases, onProgress?: OnProgress) => Promise<Predictions>;

function blank(count: number): Predictions {
  return { labels: new Uint16Array(count), confidence: new Float64Array(count) };
}

function choose(predictions: Predictions, from: number, scores: Float64Array, classes: number): void {
  for (let start = 0, at = from; start < scores.length; start += classes, at++) {
    let best = start;
    let total = 0;
    for (let place = start; place < start + classes; place++) {
      if (!(scores[place] >= 0))
        throw new TuttiError("ERR_TUTTI_ARGUMENT", `a model's scores must be 0 or more, not ${scores[place]}`);
      if (scores[place] > scores[best]) best = place;
      total += scores[place];
    }
    predictions.labels[at] = best - start;
    predictions.confidence[at] = scores[best] / total || 0;
  }
}

/** Collective. The predictor goes on using `comm`, so give it a duplicate if other work shares that at the same time. */
export async function train(comm: Communicator, examples: Examples, classifier: Classifier): Promise<Predictor> {
  const model = await classifier(await Training.of(comm, examples));
  const classes = examples.classes.length;
  const batch = Math.min(BATCH_CASES, Math.ceil(BATCH_CELLS / Math.max(classes, examples.attributes.length)));
  return async (own, onProgress) => {
    const predictions = blank(own.count);
    const counts = await comm.allgather(own.count);
    const total = sum(counts);
    const pace = pacer();
    let done = 0;
    for (const [root, count] of counts.entries()) {
      for (let from = 0; from < count; from += batch) {
        // Copies, as a view would take its whole buffer along.
        const part = comm.rank === root ? sliceCases(own, from, batch) : undefined;
        const sent = part && { ...part, columns: part.columns.map((column) => column.slice()) };
        const cases = await comm.broadcast<Cases>(sent, { root });
        const scores = await model(cases);
        if (scores.length !== cases.count * classes) {
          const needed = `${counted(cases.count, "case")} in ${classes} classes`;
          throw new TuttiError("ERR_TUTTI_ARGUMENT", `a model gave ${counted(scores.length, "score")} for ${needed}`);
        }
        if (comm.rank === root) choose(predictions, from, scores, classes);
        done += cases.count;
        onProgress?.(done / total);
        await pace();
      }
    }
    return predictions;
  };
}

/** Rows are dealt out like cards, class after class, so that each fold has its share of each class. */
async function dealFolds(comm: Communicator, examples: Examples, folds: number): Promise<Uint16Array> {
  const own = classSizesOf(examples);
  const sizes = await comm.allreduce(own, "sum");
  const next = (await comm.exscan(own, "sum")) ?? new Float64Array(own.length);
  let rows = 0;
  for (const [label, size] of sizes.entries()) {
    next[label] += rows;
    rows += size;
  }
  if (rows < folds) throw new InputError(`${counted(rows, "labelled row")} cannot be dealt into ${folds} folds`);
  return examples.labels.map((label) => next[label]++ % folds);
}

/** Collective. Predicts each example from the folds that it is not in. */
export function crossValidate(
  comm: Communicator,
  examples: Examples,
  classifier: Classifier,
  folds: number,
  onProgress?: OnProgress,
): Promise<Predictions> {
  return withDuplicate(comm, async (comm) => {
    if (!Number.isInteger(folds) || folds < 2 || folds > MAX_FOLDS)
      throw new InputError(`folds must be a whole number from 2 up to ${MAX_FOLDS}, not ${folds}`);
    const foldOf = await dealFolds(comm, examples, folds);
    const predictions = blank(examples.count);
    for (let fold = 0; fold < folds; fold++) {
      const held = indicesWhere(examples.count, (row) => foldOf[row] === fold);
      const others = indicesWhere(examples.count, (row) => foldOf[row] !== fold);
      const predict = await train(comm, takeExamples(examples, others), classifier);
      const { labels, confidence } = await predict(takeExamples(examples, held), (part) =>
        onProgress?.((fold + part) / folds),
      );
      for (let at = 0; at < held.length; at++) {
        predictions.labels[held[at]] = labels[at];
        predictions.confidence[held[at]] = confidence[at];
      }
    }
    return predictions;
  });
}
