import { join } from "node:path";
import { type Bench, type Contender, tutti } from "../frame/index.ts";

const PROGRAM = join(import.meta.dirname, "parallel", "patterns.ts");

const CASES = [
  ["sortNumbers", "sampleSort of doubles", 10_000_000],
  ["sortTexts", "sampleSort of long texts", 1_000_000],
  ["group", "shuffle of objects, then grouping", 1_000_000],
  ["reduce", "reduceByKey of long texts, skewed", 2_000_000],
  ["dictionary", "sharedDictionary of long texts", 1_000_000],
  ["tasks", "map over tasks of under a microsecond", 1_000_000],
] as const;

/** Each pattern beside the plain JavaScript that it would replace. Start-up and making the input are left out. */
export default async function parallel(bench: Bench): Promise<void> {
  for (const [pattern, title, size] of CASES) {
    const count = bench.scaled(size);
    const timed = (name: string, ranks: number, way: string): Contender => ({
      name,
      command: tutti("run", "-n", ranks, PROGRAM, pattern, count, way),
      seconds: (stdout) => JSON.parse(stdout).seconds,
      answer: (stdout) => JSON.parse(stdout).answer,
    });
    await bench.compare(`${title}: ${count.toLocaleString("en")}`, () => [
      timed("Two ranks", 2, "parallel"),
      timed("One rank", 1, "parallel"),
      timed("Plain JavaScript", 1, "plain"),
    ]);
  }
}
