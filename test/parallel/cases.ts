import { setTimeout as sleep } from "node:timers/promises";
import * as parallel from "../../src/parallel/index.ts";

// Each input is a list of trials, and each trial holds a part for every rank.
const each = (run) => async (comm, trials) => {
  const results = [];
  for (const parts of trials) results.push(await run(comm, parts[comm.rank]));
  return results;
};

export const sampleSort = each((comm, values) => parallel.sampleSort(comm, values));
export const sortByAge = each((comm, people) => parallel.sampleSort(comm, people, (a, b) => a.age - b.age));
export const sortColumns = each((comm, { keys, rest }) => parallel.sortColumns(comm, [...keys, ...rest], { by: keys }));
export const shuffleColumns = each((comm, { columns, routing }) => parallel.shuffleColumns(comm, columns, routing));
export const shuffle = each((comm, items) => parallel.shuffle(comm, items, (item) => item.key));
export const concatenateByKey = each((comm, entries) => parallel.reduceByKey(comm, entries, (a, b) => a + b));
export const sharedTexts = each((comm, texts) => parallel.sharedTexts(comm, texts));
// Both at once, which only works if their messages are kept apart.
export const dictionaries = each((comm, values) =>
  Promise.all([parallel.sharedDictionary(comm, values), parallel.sharedDictionary(comm, values.slice(0, 1))]),
);

export function squares(comm, { count, options }) {
  const tasks = comm.rank === (options?.root ?? 0) ? Array(count).keys() : undefined;
  return parallel.map(comm, tasks, (task, index) => ({ square: task * index, rank: comm.rank }), options);
}

export function withSlowRank(comm) {
  async function* tasks() {
    for (let task = 0; task < 40; task++) yield task;
  }
  return parallel.map(comm, tasks(), () => sleep(comm.rank === 1 ? 300 : 1, comm.rank));
}

export async function failing(comm, fault) {
  let closed = false;
  function* endless() {
    try {
      for (let task = 0; ; task++) {
        if (fault === "iterator" && task === 50) throw new Error("no more paper");
        yield fault === "task" && task === 50 ? () => task : task;
      }
    } finally {
      closed = true;
    }
  }
  function explode(task) {
    if (fault === "throw" && task >= 50) throw Object.assign(new RangeError(`${task} is too many`), { code: "MANY" });
    return fault === "result" && task === 50 ? () => task : task;
  }
  const error = await parallel.map(comm, endless(), explode, { rootWorks: false }).catch((error) => error);
  const { message, code, index, cause } = error ?? {};
  return { message, code, index, cause, causeCode: cause?.code, closed, goesOn: await comm.allreduce(1, "sum") };
}
