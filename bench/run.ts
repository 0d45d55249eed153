import { mkdir, readdir, writeFile } from "node:fs/promises";
import { availableParallelism, cpus } from "node:os";
import { basename, join } from "node:path";
import { Argument, InvalidArgumentError, program } from "commander";
import { Bench, type Settings, type Suite } from "./frame/bench.ts";
import { RESULTS } from "./frame/peers.ts";

// Every file in suites/ is a suite; what only serves one lives in a folder beside it.
const files = await readdir(new URL("suites", import.meta.url));
const suites = files.filter((file) => file.endsWith(".ts")).map((file) => basename(file, ".ts"));

function pattern(text: string): RegExp {
  return new RegExp(text, "i");
}

function amount(text: string): number {
  if (!(Number(text) >= 0)) throw new InvalidArgumentError("It must be a number, 0 or more.");
  return Number(text);
}

program
  .name("npm run bench --")
  .addArgument(new Argument("[suite...]", "all, if none is named").choices(suites))
  .option("--cases <pattern>", "only the cases whose title matches", pattern)
  .option("--only <pattern>", "only the contenders whose name matches", pattern)
  .option("--scale <factor>", "multiplies the sizes of the inputs", amount, 1)
  .option("--repeats <count>", "timed runs after the warm-up; with 0 the warm-up is timed", amount, 3)
  .option("--prepare", "make the data and time nothing")
  .parse();

const settings = program.opts<Settings>();
await mkdir(RESULTS, { recursive: true });
for (const name of program.args.length > 0 ? program.args : suites) {
  const bench = new Bench(settings);
  bench.note(`## ${name}\n\n${availableParallelism()} cores of ${cpus()[0].model.trim()}, Node ${process.version}`);
  try {
    const suite: Suite = (await import(`./suites/${name}.ts`)).default;
    await suite(bench);
  } catch (error) {
    bench.note(`Failed: ${(error as Error).stack}`);
    process.exitCode = 1;
  }
  if (!settings.prepare) await writeFile(join(RESULTS, `${name}.md`), `${bench.report.join("\n\n")}\n`);
}
