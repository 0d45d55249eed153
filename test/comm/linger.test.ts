import { expect, test } from "vitest";
import { tutti, useFolder } from "../support/index.ts";

const folder = useFolder();

// Node 20 can hang whenever its event loop runs dry while V8 compiles, so a short wait must never let it.
test("a rank that sleeps in a call keeps its event loop from running dry", async () => {
  const source = `import { setTimeout as sleep } from "node:timers/promises";
    import { init } from "tutti";
    const comm = await init();
    let early = 0, waitingSince = 0;
    process.on("beforeExit", () => { if (performance.now() - waitingSince < 400) early++; });
    for (let round = 0; round < 5; round++) {
      if (comm.rank === 1) await sleep(20);
      waitingSince = performance.now();
      await comm.barrier();
    }
    if (comm.rank === 0) console.log(early);`;
  expect((await tutti(["run", "-n", "2", folder.write("waits.mjs", source)])).stdout).toBe("0\n");
});
