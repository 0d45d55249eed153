// Small values use recursive doubling: log n exchanges of b bytes. Partners order their operands alike, so all ranks
// get the same bits.
// So do two ranks of one host, for as long as the vector fits the cache.
// Large vectors use a ring: each rank reduces one n-th and passes it round, which moves 2b bytes a rank whatever n is.
// Across hosts, each host first reduces to its first rank, and only those take part. A large vector does so
// in blocks, several at once, so that the links stay busy while hosts reduce and while a ring's step turns round.
// A user's op is reduced to rank 0 and broadcast, since nothing says that it gives the same result twice.
import { copyArray, deliver, overlap } from "../messaging/arrays.ts";
import { byteSize, type Packed, type TypedArray } from "../messaging/values.ts";
import { spread } from "./broadcast.ts";
import { after, type Call } from "./call.ts";
import { climb, collect } from "./reduce.ts";
import type { Reduction } from "./reduction.ts";
import { segmentsOf } from "./segments.ts";
import { choose, limits } from "./selection.ts";
import { borrow, giveBack } from "./spare.ts";

type Target = TypedArray | undefined;

export function allreduce(call: Call, reduction: Reduction): Promise<unknown> {
  const { group } = call;
  if (reduction.isOrdered) return throughFirstRank(call, reduction);
  if (group.size === 1) return Promise.resolve(reduction.finish(reduction.own));
  if (group.spansHosts) return acrossHosts(call, reduction);
  const result = amongEquals(call, reduction, reduction.own, reduction.newTarget());
  return reduction.needsNoFinish ? result : result.then((packed) => reduction.finish(packed));
}

async function throughFirstRank(call: Call, reduction: Reduction): Promise<unknown> {
  return reduction.finish(await spread(call, await collect(call, reduction, 0, undefined), 0));
}

async function acrossHosts(call: Call, reduction: Reduction): Promise<unknown> {
  const target = reduction.newTarget();
  const blockBytes = limits.segmentBytes * call.group.hosts.length;
  if (target === undefined || target.byteLength <= blockBytes) {
    return reduction.finish(await throughLeaders(call, reduction, reduction.own, target));
  }
  const blocks = segmentsOf(reduction.own as TypedArray, blockBytes);
  const targets = segmentsOf(target, blockBytes);
  const lanes = Math.min(limits.blocksInFlight, blocks.length);
  const runLane = async (_: unknown, lane: number): Promise<void> => {
    for (let index = lane; index < blocks.length; index += lanes) {
      const result = await throughLeaders(call.onLane(lane), reduction, blocks[index], targets[index]);
      deliver(result, targets[index]);
    }
  };
  await Promise.all(Array.from({ length: lanes }, runLane));
  return reduction.finish(target);
}

async function throughLeaders(call: Call, reduction: Reduction, own: Packed, target: Target): Promise<Packed> {
  const local = call.within(call.group.local);
  let partial = await climb(local, local.group.tree("binomial", 0), reduction, own, target);
  if (local.group.rank === 0) partial = await amongEquals(call.within(call.group.leaders), reduction, partial, target);
  return spread(local, partial, 0, target);
}

/** For two or more ranks that are all equally far apart. A vector ends up in `target`. */
function amongEquals(call: Call, reduction: Reduction, own: Packed, target: Target): Promise<Packed> {
  const { group } = call;
  if (reduction.isVector && choose.ring(group, byteSize(own))) return ring(call, reduction, own as TypedArray, target!);
  return group.size === 2
    ? exchange(call, group.rank ^ 1, reduction, own, target)
    : double(call, reduction, own, target);
}

function exchange(call: Call, partner: number, reduction: Reduction, own: Packed, target: Target): Promise<Packed> {
  const sending = call.send(own, partner);
  const peerFirst = partner < call.group.rank;
  if (sending === undefined) return call.fold(partner, reduction, own, target, peerFirst);
  // What is still being sent may not be overwritten.
  if (target === undefined || !overlap(own as TypedArray, target)) {
    return after(sending, call.fold(partner, reduction, own, target, peerFirst));
  }
  const scratch = borrow(reduction.vectorType, target.length);
  return after(sending, call.fold(partner, reduction, own, scratch, peerFirst)).then(() => {
    copyArray(target, scratch);
    giveBack(scratch);
    return target;
  });
}

async function double(call: Call, reduction: Reduction, own: Packed, target: Target): Promise<Packed> {
  const { rank, size } = call.group;
  // Ranks beyond the largest power of two each leave their part to one below it.
  const core = 1 << (31 - Math.clz32(size));
  if (rank >= core) {
    await call.send(own, rank - core);
    return target === undefined
      ? call.receive(rank - core)
      : (call.receiveResult(rank - core, target) as Promise<Packed>);
  }
  const extra = rank + core;
  let partial = extra < size ? await call.fold(extra, reduction, own, target, false) : own;
  for (let bit = 1; bit < core; bit *= 2) partial = await exchange(call, rank ^ bit, reduction, partial, target);
  if (extra < size) await call.send(partial, extra);
  return partial;
}

async function ring(call: Call, reduction: Reduction, own: TypedArray, target: TypedArray): Promise<Packed> {
  const { rank, size, spansHosts } = call.group;
  const next = (rank + 1) % size;
  const previous = (rank + size - 1) % size;
  // Between hosts every step costs a network latency, so there the whole vector is one block.
  const blockLength = spansHosts ? own.length : Math.ceil(limits.ringShareBytes / own.BYTES_PER_ELEMENT) * size;

  for (let start = 0; start < own.length; start += blockLength) {
    const length = Math.min(blockLength, own.length - start);
    const share = (array: TypedArray, stepsBack: number): TypedArray => {
      const owner = (rank - stepsBack + 2 * size) % size;
      return array.subarray(
        start + Math.floor((length * owner) / size),
        start + Math.floor((length * (owner + 1)) / size),
      );
    };
    // In the first n − 1 steps a share gathers every rank's part; in the others it goes round, finished.
    let outgoing = share(own, 0);
    for (let step = 1; step <= 2 * (size - 1); step++) {
      const sending = call.send(outgoing, next);
      outgoing = share(target, step);
      if (step < size) await call.fold(previous, reduction, share(own, step), outgoing, true);
      else await call.receiveResult(previous, outgoing);
      if (sending !== undefined) await sending;
    }
  }
  return target;
}
