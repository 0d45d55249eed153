import { median } from "../../../launcher/statistics.ts";
import type { Communicator } from "../../../src/comm/index.ts";
import { withStore } from "../../../src/ptree/index.ts";

const BUDGET_MS = 150;
const LEAST_ROUNDS = 5;

export interface Query {
  readonly condition: string;
  readonly by?: readonly string[];
}

export interface Measurement {
  readonly seconds: number;
  /** A count; for groups, the sum of their squared counts. */
  readonly answer: number;
}

/** The median of as many rounds as fit the budget. `agree` makes ranks stop together. */
export async function measure(
  work: () => Promise<number> | number,
  agree: (goesOn: boolean) => Promise<boolean> | boolean = (goesOn) => goesOn,
): Promise<Measurement> {
  const answer = await work();
  const times: number[] = [];
  const deadline = performance.now() + BUDGET_MS;
  while (await agree(times.length < LEAST_ROUNDS || performance.now() < deadline)) {
    const start = performance.now();
    await work();
    times.push((performance.now() - start) / 1000);
  }
  return { seconds: median(times), answer };
}

/** Every round parses the condition anew. The list runs twice: the first time, the compiler competes for the cores. */
export function timeQueries(comm: Communicator, input: { dataset: string; queries: Query[] }): Promise<Measurement[]> {
  return withStore(comm, input.dataset, {}, async (store) => {
    const measurements: Measurement[] = [];
    for (const { condition, by } of [...input.queries, ...input.queries]) {
      const count = async (): Promise<number> =>
        by ? (await store.countBy(by, condition)).counts.reduce((sum, n) => sum + n * n, 0) : store.count(condition);
      measurements.push(await measure(count, (goesOn) => comm.broadcast(goesOn)));
    }
    return measurements.slice(input.queries.length);
  });
}
