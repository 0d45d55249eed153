// Runs on real ranks: messages between two of them.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { arrayOf } from "./oracle.ts";

const MIB = 2 ** 20;
const neighbours = ({ rank, size }) => ({ next: (rank + 1) % size, previous: (rank + size - 1) % size });
const refused = (call, code, message = /./) => assert.rejects(call, { code: `ERR_TUTTI_${code}`, message });

export async function keepsOrderAcrossSizes(comm) {
  const { next, previous } = neighbours(comm);
  const lengths = [0, 1, 300_000, 11, 256, 2049, 0, 9000, 70_001, 3];
  const sends = lengths.map((length, index) => comm.send(arrayOf(Float64Array, length, comm.rank + index), next));
  for (const [index, length] of lengths.entries()) {
    assert.deepEqual(await comm.recv(previous), arrayOf(Float64Array, length, previous + index));
  }
  await Promise.all(sends);
}

export async function matchesTagsInAnyOrder(comm) {
  const { next, previous } = neighbours(comm);
  const tags = [...Array(600).keys()];
  await Promise.all(tags.map((tag) => comm.send(tag, next, { tag })));
  await comm.barrier();
  for (const tag of tags.toReversed()) assert.equal(await comm.recv(previous, { tag }), tag);

  // Now the receives come first. Of those that match, the earliest is served.
  const early = comm.recvAny({ tag: 599 });
  const posted = tags.map((tag) => comm.recv(previous, { tag }));
  const late = comm.recvAny();
  await comm.barrier();
  for (const [index, tag] of [599, 0, ...tags.toReversed()].entries()) await comm.send(index, next, { tag });
  assert.deepEqual(await early, { value: 0, source: previous, tag: 599 });
  assert.deepEqual(await Promise.all(posted), [1, ...tags.slice(1).map((tag) => 601 - tag)]);
  assert.deepEqual(await late, { value: 601, source: previous, tag: 0 });
}

export async function probesWithoutTaking(comm) {
  const { next, previous } = neighbours(comm);
  for (const length of [3, 200_000]) {
    const sent = comm.send(arrayOf(Int32Array, length, comm.rank), next, { tag: 5 });
    const wanted = { value: arrayOf(Int32Array, length, previous), source: previous, tag: 5 };
    const seen = await comm.probe();
    assert.deepEqual(seen, wanted);
    seen.value.fill(0);
    assert.deepEqual(await comm.probe({ source: previous, tag: 5 }), wanted);
    assert.deepEqual(await comm.recvAny({ source: previous }), wanted);
    await sent;
  }
}

export async function takesValuesAtTheRightTime(comm) {
  const { next, previous } = neighbours(comm);
  const object = { items: ["before"] };
  const sent = comm.send(object, next);
  object.items[0] = "after";
  await sent;
  const array = new Float64Array(100_000).fill(1);
  await comm.send(array, next);
  array.fill(2);
  assert.deepEqual(await comm.recv(previous), { items: ["before"] });
  assert.deepEqual(await comm.recv(previous), new Float64Array(100_000).fill(1));
}

export async function exchangesInPlace(comm) {
  const { next, previous } = neighbours(comm);
  for (const length of [2, 150_000]) {
    const array = arrayOf(Float64Array, length, comm.rank);
    assert.equal(await comm.sendrecv(array, next, previous, { into: array, tag: 3 }), array);
    assert.deepEqual(array, arrayOf(Float64Array, length, previous));
  }
  assert.equal(await comm.sendrecv(1, null, null), undefined);
}

export async function keepsAMessageThatDoesNotFit(comm) {
  const { next, previous } = neighbours(comm);
  await comm.send(Int32Array.of(1, 2, 3), next);
  await refused(comm.recv(previous, { into: new Int32Array(2) }), "INTO", /Int32Array\[2\].*Int32Array\[3\]/);
  await refused(comm.recv(previous, { into: new Float32Array(3) }), "INTO");
  const into = new Int32Array(5);
  assert.deepEqual(await comm.recv(previous, { into }), Int32Array.of(1, 2, 3));
  assert.deepEqual(into, Int32Array.of(1, 2, 3, 0, 0));
  await refused(comm.broadcast(new Int32Array(9), { into }), "INTO");
  await refused(comm.allgather("text", { into: Array(comm.size).fill(into) }), "INTO");
}

export async function withdrawsAbortedReceives(comm) {
  const { next, previous } = neighbours(comm);
  await assert.rejects(comm.recv(previous, { signal: AbortSignal.timeout(5) }), { name: "TimeoutError" });
  await assert.rejects(comm.probe({ signal: AbortSignal.abort() }), { name: "AbortError" });
  await comm.barrier();
  await comm.send("kept", next);
  assert.equal(await comm.recv(previous, { signal: new AbortController().signal }), "kept");
}

