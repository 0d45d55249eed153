import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { consecutive, withDuplicate } from "../../parallel/index.ts";
import {
  type CategoryColumn,
  type Column,
  codesFor,
  pickRows,
  type ReadSummary,
  type Table,
  type WriteOptions,
  writeTable,
} from "../../table/index.ts";
import { closedKnn } from "./neighbours.ts";
import { crossValidate, type OnProgress, type Predictions, train } from "./predict.ts";
import { type ColumnOptions, notesOnNewValues, type Rows, readCases, readTraining } from "./read.ts";
import { type Score, scoreOf } from "./score.ts";
import type { Classifier } from "./training.ts";

export interface TableOptions extends ColumnOptions, WriteOptions {
  /** Defaults to `closedKnn()`. */
  readonly classifier?: Classifier;
  /** The table to classify. Give this or `folds`. */
  readonly cases?: Table;
  /** Cross-validate on the training table. */
  readonly folds?: number;
  /** Where to write the predictions. */
  readonly output?: string;
  readonly onProgress?: OnProgress;
}

export interface ClassifyReport extends Score {
  label: string;
  /** The names of the attributes of each kind. */
  numbers: string[];
  categories: string[];
  /** `rows` have a label, and the others were left out. */
  training: { rows: number; unlabelled: number; read: ReadSummary };
  folds?: number;
  /** Of the table that was classified. */
  read?: ReadSummary;
  /** On values that only that table has. */
  notes: string[];
}

/** The rows that were classified. */
interface Outcome extends Predictions {
  /** Data rows, from 1. */
  readonly rows: Float64Array;
  readonly id: Column | undefined;
  readonly actual: CategoryColumn | undefined;
}

function outcomeOf({ shard, id, label }: Rows, rows: Uint32Array, predictions: Predictions): Outcome {
  return {
    ...predictions,
    rows: new Float64Array(rows).map((row) => shard.firstRow + row + 1),
    id: id && pickRows(id, rows),
    actual: label && pickRows(label, rows),
  };
}

function write(comm: Communicator, label: CategoryColumn, outcome: Outcome, options: TableOptions): Promise<number> {
  const { rows, id, actual, labels, confidence } = outcome;
  const codes = new (codesFor(label.labels.length - 1))(labels.length).map((_, row) => labels[row] + 1);
  const columns = [
    ["row", rows] as const,
    ...(id ? [[id.name, id] as const] : []),
    ["predicted", { ...label, missing: 0, codes }] as const,
    ["confidence", confidence.map((share) => Math.round(share * 1e6) / 1e6)] as const,
    ...(actual ? [["actual", actual] as const] : []),
  ];
  const [names, vectors] = [columns.map(([name]) => name), columns.map(([, vector]) => vector)];
  return writeTable(comm, options.output!, names, [vectors], options);
}

/** Collective. All that `tutti classify` does, on open tables. Every rank gets the whole report. */
export function classifyTable(comm: Communicator, table: Table, options: TableOptions): Promise<ClassifyReport> {
  return withDuplicate(comm, async (comm) => {
    const { classifier = closedKnn(), folds, onProgress } = options;
    if ((options.cases === undefined) === (folds === undefined))
      throw new InputError("give either a FILE to classify, or --folds N to cross-validate on the training rows");
    const training = await readTraining(table, options, folds !== undefined);
    const { examples, label, shard } = training;
    const cases = options.cases && (await readCases(table, training, options.cases, options.id));
    const predictions = cases
      ? await (await train(comm, examples, classifier))(cases, onProgress)
      : await crossValidate(comm, examples, classifier, folds!, onProgress);
    const outcome = outcomeOf(cases ?? training, cases ? consecutive(0, cases.count) : training.labelled, predictions);
    if (options.output !== undefined) await write(comm, label, outcome, options);
    return {
      ...(await scoreOf(comm, examples.classes, outcome.labels, outcome.actual)),
      label: label.name,
      numbers: examples.attributes.filter(({ categories }) => !categories).map(({ name }) => name),
      categories: examples.attributes.filter(({ categories }) => categories).map(({ name }) => name),
      training: { rows: shard.totalRows - label.missing, unlabelled: label.missing, read: shard.summary },
      notes: cases ? notesOnNewValues(training, cases) : [],
      ...(cases ? { read: cases.shard.summary } : { folds }),
    };
  });
}
