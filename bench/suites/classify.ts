import { join } from "node:path";
import { type Bench, type Contender, python, type Timing, tutti } from "../frame/index.ts";
import { type Shape, tableFile } from "./classify/data.ts";

const K = 5;
const STEPS = join(import.meta.dirname, "classify", "steps.ts");
const LETTERS: Shape = { kind: "letters", columns: 16 };

function casesFor(rows: number): number {
  return rows > 100_000 ? 2000 : 4000;
}

function filesOf(shape: Shape, rows: number): Promise<string[]> {
  return Promise.all([tableFile(shape, "training", rows), tableFile(shape, "cases", casesFor(rows))]);
}

function titleOf({ kind, columns }: Shape, rows: number): string {
  return `${rows.toLocaleString("en")} x ${columns} ${kind}, ${casesFor(rows).toLocaleString("en")} cases`;
}

function command(name: string, files: string[], ...args: (string | number)[]): Contender {
  return { name, command: tutti("classify", ...files, "--label", "class", "--json", ...args) };
}

/** What each printed about itself, in its last run. The two differ on ties, so they need not be right equally often. */
function printDetails(bench: Bench, title: string, timings: readonly Timing[]): void {
  const rows = timings
    .filter(({ absent }) => absent.length === 0)
    .map(({ name, stdout }) => {
      const { correct, fit, predict } = JSON.parse(stdout);
      return [name, String(correct ?? ""), fit?.toFixed(3) ?? "", predict?.toFixed(3) ?? ""];
    });
  if (rows.length > 0) bench.table(`${title}, details`, ["", "Right", "Fit seconds", "Predict seconds"], rows);
}

export default async function classify(bench: Bench): Promise<void> {
  const million = bench.scaled(1_000_000);
  const sizes: [Shape, number][] = [
    [LETTERS, 16_000],
    [LETTERS, million],
    [{ kind: "noise", columns: 64 }, bench.scaled(50_000)],
    [{ kind: "amounts", columns: 6 }, million],
  ];
  for (const [shape, rows] of sizes) {
    const title = `Beside scikit-learn: ${titleOf(shape, rows)}`;
    const timings = await bench.compare(title, async () => {
      const files = await filesOf(shape, rows);
      return [
        command("tutti classify", files, "-k", K),
        {
          name: "scikit-learn",
          command: python("classify_sklearn.py", ...files, K),
          needs: ["python:sklearn"],
          slow: rows > 100_000,
        },
        { name: "tutti/classify, in steps", command: tutti("run", STEPS, ...files, K), slow: rows > 100_000 },
      ];
    });
    printDetails(bench, title, timings);
  }

  for (const rows of [16_000, million]) {
    await bench.compare(`Methods: ${titleOf(LETTERS, rows)}`, async () => {
      const files = await filesOf(LETTERS, rows);
      const variants = [
        "--method knn",
        "-n 1",
        "--distance max",
        "--distance hobbit",
        "--method pine",
        "--method bayes",
      ];
      return variants.map((words) => ({ ...command(words, files, ...words.split(" ")), slow: rows > 100_000 }));
    });
  }
}
