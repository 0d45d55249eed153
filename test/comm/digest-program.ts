// Runs the steps in a file and prints a digest of the results, for `npm run bench` to compare with mpi4py.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { init } from "tutti";
import { argumentFor, invoke } from "./oracle.ts";
import { communicatorsOf, inputOf, shiftPeers } from "./random-programs.ts";

const world = await init();
const communicators = await communicatorsOf(world);
const steps = JSON.parse(readFileSync(process.argv[2], "utf8"));

const results = await Promise.all(
  steps.map((step) => {
    const comm = communicators[step.communicator];
    const call = { ...step, rank: comm.rank, size: comm.size, root: step.root % comm.size, input: inputOf(step) };
    const argument = argumentFor(step.name, call);
    if (step.name !== "shift") return invoke(comm, step.name, argument, call);
    return comm.sendrecv(argument, ...shiftPeers(comm, step), { tag: step.tag });
  }),
);

const hash = createHash("sha256");
for (const part of results.flat()) if (part !== undefined) hash.update(part);
const digests = await world.gather(hash.digest("hex"));
if (digests) console.log(digests.join(" "));
