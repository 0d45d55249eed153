// Runs ahead of a program, through `node --import`, so that Node itself starts the program as it always does.
import { HAS_CHANNEL } from "../../src/control/protocol.ts";
import { enlist } from "./enlist.ts";

// A worker thread of the program gets here too.
if (process.env[HAS_CHANNEL]) {
  const { program } = (await enlist()).assignment.task;
  process.argv[1] = program!.path;
  process.execArgv.length = 0;
}
