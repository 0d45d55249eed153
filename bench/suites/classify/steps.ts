// Times fitting and predicting, once each and from cold, as the peer does: TRAINING CASES K. The label is the first column.
import { init } from "tutti";
import { closedKnn, type Examples, train } from "tutti/classify";
import { openTable } from "tutti/table";

const comm = await init();

async function read(path: string): Promise<Examples> {
  const table = await openTable(comm, path, { header: true });
  const [label] = (await table.read([{ column: 0, as: "category" }])).columns;
  const { columns, rows } = await table.read(
    table.columns.slice(1).map((_, at) => ({ column: at + 1, as: "number" as const })),
  );
  await table.close();
  return {
    count: rows,
    columns: columns.map(({ values }) => values),
    attributes: columns.map(({ name, decimals }) => ({ name, decimals })),
    classes: label.labels.slice(1),
    labels: new Uint16Array(label.codes).map((code) => code - 1),
  };
}

async function now(): Promise<number> {
  await comm.barrier();
  return performance.now() / 1000;
}

const [training, cases] = [await read(process.argv[2]), await read(process.argv[3])];
const start = await now();
const predict = await train(comm, training, closedKnn({ k: Number(process.argv[4]) }));
const fitted = await now();
await predict(cases);
const end = await now();
if (comm.rank === 0) console.log(JSON.stringify({ fit: fitted - start, predict: end - fitted }));
