import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { Random } from "../../bench/frame/data.ts";
import { encode } from "../../src/control/channel.ts";
import { encodeClone } from "../../src/messaging/clone.ts";
import { Kind, Word } from "../../src/messaging/frames.ts";
import { encodePlain } from "../../src/messaging/plain.ts";
import { Type } from "../../src/messaging/values.ts";
import { HEADER_BYTES } from "../../src/transport/transport.ts";
import { useFuzzer } from "./harness.ts";
import { mutate, pick } from "./mutate.ts";
import { joinFrames, receiveFrames, splitFrames } from "./wire.ts";

const { fuzz } = useFuzzer(new URL("runtime-parsers.ts", import.meta.url));

const hostfiles = new URL("../../hostfiles/", import.meta.url);
fuzz("a hostfile", {
  job: "hostfile",
  file: "hosts",
  samples: [
    ...readdirSync(hostfiles).map((name) => readFileSync(new URL(name, hostfiles))),
    "ada@r[1-8]n[001-400,502] slots = 2 max_slots=4 port=2222\n[2001:db8::5]:4\nlocalhost\n",
  ],
  words: ["[1-4096]", "[", "]", "1-9,", "@", ":", "=", "#", "slots=", "max-slots=0", "::1", "pc[1-4000]\n"],
  cases: 40,
});

const PLAIN = [
  { name: "é", long: "ü€".repeat(30), list: [1, -2.5, 3n, null, undefined, [true, { deep: {} }]] },
  "text",
];
const CLONED = [new Map([["when", new Date(0)]]), [new Float32Array(5), /a/g, new Set([2n ** 70n]), new Error("no")]];
fuzz("plain data", {
  job: "plainData",
  file: "value",
  samples: PLAIN.map(encodePlain),
  words: ["\x09\x01", "\x0a", "\x0b", "\x07\x09__proto__\x0a\x0b", "\x08\xff\xff"],
  cases: 150,
});

fuzz("a cloned value", { job: "clonedValue", file: "value", samples: CLONED.map(encodeClone), cases: 50 });

const reports = [
  { type: "heartbeat" },
  { type: "output", rank: 1, stream: "stdout", bytes: Buffer.from("a line\n") },
  { type: "report", rank: 0, report: { type: "card", card: { port: 5000, addresses: ["10.0.0.1"] } } },
];
fuzz("the control channel", {
  job: "controlChannel",
  file: "stream",
  samples: [Buffer.concat(reports.map(encode))],
  words: ["Welcome!\n"],
  cases: 100,
});

function frame(kind: Kind, { type = 0, bytes = 0, argument = 0, payload = new Uint8Array(8) }) {
  const words = new Int32Array(1 + HEADER_BYTES / 4);
  words[0] = payload.length;
  words[1 + Word.Kind] = kind | (type << 8);
  words[1 + Word.ByteCount] = bytes;
  words[1 + Word.Argument] = argument;
  return Buffer.concat([new Uint8Array(words.buffer), payload]);
}
const eager = (type: Type, payload: Uint8Array) => frame(Kind.Eager, { type, bytes: payload.length, payload });
const floats = (length: number) => new Float64Array(length).fill(0.5);
const piece = (length: number) => new Uint8Array(floats(length).buffer);

const CONVERSATION = [
  frame(Kind.Offer, { type: Type.Float64, bytes: 800 }),
  frame(Kind.Eager, { type: Type.Float64, bytes: 400, payload: piece(20) }),
  frame(Kind.Data, { argument: 1, payload: piece(30) }),
  frame(Kind.Data, { argument: 0, payload: piece(100) }),
  frame(Kind.Grant, { argument: 0 }),
  eager(Type.Number, piece(1)),
  eager(Type.Nothing, piece(0)),
  eager(Type.Plain, encodePlain(PLAIN[0])),
  eager(Type.Clone, encodeClone(CLONED[0])),
  frame(Kind.Credit, { argument: 0 }),
  eager(Type.Buffer, piece(3)),
];

test("the frames that the fuzzer starts from are understood", async () => {
  expect(await receiveFrames(CONVERSATION)).toEqual([floats(50), floats(100), 0.5, undefined, PLAIN[0], CLONED[0]]);
});

function changeFrames(random: Random, [sample]: readonly Buffer[]) {
  const frames = splitFrames(Buffer.from(sample));
  do {
    const at = Math.floor(random() * frames.length);
    const value = pick(random, [0, 1, 2, 3, 7, 8, 12, 16, 255, 4096, 2 ** 30, 2 ** 31 - 1, -1, -8, -(2 ** 31)]);
    const word = Math.min(4 * Math.floor(random() * 12), frames[at].length - 4);
    pick(random, [
      () => word >= 0 && frames[at].writeInt32LE(value, word),
      () => word >= 0 && frames[at].writeInt32LE(value, word),
      // Its kind, or its value's type.
      () => Reflect.set(frames[at], pick(random, [4, 5]), random() * 18),
      () => frames.splice(at, 1, mutate(random, [frames[at]])),
      () => frames.splice(at, Number(random() < 0.5), Buffer.from(pick(random, frames))),
    ])();
  } while (random() < 0.4);
  return joinFrames(frames);
}

fuzz("frames", { job: "frames", file: "frames", samples: [joinFrames(CONVERSATION)], make: changeFrames, cases: 200 });
