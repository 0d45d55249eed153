import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { withDuplicate } from "../../parallel/index.ts";
import { codesFor, formatValue, type NumberColumn } from "../../table/index.ts";
import { type ClassCounts, equalFrequency, equalWidth, minimumDescription } from "./cuts.ts";
import { type Attribute, classLabels, type DecisionTable } from "./decision-table.ts";
import { DistinctRows } from "./distinct-rows.ts";
import { Groups } from "./lists.ts";
import { inTurns } from "./turns.ts";

const MAX_BINS = 10_000;

type Binning = { readonly method: "width" | "frequency"; readonly bins: number } | { readonly method: "mdl" };

export interface DiscretizedTable extends DecisionTable {
  /** By column. A value that equals a cut goes to the bin above. Dates and times are given as text. */
  readonly cuts: Readonly<Record<string, readonly (number | string)[]>>;
}

/** Reads `width:N`, `frequency:N` or `mdl`. */
export function parseBinning(text: string): Binning {
  const [whole, method, digits] = /^(width|frequency):(\d+)$|^mdl$/.exec(text.toLowerCase()) ?? [];
  const bins = Number(digits);
  if (whole === "mdl") return { method: "mdl" };
  if (bins >= 2 && bins <= MAX_BINS) return { method: method as "width" | "frequency", bins };
  throw new InputError(`--discretize must be width:N, frequency:N or mdl, with N from 2 to ${MAX_BINS}, not "${text}"`);
}

function isTime({ type }: NumberColumn): boolean {
  return type !== "integer" && type !== "decimal";
}

/** Rounds a cut to a value that prints in full, so that a label says exactly which values its bin holds. */
function printable(cut: number, numbers: NumberColumn): number {
  if (!isTime(numbers)) return Number(cut.toPrecision(15));
  const unit = numbers.type === "date" ? 86_400_000 : 10 ** (3 - numbers.decimals);
  return Math.ceil(cut / unit) * unit;
}

function between(numbers: NumberColumn, below: number, above: number): number {
  const [low, high] = [numbers.values[below], numbers.values[above]];
  const middle = printable(low / 2 + high / 2, numbers);
  return middle > low && middle <= high ? middle : high;
}

function classCounts(rows: DistinctRows, column: number, decisionCodes: number): ClassCounts {
  const values = rows.table.conditions[column].labels.length;
  const byValue = new Groups(rows.column(column), values);
  const most = Math.min(rows.count, values * decisionCodes);
  const [codes, decisions, weights] = [new Uint32Array(most), new Uint16Array(most), new Float64Array(most)];
  const entryOf = new Int32Array(decisionCodes).fill(-1);
  let entries = 0;
  for (let code = 1; code < values; code++) {
    const [tuples, first] = [byValue.of(code), entries];
    for (let i = 0; i < tuples.length; i++) {
      const decision = rows.decisions[tuples[i]];
      if (decision === 0) continue;
      if (entryOf[decision] < first) {
        codes[entries] = code;
        decisions[entries] = decision;
        entryOf[decision] = entries++;
      }
      weights[entryOf[decision]] += rows.weights[tuples[i]];
    }
  }
  return { codes: codes.subarray(0, entries), decisions, weights };
}

async function entropyCuts(comm: Communicator, table: DecisionTable): Promise<number[][]> {
  const decisionCodes = classLabels(table).length;
  const rows = await DistinctRows.of(comm, table);
  return inTurns(comm, rows.attributes, (column) => {
    const sides = minimumDescription(classCounts(rows, column, decisionCodes), decisionCodes);
    return sides.map(([below, above]) => between(table.conditions[column].numbers!, below, above));
  });
}

async function frequencyCuts(comm: Communicator, { codes, numbers }: Attribute, bins: number): Promise<number[]> {
  const weights = new Float64Array(numbers!.values.length);
  for (let row = 0; row < codes.length; row++) weights[codes[row]]++;
  await comm.allreduce(weights, "sum", { into: weights });
  return equalFrequency(weights, bins).map((code) => between(numbers!, code - 1, code));
}

function widthCuts(numbers: NumberColumn, bins: number): number[] {
  const finite = numbers.values.filter(Number.isFinite);
  return [...new Set(equalWidth(finite[0], finite.at(-1)!, bins).map((cut) => printable(cut, numbers)))];
}

function shown(cuts: readonly number[], numbers: NumberColumn): (number | string)[] {
  return cuts.map((cut) => (isTime(numbers) ? formatValue(cut, numbers) : cut));
}

/** The column in bins, of which only those that occur get a code. */
function binned({ name, codes, numbers }: Attribute, cuts: readonly number[]): Attribute {
  const { values } = numbers!;
  const edges = ["-inf", ...shown(cuts, numbers!), "inf"];
  const labels = [""];
  const binOf = new Uint16Array(values.length);
  for (let code = 1, bin = 0; code < values.length; code++) {
    const previous = bin;
    while (values[code] >= cuts[bin]) bin++;
    if (code === 1 || bin !== previous) labels.push(`${bin === 0 ? "(" : "["}${edges[bin]}, ${edges[bin + 1]})`);
    binOf[code] = labels.length - 1;
  }
  const bins = new (codesFor(labels.length - 1))(codes.length);
  for (let row = 0; row < codes.length; row++) bins[row] = binOf[codes[row]];
  return { name, codes: bins, labels };
}

/**
 * Collective. Puts every condition of numbers, dates or times into bins, unless its file declares it nominal. `how` is
 * `width:N`, `frequency:N` or `mdl`.
 */
export function discretize(comm: Communicator, table: DecisionTable, how: string): Promise<DiscretizedTable> {
  return withDuplicate(comm, async (comm) => {
    const binning = parseBinning(how);
    const chosen = table.conditions.filter(({ numbers, declared }) => numbers && !declared);
    const cuts = await (binning.method === "mdl"
      ? entropyCuts(comm, { conditions: chosen, decision: table.decision })
      : Promise.all(
          chosen.map((column) =>
            binning.method === "width"
              ? widthCuts(column.numbers!, binning.bins)
              : frequencyCuts(comm, column, binning.bins),
          ),
        ));
    const replaced = new Map(chosen.map((column, i) => [column, binned(column, cuts[i])]));
    return {
      conditions: table.conditions.map((column) => replaced.get(column) ?? column),
      decision: table.decision,
      cuts: Object.fromEntries(chosen.map(({ name, numbers }, i) => [name, shown(cuts[i], numbers!)])),
    };
  });
}
