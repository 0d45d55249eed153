import type { Communicator } from "../../comm/index.ts";
import type { Codes } from "../../table/index.ts";

export interface ClassReport {
  label: string;
  /** The rows that were given this label. */
  predicted: number;
  /** Where labels are known: the rows that have it, and those of them that were also given it. */
  actual?: number;
  correct?: number;
}

export interface Score {
  /** The rows that were classified. */
  rows: number;
  classes: ClassReport[];
  /** Those whose label is known. This and the rest are absent if none is. */
  labelled?: number;
  correct?: number;
  accuracy?: number;
  /** `confusion[actual][predicted]`, for the pairs that occur. */
  confusion?: Record<string, Record<string, number>>;
}

/** Code 0 is a row whose label is not known. */
export interface Truth {
  readonly codes: Codes;
  readonly labels: readonly string[];
}

/** Collective. */
export async function scoreOf(
  comm: Communicator,
  classes: readonly string[],
  predicted: Uint16Array,
  truth: Truth | undefined,
): Promise<Score> {
  const labels = truth?.labels ?? [""];
  const counts = new Float64Array(labels.length * classes.length);
  for (let row = 0; row < predicted.length; row++) counts[(truth?.codes[row] ?? 0) * classes.length + predicted[row]]++;
  await comm.allreduce(counts, "sum", { into: counts });

  const reports = new Map<string, Required<ClassReport>>();
  for (const label of [...classes, ...labels.slice(1)])
    reports.set(label, { label, predicted: 0, actual: 0, correct: 0 });
  const confusion = new Map<string, [string, number][]>();
  let [rows, labelled, correct] = [0, 0, 0];
  counts.forEach((count, at) => {
    if (count === 0) return;
    const given = reports.get(classes[at % classes.length])!;
    given.predicted += count;
    rows += count;
    if (at < classes.length) return;
    const actual = reports.get(labels[Math.floor(at / classes.length)])!;
    if (actual.actual === 0) confusion.set(actual.label, []);
    confusion.get(actual.label)!.push([given.label, count]);
    actual.actual += count;
    labelled += count;
    if (actual !== given) return;
    actual.correct = count;
    correct += count;
  });
  if (labelled === 0)
    return { rows, classes: [...reports.values()].map(({ label, predicted }) => ({ label, predicted })) };
  return {
    rows,
    labelled,
    correct,
    accuracy: correct / labelled,
    classes: [...reports.values()],
    confusion: Object.fromEntries([...confusion].map(([label, cells]) => [label, Object.fromEntries(cells)])),
  };
}
