// Reads every column of a table as numbers and, given K, finds its top k. Prints the seconds since reading began.
import { init } from "tutti";
import { openTable } from "tutti/table";
import { rankTable } from "tutti/tkd";

const [file, k] = process.argv.slice(2);
const comm = await init();
await comm.barrier();
const began = performance.now();
const table = await openTable(comm, file);
if (k === undefined) await table.read(table.columns.map((_, column) => ({ column, as: "number" })));
else await rankTable(comm, table, { k: Number(k), min: table.columns.map(({ name }) => name) });
await table.close();
if (comm.rank === 0) console.log((performance.now() - began) / 1000);
