// load.ts FILE AS [OUTPUT]: reads every column, writes them to OUTPUT if there is one, and prints the last step's time.
import { init } from "tutti";
import { type ColumnRequest, openTable, writeTable } from "tutti/table";

const [file, as, output] = process.argv.slice(2) as [string, ColumnRequest["as"] | "auto-text", string?];
const comm = await init();
await comm.barrier();
let began = performance.now();
const table = await openTable(comm, file);
const request = as === "auto-text" ? ({ as: "auto", otherwise: "text" } as const) : { as };
const { columns, totalRows } = await table.read(table.columns.map((_, column) => ({ column, ...request })));
if (output) {
  const names = columns.map(({ name }) => name);
  began = performance.now();
  await writeTable(comm, output, names, [columns]);
}
if (comm.rank === 0) console.log(JSON.stringify({ rows: totalRows, seconds: (performance.now() - began) / 1000 }));
