import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { useFolder } from "../support/index.ts";

const folder = useFolder();

const RESULTS = {
  'comm.allreduce(1, "sum")': "number",
  'comm.allreduce(true, "and")': "boolean",
  'comm.scan([1n], "max")': "bigint[]",
  'comm.allreduce(floats, "sum", { into: floats })': "typeof floats",
  'comm.reduce(1, "sum")': "number | undefined",
  'comm.allreduce("a", (a, b) => a + b)': "string",
  "comm.exscan({ n: 1 }, (a, b) => ({ n: a.n + b.n }))": "{ n: number } | undefined",
  'comm.reduceScatter([floats], "min")': "typeof floats",
  "comm.broadcast(comm.rank === 0 ? { n: 1 } : undefined)": "{ n: number }",
  "comm.broadcast(comm.rank === 0 ? { n: 1 } : null)": "{ n: number }",
  "comm.broadcast(undefined, { into: floats })": "typeof floats",
  "comm.scatter([1, 2])": "number",
  'comm.gather("a")': "string[] | undefined",
  "comm.allgather(comm.rank)": "number[]",
  "comm.alltoall([floats], { into: [floats] })": "(typeof floats)[]",
  "comm.recv(0)": "unknown",
  "comm.recv<string>(0)": "string",
  "comm.recv(0, { into: floats })": "typeof floats",
  "comm.sendrecv(floats, 0, grid.shift(0).source)": "typeof floats | undefined",
  "comm.recvAny<string>().then(({ value }) => value)": "string",
  "comm.alloc(Int32Array, 3)": "Int32Array<ArrayBuffer>",
};

test("a strict project infers every result type", () => {
  const checks = Object.entries(RESULTS).map(
    ([call, type]) => `{ const result = await ${call}; const same: Same<typeof result, ${type}> = true; }`,
  );
  folder.write(
    "program.mts",
    `import { init } from "tutti";
    type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
    const comm = await init(), grid = await comm.cartesian([0]), floats = new Float64Array(1);
    // @ts-expect-error
    await comm.allreduce("text", "sum");
    ${checks.join("\n")}`,
  );
  folder.write(
    "tsconfig.json",
    JSON.stringify({
      compilerOptions: { strict: true, noEmit: true, module: "nodenext", target: "es2022", types: [] },
    }),
  );
  mkdirSync(join(folder.path, "node_modules"));
  symlinkSync(resolve("."), join(folder.path, "node_modules", "tutti"));
  const { stdout, status } = spawnSync(resolve("node_modules/.bin/tsc"), ["-p", folder.path], { encoding: "utf8" });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
});
