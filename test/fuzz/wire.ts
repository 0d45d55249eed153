// A rank whose one peer is played by a list of frames, which reach it through a real ring.
import { CommunicatorContext } from "../../src/comm/context.ts";
import { Arena } from "../../src/kernels/arena.ts";
import { Match } from "../../src/messaging/match-queue.ts";
import { Messenger } from "../../src/messaging/messenger.ts";
import { asResult, Claim, Receive } from "../../src/messaging/receive.ts";
import { RingLink, ringBytes } from "../../src/transport/ring.ts";
import { HEADER_BYTES } from "../../src/transport/transport.ts";

const RING_DATA_BYTES = 16 * 1024;
const RECEIVES = 6;
const ignore = () => {};

/** A frame is stored as its length, the payload size that the ring is told, its header and its payload. */
export function joinFrames(frames: readonly Buffer[]) {
  return Buffer.concat(frames.flatMap((frame) => [new Uint8Array(Uint32Array.of(frame.length).buffer), frame]));
}

export function splitFrames(bytes: Buffer) {
  const frames: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += 4 + frames.at(-1)!.length) {
    frames.push(bytes.subarray(at + 4, at + 4 + bytes.readUInt32LE(at)));
  }
  return frames;
}

/** The rank has some receives posted, and has offered the peer a large array as its message 0. Gives what it received. */
export async function receiveFrames(frames: readonly Buffer[]) {
  const arena = new Arena(2 ** 20);
  const memory = Buffer.from(arena.buffer);
  const [toRank, toPeer] = [0, 1].map(() => arena.reserve(ringBytes(RING_DATA_BYTES)));
  const link = new RingLink(arena, toPeer, toRank, RING_DATA_BYTES, ignore);
  const peer = new RingLink(arena, toRank, toPeer, RING_DATA_BYTES, ignore);
  const transport = { links: new Map([[1, link]]), spins: true, sleep: ignore, resume: ignore, close: ignore };
  const observer = { onDisagreement: ignore, onWake: ignore, onRest: ignore };
  const messenger = new Messenger(0, [transport], undefined, arena, observer);
  const envelope = { context: CommunicatorContext.world(), tag: Match.Any, lane: 0, signature: 0, length: 0 };
  const values: unknown[] = [];
  const errors: Error[] = [];
  // Stopped from the start, it takes frames only when it is told to.
  messenger.progress.stop();
  messenger.poll = () => false;
  void messenger.outbox(1).send({ ...envelope, tag: 0 }, new Float64Array(40_000));
  for (let posted = 0; posted < RECEIVES; posted++) {
    messenger.post(new Receive(envelope, 1, Claim.Take, undefined, undefined, asResult)).then(
      (value) => values.push(value),
      (error) => errors.push(error),
    );
  }
  for (const frame of frames.filter(({ length }) => length >= 4 + HEADER_BYTES)) {
    const payload = frame.subarray(4 + HEADER_BYTES).subarray(0, peer.frameLimit);
    if (!peer.reserve(payload.length)) break;
    // The size stands just before the header.
    frame.copy(memory, peer.outHeader - 4, 0, 4 + HEADER_BYTES);
    payload.copy(memory, peer.outPayload);
    peer.commit();
    messenger.wake(1);
    while (peer.peek()) peer.release();
  }
  await new Promise(setImmediate);
  if (errors.length > 0) throw errors[0];
  return values;
}
