import { groupIntervals, groupTable, intervalsAt, listGroups } from "../../src/jobs/intervals/index.ts";
import { survey } from "../../src/jobs/intervals/intervals.ts";
import { arrangeGroups, numberRows } from "../../src/jobs/intervals/list.ts";
import { blockRange } from "../../src/parallel/index.ts";
import { openTable } from "../../src/table/index.ts";

export async function group(comm, trials) {
  const results = [];
  for (const { intervals, endpoints, byColumns = 0, point = 0, lopsided } of trials) {
    const block = blockRange(comm, intervals.length);
    const own = lopsided ? (comm.rank === comm.size >> 1 ? intervals : []) : intervals.slice(block.start, block.end);
    const columns = {
      start: own.map(({ start }) => start),
      end: own.map(({ end }) => end),
      by: Array.from({ length: byColumns }, (_, i) => own.map(({ by }) => by[i])),
    };
    const outcome = Promise.all([
      groupIntervals(comm, columns, { endpoints }),
      listGroups(comm, columns, { endpoints }).then((groups) => [...groups]),
      intervalsAt(comm, columns, point, { endpoints }),
    ]);
    results.push(
      await outcome.then(
        ([counts, groups, at]) => ({ counts, groups, at }),
        (error) => error.message,
      ),
    );
  }
  return results;
}

const shapes = {
  "one start": (i) => [0, 1 + i],
  "one spanning all": (i, count) => (i === 0 ? [0, 2 * count] : [2 * i, 2 * i + 1]),
  nested: (i, count) => [i, 2 * count - i],
};

export async function skewed(comm, { shape, count }) {
  const block = blockRange(comm, count);
  const pairs = Array.from({ length: block.end - block.start }, (_, i) => shapes[shape](block.start + i, count));
  const intervals = { start: pairs.map(([start]) => start), end: pairs.map(([, end]) => end) };
  const checked = await survey(comm, intervals, {});
  const { carried, batches } = await arrangeGroups(comm, checked, [numberRows(checked, 0)]);
  let listed = 0;
  for (const { members } of batches()) listed += members.length;
  return { counts: await groupIntervals(comm, intervals), held: carried[0].length, listed };
}

export async function file(comm, { path, ...options }) {
  const table = await openTable(comm, path);
  return groupTable(comm, table, options).finally(() => table.close());
}
