// What the ranks run.
import { closedKnn, crossValidate, pBayes, pine, Training, train } from "../../src/jobs/classify/index.ts";
import type { Problem, Settings } from "./oracle.ts";

const METHODS = { knn: closedKnn, pine, bayes: pBayes };

function casesOf({ columns }: Problem, rows: (number | null)[][]) {
  return {
    count: rows.length,
    columns: columns.map(({ decimals }, at) => Float64Array.from(rows, (cells) => (cells[at] ?? NaN) / 10 ** decimals)),
  };
}

/** Uneven shares, of which the first is often empty. */
function shareOf<Item>({ rank, size }, items: Item[]) {
  const edge = (at) => Math.floor(items.length * (at / size) ** 2);
  return items.slice(edge(rank), edge(rank + 1));
}

function examplesOf(comm, problem: Problem) {
  const rows = shareOf(comm, problem.rows);
  const names = (length) => Array.from({ length }, (_, at) => `v${at}`);
  return {
    ...casesOf(
      problem,
      rows.map(({ cells }) => cells),
    ),
    attributes: problem.columns.map(({ categories, decimals }, at) =>
      categories ? { name: `c${at}`, categories: names(categories) } : { name: `c${at}`, decimals },
    ),
    classes: names(problem.classes),
    labels: Uint16Array.from(rows, ({ label }) => label),
  };
}

export async function scores(comm, { method, trials }: { method: string; trials: [Problem, Settings][] }) {
  const results = [];
  for (const [problem, settings] of trials) {
    const model = await METHODS[method](settings)(await Training.of(comm, examplesOf(comm, problem)));
    results.push([...(await model(casesOf(problem, problem.cases)))]);
  }
  return results;
}

export async function predictions(comm, { problem, settings }) {
  const predict = await train(comm, examplesOf(comm, problem), closedKnn(settings));
  return [...(await predict(casesOf(problem, shareOf(comm, problem.cases)))).labels];
}

export async function validated(comm, { problem, settings, folds }) {
  return [...(await crossValidate(comm, examplesOf(comm, problem), closedKnn(settings), folds)).labels];
}

/** The rows of each class in an interval of the first column, and among its gaps. */
export async function treeCounts(comm, { problem, low, high }) {
  const training = await Training.of(comm, examplesOf(comm, problem));
  return [
    ...(await training.countTrees([await training.intervalTree(0, low, high), await training.valueTree(0, NaN)])),
  ];
}

export async function withBadModel(comm, { problem, scores }) {
  const predict = await train(comm, examplesOf(comm, problem), () => () => Float64Array.from(scores));
  await predict(casesOf(problem, problem.cases));
}
