import type { Communicator } from "tutti";

export function count(comm: Communicator): Promise<number> {
  return comm.allreduce(1, "sum");
}
