import type { Communicator } from "../comm/index.ts";

/** Runs `work` on a duplicate of `comm`, so that its messages cannot meet the caller's or those of a second call. */
export async function withDuplicate<T>(comm: Communicator, work: (comm: Communicator) => Promise<T>): Promise<T> {
  const duplicate = comm.dup();
  try {
    return await work(duplicate);
  } finally {
    duplicate.free();
  }
}
