import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { tutti, useFolder } from "../support/index.ts";

const program = useFolder().write(
  "sum.ts",
  `import { init } from "tutti";
import { openTable } from "tutti/table";
const comm = await init();
let progress = 0;
const table = await openTable(comm, "-", { onProgress: (fraction) => (progress = fraction) });
const { columns: [{ values }], rows } = await table.read([{ column: table.column("n"), as: "number" }]);
const sum = await comm.allreduce(values.reduce((a, b) => a + b, 0), "sum");
const busy = await comm.allreduce(Number(rows > 0 && progress === 1), "sum");
if (comm.rank === 0) console.log(sum, busy);
`,
);

test("all ranks share out what is piped to rank 0, gzipped too", async () => {
  const input = gzipSync(`n\n${Array.from({ length: 100_000 }, (_, row) => row + 1).join("\n")}`);
  const result = await tutti(["run", "-n", "3", program], { input, env: { NO_COLOR: "1", FORCE_COLOR: undefined } });
  expect(result).toMatchObject({ status: 0, stdout: "5000050000 3\n" });
});
