// What the ranks do with each input of parsers.test.ts.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseSchema, printSchema, query } from "../../src/jobs/fuzzy/index.ts";
import { capture, describeStore, distribution, exportStore, verifyStore, withStore } from "../../src/ptree/index.ts";
import { openTable } from "../../src/ptree/tables.ts";
import { cellAt } from "../../src/table/index.ts";
import { guarded } from "./guard.ts";

export { processId } from "./guard.ts";

const COLUMNS_READ = 200;
const beside = (path, name) => join(dirname(path), name);

/** A digest of every cell, read in each way that a job may ask for it. */
async function readAll(comm, path) {
  const table = await openTable(comm, path);
  try {
    const ways = [{ as: "auto" }, { as: "category" }, { as: "text" }, { as: "auto", otherwise: "text", exact: true }];
    const positions = [...table.columns.keys()].slice(-COLUMNS_READ);
    const { columns, rows, summary } = await table.read(
      positions.flatMap((column) => ways.map((way) => ({ column, ...way }))),
    );
    let text = "";
    for (let row = 0; row < rows; row++) text += `${columns.map((column) => cellAt(column, row))}\n`;
    const all = (await comm.allgather(text)).join("");
    return { summary, start: all.slice(0, 200), digest: createHash("sha1").update(all).digest("hex") };
  } finally {
    await table.close();
  }
}

export const table = guarded(readAll);

/** Which of several flaws is met first depends on where the ranks start. */
const damaged = () => Object.assign(new Error("damaged"), { code: "ERR_TUTTI_INPUT" });

export const parquet = guarded(
  async (comm, path) => (await table(comm, path)).outcome.result ?? Promise.reject(damaged()),
);

export const store = guarded((comm, path) =>
  capture(comm, path, `${path}.${comm.size}.ptree`, { replace: true }).then(() => true),
);

export const dataset = guarded(async (comm, path) => {
  // Each step meets the damage by itself, since a user need not run them in this order.
  let refusal;
  const step = async (work) => {
    refusal = (await guarded(work)(comm, path)).outcome.refusal ?? refusal;
  };
  await step(readAll);
  await withStore(comm, path, {}, async (store) => {
    await step(() => verifyStore(store));
    await step(() => describeStore(store));
    await step(() => exportStore(store, beside(path, `${comm.size}.jsonl`)));
    await step(() => store.countBy([...store.columns.keys()].slice(0, 5)));
    for (const position of store.columns.keys()) {
      const column = `#${position + 1}`;
      await step(() => store.count(`${column} IS NULL OR ${column} <= ${column}`));
      await step(() => distribution(store, position));
    }
  });
  if (refusal) throw damaged();
  return true;
});

export const condition = guarded((comm, path) =>
  withStore(comm, beside(path, "sample.ptree"), {}, (store) => store.count(readFileSync(path, "utf8"))),
);

export const fuzzyQuery = guarded(
  async (comm, path) => (await query(comm, beside(path, "charity"), readFileSync(path, "utf8"))).total,
);

/** The input is a file of the database. What is printed must read back as the same. */
export const fuzzySchema = guarded(async (comm, path) => {
  const printed = printSchema(parseSchema(readFileSync(path, "utf8")));
  const again = await guarded(() => printSchema(parseSchema(printed)))(comm, path);
  if (again.outcome.result !== printed)
    throw new Error(`printed as ${printed}, read as ${JSON.stringify(again.outcome)}`);
  return (await query(comm, dirname(path), "SELECT * FROM donor NATURAL JOIN donate")).total;
});

export const fuzzyTable = guarded(
  async (comm, path) => (await query(comm, dirname(path), "SELECT * FROM donor WHERE #2 IS NOT NULL")).total,
);
