// An algorithm of one's own, plugged into tutti/classify: Holte's 1R, which predicts from the one best column.
// It only counts P-trees, so it runs on any number of ranks, and gets folds, scoring and output for nothing.
//   tutti run examples/one-rule.ts FILE LABEL [FOLDS]
import { init } from "tutti";
import { classifyTable, type Model, type Training } from "tutti/classify";
import { openTable } from "tutti/table";

const INTERVALS = 6;

/** Where a column's intervals start. Each category has one of its own. */
function startsOf({ attributes, ranges }: Training, column: number): number[] {
  const { min, max } = ranges[column];
  const equalParts = Array.from({ length: INTERVALS }, (_, part) => min + (part * (max - min)) / INTERVALS);
  return [-Infinity, ...(attributes[column].categories?.map((_, code) => code) ?? equalParts).slice(1)];
}

async function oneRule(training: Training): Promise<Model> {
  const classes = training.classes.length;
  const rules = [];
  for (const column of training.attributes.keys()) {
    const starts = startsOf(training, column);
    const from = await Promise.all(starts.map((start) => training.intervalTree(column, start, Infinity)));
    const intervals = from.map((tree, part) => (from[part + 1] ? tree.and(from[part + 1].not()) : tree));
    const trees = [await training.valueTree(column, Number.NaN), ...intervals];
    const all = await training.countTrees(trees);
    const counts = trees.map((_, tree) => all.subarray(tree * classes, (tree + 1) * classes));
    rules.push({ column, starts, counts, right: counts.reduce((sum, byClass) => sum + Math.max(...byClass), 0) });
  }
  const { column, starts, counts } = rules.reduce((best, rule) => (rule.right > best.right ? rule : best));
  return (cases) => {
    const scores = new Float64Array(cases.count * classes);
    // A gap is in no interval, which leads to the first tree.
    for (const [at, value] of cases.columns[column].entries()) {
      scores.set(counts[starts.findLastIndex((start) => start <= value) + 1], at * classes);
    }
    return scores;
  };
}

const comm = await init();
const [file, label, folds = "10"] = process.argv.slice(2);
const table = await openTable(comm, file);
const { correct, rows } = await classifyTable(comm, table, { label, classifier: oneRule, folds: Number(folds) });
await table.close();
if (comm.rank === 0) console.log(`${correct} of ${rows} right`);
