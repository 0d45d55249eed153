import { InputError } from "../../src/control/errors.ts";
import {
  type ClassifyReport,
  classifyTable,
  closedKnn,
  DEFAULT_BITS,
  DEFAULT_K,
  DISTANCES,
  MAX_BITS,
  MAX_FOLDS,
  MAX_K,
  PODIUMS,
  pBayes,
  pine,
} from "../../src/jobs/classify/index.ts";
import { counted, describeRead, openTable, quoted, type Table } from "../../src/table/index.ts";
import { type Options, type OptionValues, spelling } from "../options.ts";
import { oneLine, textTable } from "../text-table.ts";
import { defineJob, fileArgument, inputOptions, outputOptions } from "./job.ts";

const PRINTED_CLASSES = 30;
const PRINTED_NAMES = 8;

const METHODS = {
  knn: { name: "Closed kNN", make: closedKnn, takes: ["k", "distance", "scale"] },
  pine: { name: "PINE", make: pine, takes: ["k", "distance", "scale", "podium"] },
  bayes: { name: "P-Bayes", make: pBayes, takes: ["bits"] },
};

const tuningOptions = {
  k: { type: "integer", min: 1, max: MAX_K, description: `how many neighbours (default: ${DEFAULT_K})` },
  distance: { type: "choice", choices: DISTANCES, description: `between rows (default: ${DISTANCES[0]})` },
  scale: { type: "flag", description: "divide each column's differences by its range" },
  podium: {
    type: "choice",
    choices: Object.keys(PODIUMS) as (keyof typeof PODIUMS)[],
    description: "for pine: how weight falls with distance (default: gaussian)",
  },
  bits: {
    type: "integer",
    min: 1,
    max: MAX_BITS,
    description: `for bayes: the precision of numbers (default: ${DEFAULT_BITS})`,
  },
} as const satisfies Options;

const options = {
  dataset: { ...fileArgument, description: "the rows to learn from: a captured dataset or a table" },
  file: { type: "input", positional: true, description: "the rows to classify, with or without the label" },
  label: { type: "column", required: true, description: "the column to predict" },
  method: { type: "choice", choices: ["knn", "pine", "bayes"], default: "knn", description: "the classifier" },
  ...tuningOptions,
  folds: { type: "integer", min: 2, max: MAX_FOLDS, description: "cross-validate on DATASET, in place of FILE" },
  attributes: { type: "columns", description: "the columns to predict from (default: all others)" },
  ignore: { type: "columns", description: "columns to leave out" },
  categories: { type: "columns", description: "columns of numbers that only name things" },
  id: { type: "column", description: "name the rows in --output by this column, and do not predict from it" },
  ...inputOptions,
  ...outputOptions,
} as const satisfies Options;

type Values = OptionValues<typeof options>;

function refuseStrayOptions(values: Values): void {
  for (const [key, option] of Object.entries(tuningOptions)) {
    if (values[key as keyof typeof tuningOptions] === undefined || METHODS[values.method].takes.includes(key)) continue;
    throw new InputError(`${spelling(key, option)} does not go with --method ${values.method}`);
  }
  if (values.dataset === "-" && values.file === "-") throw new InputError("only one input can be standard input");
}

function percent(part: number, whole: number): string {
  return whole === 0 ? "" : `${((100 * part) / whole).toFixed(2)}%`;
}

function describeMethod({ label, numbers, categories, training, folds }: ClassifyReport, values: Values): string {
  const { method, k = DEFAULT_K, distance = DISTANCES[0], scale, bits = DEFAULT_BITS } = values;
  const settings = method === "bayes" ? counted(bits, "bit") : `k = ${k}, ${distance}${scale ? ", scaled" : ""}`;
  const names = [...categories.slice(0, PRINTED_NAMES), ...(categories.length > PRINTED_NAMES ? ["..."] : [])];
  const kinds = [
    ...(numbers.length > 0 ? [`${counted(numbers.length, "column")} of numbers`] : []),
    ...(categories.length > 0
      ? [`${counted(categories.length, "column")} of categories (${oneLine(names.join(", "))})`]
      : []),
  ];
  return [
    `${METHODS[method].name} (${settings}) predicts column ${quoted(label)} from ${kinds.join(" and ")}.`,
    `It learnt from ${counted(training.rows, "row")}${folds ? `, in ${folds} folds` : ""}.` +
      (training.unlabelled > 0 ? ` Left out: ${counted(training.unlabelled, "row")} with no label.` : ""),
  ].join("\n");
}

function describeClasses({ classes, confusion }: ClassifyReport): string {
  const printed = classes.slice(0, PRINTED_CLASSES);
  const more = classes.length > printed.length ? `\n--json has all ${classes.length} classes.` : "";
  if (!confusion) {
    const rows = printed.map(({ label, predicted }) => [label, String(predicted)]);
    return textTable(["predicted", "rows"], rows) + more;
  }
  // A part of the matrix would mislead.
  const columns = more ? [] : classes.filter(({ predicted }) => predicted > 0).map(({ label }) => label);
  const rows = printed
    .filter(({ actual }) => actual! > 0)
    .map(({ label, actual, correct }) => {
      const cells = new Map(Object.entries(confusion[label]));
      return [
        label,
        ...columns.map((given) => String(cells.get(given) ?? ".")),
        String(actual),
        percent(correct!, actual!),
      ];
    });
  return textTable([more ? "actual" : "actual \\ predicted", ...columns, "rows", "right"], rows) + more;
}

function describeScore({ rows, labelled, correct }: ClassifyReport): string {
  if (labelled === undefined) return `Classified ${counted(rows, "row")}.`;
  const right = `${counted(correct!, "row")} right (${percent(correct!, labelled)})`;
  return `Classified ${counted(rows, "row")}${labelled < rows ? `, ${labelled} with a known label` : ""}: ${right}.`;
}

export default defineJob({
  description: "Predict a column by closed kNN, PINE or P-Bayes",
  examples: [
    "tutti classify known.csv new.csv --label species --output predictions.csv",
    "tutti classify loans.ptree --label repaid --ignore name --scale --folds 10",
    "tutti classify known.csv new.csv --label species --method bayes --bits 4",
  ],
  options,
  // The work grows with the product of the two tables.
  soloBytes: 2 ** 20,
  async run(comm, values, context): Promise<ClassifyReport> {
    refuseStrayOptions(values);
    const training = await openTable(comm, values.dataset, context.table);
    let cases: Table | undefined;
    try {
      if (values.file !== undefined) cases = await openTable(comm, values.file, context.table);
      return await classifyTable(comm, training, {
        ...values,
        ...context.table,
        cases,
        classifier: METHODS[values.method].make(values),
        onProgress: (fraction) => context.progress("classifying", fraction),
      });
    } finally {
      await cases?.close();
      await training.close();
    }
  },
  describe: (report, values): string =>
    [
      [describeRead(report.training.read), ...(report.read ? [describeRead(report.read)] : []), ...report.notes].join(
        "\n",
      ),
      `${describeMethod(report, values)}\n${describeScore(report)}`,
      ...(report.rows > 0 ? [describeClasses(report)] : []),
      ...(values.output !== undefined ? [`Wrote ${values.output}.`] : []),
      ...(values.output === undefined && !report.confusion ? ["--output FILE writes each row's prediction."] : []),
    ].join("\n\n"),
});
