import { expect, test } from "vitest";
import { tutti, useFolder } from "../support/index.ts";

const folder = useFolder();
const DOUBLES = "new Float64Array";

// The calls of rank 0 and of rank 1, and how the report must name each.
test.concurrent.each([
  ["collective", "barrier()", "allgather(1)", "barrier()", "allgather()"],
  ["root, both sending", "broadcast(1)", "broadcast(1, { root: 1 })", "broadcast(root 0)", "broadcast(root 1)"],
  ["root, both waiting", "gather(1)", "gather(1, { root: 1 })", "gather(root 0)", "gather(root 1)"],
  ["op", 'allreduce(1, "sum")', 'allreduce(1, "max")', 'allreduce(number, "sum")', 'allreduce(number, "max")'],
  ["type", `scan(${DOUBLES}(2), "sum")`, 'scan(new Int32Array(2), "sum")', "Float64Array[2]", "Int32Array[2]"],
  [
    "length",
    `allreduce(${DOUBLES}(3), "sum")`,
    `allreduce(${DOUBLES}(1e5), "sum")`,
    "Float64Array[3]",
    "Float64Array[100000]",
  ],
  ["part length", 'reduceScatter([[1], [2]], "sum")', 'reduceScatter([[1, 1], [2]], "sum")', "array[1]", "array[2]"],
])("ranks that disagree on the %s fail the job, even if they catch errors", async (name, first, second, ...sides) => {
  const source = `import { init } from "tutti";
    const comm = await init();
    await (comm.rank === 0 ? comm.${first} : comm.${second}).catch(() => {});`;
  const { status, stderr } = await tutti(["run", "-n", "2", folder.write(`${name}.mjs`, source)]);
  expect(status).toBe(1);
  for (const side of sides) expect(stderr).toContain(side);
});

test("a disagreement is named even when thousands of calls follow it", async () => {
  const source = `import { init } from "tutti";
    const comm = await init();
    await comm.broadcast(1, { root: comm.rank });
    for (let round = 0; round < 5000; round++) await comm.barrier();`;
  const { stderr } = await tutti(["run", "-n", "2", folder.write("late.mjs", source)]);
  expect(stderr).toContain(
    "collective 1 on world: rank 0 called broadcast(root 0), but rank 1 called broadcast(root 1)",
  );
});
