// P-Bayes: count the rows that match a whole case, and fall back on naive Bayes only for the columns that no row matches.
import { InputError } from "../../control/errors.ts";
import { codesFor, counted, quoted, together } from "../../table/index.ts";
import type { Cases, Classifier, Training } from "./training.ts";
import { type CodedColumn, Tuples } from "./tuples.ts";

export const DEFAULT_BITS = 3;
export const MAX_BITS = 16;
/** Of one column's values by class. */
const MAX_COUNTS = 2 ** 24;

export interface BayesOptions {
  /** The precision of numbers: a column's range is cut into 2^bits equal parts. */
  readonly bits?: number;
}

/** Code 0 is a gap. */
interface Evidence extends CodedColumn {
  readonly attribute: number;
  readonly gain: number;
  /** Also 0 for a value that no training row has, since that tells nothing. */
  codeOf(value: number): number;
  /** Of the smoothed chance of each code, given each class. */
  readonly logChances: Float64Array;
}

function sum(values: Float64Array): number {
  return values.reduce((total, value) => total + value, 0);
}

async function evidenceOf(training: Training, attribute: number, bits: number): Promise<Evidence> {
  const { name, categories } = training.attributes[attribute];
  const { min, max } = training.ranges[attribute];
  const classes = training.classes.length;
  const parts = categories?.length ?? 2 ** bits;
  if (parts * classes > MAX_COUNTS) {
    const cure = categories ? "leave it out with --ignore" : "use fewer --bits";
    throw new InputError(`${quoted(name)} has ${counted(parts, "value")}, too many to count by class; ${cure}`);
  }
  const partOf = (value: number): number => {
    if (Number.isNaN(value)) return 0;
    if (categories) return value + 1;
    return max > min ? 1 + Math.max(0, Math.min(Math.floor(((value - min) * parts) / (max - min)), parts - 1)) : 1;
  };
  const values = training.own.columns[attribute];
  const codes = new (codesFor(parts))(values.length);
  for (let row = 0; row < values.length; row++) codes[row] = partOf(values[row]);

  const size = parts + 1;
  const counts = await training.countGroups(codes, size);
  const byClass = training.classSizes.map((rows, label) => rows - counts[label]);
  const byCode = new Float64Array(size).map(
    (_, code) => code && sum(counts.subarray(code * classes, (code + 1) * classes)),
  );
  const [known, seen] = [sum(byClass), byCode.filter((rows) => rows > 0).length];
  const information = counts.map((rows, at) => {
    if (at < classes || rows === 0) return 0;
    return rows * Math.log((rows * known) / (byCode[Math.floor(at / classes)] * byClass[at % classes]));
  });
  return {
    attribute,
    codes,
    size,
    // Rounded, so that equal gains leave their columns in the table's order.
    gain: Math.round((1e12 * sum(information)) / training.rows),
    codeOf: (value) => (byCode[partOf(value)] > 0 ? partOf(value) : 0),
    logChances: counts.map((rows, at) => Math.log((rows + 1) / (byClass[at % classes] + seen))),
  };
}

/** Turns the counts of a match into scores, of which the highest is 1. Logarithms keep a long product from vanishing. */
function backOff(scores: Float64Array, evidence: readonly Evidence[], tuple: Uint32Array, matched: number): void {
  let best = -Infinity;
  for (let label = 0; label < scores.length; label++) {
    let score = Math.log(scores[label]);
    for (let column = matched; column < tuple.length && score > -Infinity; column++) {
      if (tuple[column] > 0) score += evidence[column].logChances[tuple[column] * scores.length + label];
    }
    scores[label] = score;
    best = Math.max(best, score);
  }
  // Equal products tie, however their logarithms were rounded.
  for (let label = 0; label < scores.length; label++) scores[label] = Math.fround(Math.exp(scores[label] - best));
}

function tupleOf(tuple: Uint32Array, evidence: readonly Evidence[], { columns }: Cases, at: number): Uint32Array {
  for (let column = 0; column < tuple.length; column++) {
    tuple[column] = evidence[column].codeOf(columns[evidence[column].attribute][at]);
  }
  return tuple;
}

export function pBayes({ bits = DEFAULT_BITS }: BayesOptions = {}): Classifier {
  return async (training) => {
    if (!Number.isInteger(bits) || bits < 1 || bits > MAX_BITS)
      throw new InputError(`bits must be a whole number from 1 up to ${MAX_BITS}, not ${bits}`);
    const { comm, own } = training;
    const classes = training.classes.length;
    const evidence: Evidence[] = [];
    for (const attribute of training.attributes.keys()) evidence.push(await evidenceOf(training, attribute, bits));
    evidence.sort((a, b) => b.gain - a.gain);
    const tuples = await together(comm, () => new Tuples(evidence, { codes: own.labels, size: classes }));
    const tuple = new Uint32Array(evidence.length);

    return async (cases) => {
      const scores = new Float64Array(cases.count * classes);
      const scoresOf = (at: number): Float64Array => scores.subarray(at * classes, (at + 1) * classes);
      const matched = new Uint32Array(cases.count).map((_, at) =>
        tuples.countLongestMatch(tupleOf(tuple, evidence, cases, at), scoresOf(at)),
      );
      const longest = await comm.allreduce(matched, "max");
      for (let at = 0; at < cases.count; at++) if (matched[at] < longest[at]) scoresOf(at).fill(0);
      await comm.allreduce(scores, "sum", { into: scores });
      for (let at = 0; at < cases.count; at++) {
        backOff(scoresOf(at), evidence, tupleOf(tuple, evidence, cases, at), longest[at]);
      }
      return scores;
    };
  };
}
