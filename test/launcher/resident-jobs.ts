import { type Communicator, InputError } from "tutti";
import type { RankContext } from "tutti/launcher";

let calls = 0;

export async function sum(comm: Communicator, values: Float64Array) {
  return { total: await comm.allreduce(values, "sum"), calls: ++calls, pid: process.pid };
}

export function refuse() {
  throw new InputError("no such column");
}

export async function throwOnOne(comm: Communicator) {
  if (comm.rank === 1) throw new RangeError("too far");
  await comm.barrier();
}

export function exit() {
  process.exit(0);
}

export async function leaveMessage(comm: Communicator) {
  if (comm.rank === 0) await comm.send("stale", 1);
}

export async function passOn(comm: Communicator, word?: string) {
  if (comm.rank === 1) return comm.recv(0);
  return word === undefined ? undefined : comm.send(word, 1);
}

export async function steps(comm: Communicator, _: undefined, { progress }: RankContext) {
  progress("first", 1);
  await comm.barrier();
  progress("second", 1);
}

export function spin(_comm: Communicator, _: undefined, { progress }: RankContext) {
  progress("spinning", 0);
  for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

/** Each rank reads its half in uneven pieces, and rank 0 writes the whole. */
export async function copy(
  comm: Communicator,
  { from, to, stop }: Record<string, string>,
  { files, progress }: RankContext,
) {
  const input = await files.open(from);
  const [start, end] = [comm.rank, comm.rank + 1].map((rank) => Math.floor((input.size * rank) / comm.size));
  const part = new Uint8Array(end - start);
  for (let at = 0; at < part.length; at += 100_003) await input.read(part.subarray(at, at + 100_003), start + at);
  await input.close();
  const parts = await comm.gather(part);
  if (!parts) return;
  const output = await files.create(to);
  for (const bytes of parts) await output.write(bytes);
  if (stop) spin(comm, undefined, { files, progress });
  await output.commit();
}

export function refuseOnOne(comm: Communicator) {
  return comm.rank === 1 ? refuse() : comm.barrier();
}
