import type { Communicator } from "../../comm/index.ts";

/** Collective. Deals out tasks that every rank holds, and gives all their results to all. */
export async function inTurns<Task, Result>(
  comm: Communicator,
  tasks: readonly Task[],
  work: (task: Task) => Result,
): Promise<Result[]> {
  const { rank, size } = comm;
  const results = await comm.allgather(tasks.filter((_, i) => i % size === rank).map((task) => work(task)));
  return tasks.map((_, i) => results[i % size][Math.floor(i / size)]);
}
