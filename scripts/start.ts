import { spawnSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { runtimeFile } from "../launcher/paths.ts";

const command = `intervals examples/festival.csv --by day --id act -n ${availableParallelism()}`;

console.log(
  `Which acts of a festival are on at the same time? One rank on each core finds out.\n\n$ tutti ${command}\n`,
);
process.exitCode =
  spawnSync(process.execPath, [runtimeFile("tutti"), ...command.split(" ")], { stdio: "inherit" }).status ?? 1;
