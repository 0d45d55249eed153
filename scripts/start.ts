import { spawnSync } from "node:child_process";
import { availableParallelism } from "node:os";

const command = `intervals examples/festival.csv --by day --id act -n ${availableParallelism()}`;

console.log(
  `Which acts of a festival are on at the same time? One rank on each core finds out.\n\n$ tutti ${command}\n`,
);
process.exitCode =
  spawnSync(process.execPath, ["dist/tutti.js", ...command.split(" ")], { stdio: "inherit" }).status ?? 1;