export async function refusesBadCallsWithoutEffect(comm) {
  if (comm.rank === 0) {
    await refused(comm.send(1, comm.size), "ARGUMENT", /dest must be a rank/);
    await refused(comm.send(1), "ARGUMENT");
    await refused(comm.send(1, 0, 7), "ARGUMENT", /options/);
    await refused(comm.recv(0, { tag: -1 }), "ARGUMENT", /tag/);
    await refused(comm.recv(0, { into: [] }), "ARGUMENT", /into/);
    await refused(comm.broadcast(1, { root: 0.5 }), "ARGUMENT", /root/);
    await refused(comm.alltoall([]), "ARGUMENT", /one for each rank/);
    await refused(comm.allreduce(1, "mean"), "ARGUMENT", /"sum"/);
    await refused(comm.cartesian([comm.size + 1]), "ARGUMENT", /grid/);
    await refused(comm.allreduce(new Int32Array(2), "sum", { into: new Int32Array(1) }), "INTO");
    await refused(comm.broadcast({ f() {} }), "VALUE");
    for (const value of [0.5, 2 ** 53, [1, 0.5], new Float64Array(1)])
      await refused(comm.allreduce(value, "or"), "VALUE");
    for (const value of ["a", true, {}, [1, 1n], undefined]) await refused(comm.allreduce(value, "sum"), "VALUE");
    const freed = comm.dup();
    freed.free();
    await refused(freed.barrier(), "FREED");
  } else {
    comm.dup().free();
  }
  assert.equal(await comm.allreduce(1, "sum"), comm.size);
}

export async function keepsTheEventLoopRunning(comm) {
  let fired = false;
  let read = false;
  setTimeout(() => {
    fired = true;
  }, 1);
  readFile(new URL(import.meta.url)).then(() => {
    read = true;
  });
  while (!(await comm.allreduce(fired && read, "and")));
}

export async function shiftsOnAGrid(comm) {
  const grid = await comm.cartesian([0, 0], { periodic: [true, false] });
  const [rows, columns] = grid.dims;
  const [row, column] = grid.coords;
  assert.deepEqual([rows * columns, row * columns + column], [comm.size, comm.rank]);
  const down = grid.shift(0, 1);
  assert.deepEqual(await grid.sendrecv(grid.coords, down.dest, down.source), [(row + rows - 1) % rows, column]);
  const left = grid.dup().shift(1, -1);
  assert.deepEqual(
    await grid.sendrecv(grid.coords, left.dest, left.source),
    column + 1 < columns ? [row, column + 1] : undefined,
  );
  return grid.dims;
}

export async function buffersLargeEarlySends(comm) {
  await comm.send(new Uint8Array(64 * MIB).fill(comm.rank + 1), 1 - comm.rank);
  const received = await comm.recv(1 - comm.rank);
  return [received.length, received[0], received.at(-1)];
}

/** How many MiB rank 0 gets rid of while rank 1 takes none, and whether a later message still gets through. */
export async function holdsPayloadsPastTheBudget(comm) {
  const [count, mebibytes] = [10, 32];
  const block = new Uint8Array(mebibytes * MIB);
  if (comm.rank === 1) {
    await comm.recv(0, { tag: 1 });
    for (let index = 0; index < count; index++) await comm.recv(0, { into: block });
    return undefined;
  }
  let settled = 0;
  const sends = Array.from({ length: count }, () => comm.send(block, 1).then(() => settled++));
  await sends[6];
  await sleep(200);
  const buffered = settled * mebibytes;
  await comm.send("overtakes", 1, { tag: 1 });
  await Promise.all(sends);
  return buffered;
}

export async function sendsPast2GiB(comm) {
  const length = 2 ** 28 + 1001;
  const marks = [0, 2 ** 27 + 1, 2 ** 28 - 1, 2 ** 28, length - 1];
  if (comm.rank === 1) {
    const received = await comm.recv(0);
    return received.length === length && marks.every((index) => received[index] === index + 1);
  }
  const array = new Float64Array(length);
  for (const index of marks) array[index] = index + 1;
  await comm.send(array, 1);
  return true;
}

export async function receivesFromABusySender(comm, { flag }) {
  const array = comm.alloc(Float64Array, 50_000);
  if (comm.rank === 0) {
    const sent = comm.send(array.fill(7), 1);
    while (!existsSync(flag));
    await sent;
  } else {
    await comm.recv(0, { into: array });
    writeFileSync(flag, "");
  }
  return array.every((value) => value === 7);
}

/** Allocates far more than the heap holds, so that blocks must be freed, merged and zeroed, or the heap given up on. */
export async function reusesSharedMemory(comm) {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const kept = comm
    .alloc(Int32Array, 5000)
    .fill(comm.rank + 1)
    .subarray(1000);
  for (let round = 0; round < 12; round++) {
    const blocks = [100 + round * 20, 300, 700].map((mebibytes) => comm.alloc(Uint8Array, mebibytes * MIB));
    for (const block of blocks) {
      const head = block.subarray(0, 100_000);
      assert.equal(head.indexOf(comm.size), -1);
      await comm.allreduce(head.fill(1), "sum", { into: head });
      assert.equal(head.at(-1), comm.size);
    }
    collect();
    await sleep(1);
  }
  return (await comm.allreduce(kept, "sum")).at(-1);
}
