import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { curveKeyPair, Dealer } from "zeromq";
import { parsePortRange } from "../../src/control/network.ts";
import { HEADER_BYTES } from "../../src/transport/transport.ts";
import { type Address, candidates } from "../../src/transport/zeromq/addresses.ts";
import { ping } from "../../src/transport/zeromq/link.ts";
import type { Card } from "../../src/transport/zeromq/mesh.ts";
import { openRanks } from "./zeromq-ranks.ts";

const MEBIBYTE = 2 ** 20;
const eventually = (check: () => void) => vi.waitFor(check, { timeout: 60_000, interval: 10 });
const frame = (payloadBytes: number, fill: string) => Buffer.alloc(HEADER_BYTES + payloadBytes, fill);

async function ranksOn(...parameters: Parameters<typeof openRanks>) {
  const ranks = await openRanks(...parameters);
  onTestFinished(() => {
    for (const { transport } of ranks) transport.close();
  });
  return ranks;
}

async function listen(onConnection: (socket: Socket) => void = () => {}) {
  const server = createServer((socket) => onConnection(socket.on("error", () => {}))).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return { server, port: (server.address() as AddressInfo).port };
}

/** Puts a relay in front of rank 1, as a network would be. `pass` gives what to forward of each piece sent to it. */
function relay(pass: (piece: Buffer, socket: Socket) => Buffer) {
  return async (cards: Card[]) => {
    const tcp = cards[1].tcp!;
    const { port } = await listen((near) => {
      const far = connect(tcp.port, "127.0.0.1").on("error", () => {});
      near.on("data", (piece) => far.write(pass(piece, near))).on("close", () => far.destroy());
      far.pipe(near);
    });
    cards[1].tcp = { ...tcp, port };
  };
}

describe("frames", () => {
  test.each([
    ["Unix sockets", ["a", "a", "a"], false],
    ["CURVE beside Unix sockets", ["a", "b", "a"], false],
    ["plain TCP", ["a", "b", "c"], true],
  ])("arrive whole and in order over %s, though their buffers are reused", async (_, hosts, plaintext) => {
    const ranks = await ranksOn(hosts, { plaintext });
    const { frameLimit } = ranks[0].transport.links.get(1)!;
    const size = fc.oneof(fc.nat(200), fc.nat(frameLimit), fc.constantFrom(0, frameLimit));
    const frames = (from: number, to: number) =>
      fc.sample(size, { seed: 3 * from + to, numRuns: 250 }).map((bytes, n) => frame(bytes, `${from}>${to}#${n};`));
    for (const [from, rank] of ranks.entries()) {
      rank.transport.sleep(true);
      for (const to of rank.transport.links.keys()) rank.send(to, frames(from, to));
    }
    for (const [to, rank] of ranks.entries()) {
      for (const from of rank.transport.links.keys()) {
        await eventually(() => expect(rank.received.get(from)?.length).toBe(250));
        expect(frames(from, to).findIndex((sent, n) => !sent.equals(rank.received.get(from)![n]))).toBe(-1);
      }
    }
  });

  test("wait at their sender while the receiver takes none, and follow when it does, with no call pending", async () => {
    const [sender, receiver] = await ranksOn(["a", "a"]);
    receiver.computing = true;
    const payloadBytes = 64 * 1024;
    sender.send(1, Array(200).fill(frame(payloadBytes, "x")));
    await sleep(100);
    expect((200 - sender.unsent(1).length) * payloadBytes).toBeLessThanOrEqual(4 * MEBIBYTE);
    receiver.computing = false;
    receiver.wake(0);
    await eventually(() => expect(receiver.received.get(0)!.length).toBe(200));
  });

  test("that go missing end the job, and nothing after the gap is delivered", async () => {
    let dropped = false;
    const loseOne = relay((piece) => {
      dropped ||= piece.includes("lost");
      return piece.includes("lost") ? Buffer.alloc(0) : piece;
    });
    const [sender, receiver] = await ranksOn(["a", "b"], { plaintext: true }, loseOne);
    sender.send(1, [frame(8, "lost")]);
    await eventually(() => expect(dropped).toBe(true));
    sender.send(1, [frame(8, "next"), frame(8, "last")]);
    await eventually(() => expect(receiver.failures[0]?.message).toMatch(/from rank 0 was lost.*frame 1.*frame 0/));
    await sleep(50);
    expect(receiver.received.get(0) ?? []).toEqual([]);
  });
});

test("a message that is no frame of a peer ends the job", async () => {
  const [sender, receiver] = await ranksOn(["a", "a"]);
  const size = fc.oneof(fc.nat(60), fc.integer({ min: 131_100, max: 131_200 }));
  const messages = fc
    .sample(fc.tuple(size, fc.integer({ min: 2, max: 255 })), { seed: 1, numRuns: 100 })
    .filter(([bytes]) => bytes !== ping(0).length)
    .map(([bytes, fill]) => Buffer.alloc(bytes, fill));
  for (const message of messages) await sender.transport.links.get(1).socket.send(message);
  await eventually(() => expect(receiver.failures.length).toBe(messages.length));
  expect(new Set(receiver.failures.map(({ code }) => code))).toEqual(new Set(["ERR_TUTTI_DAMAGED"]));
  expect(receiver.received.get(0) ?? []).toEqual([]);
});

describe("a lost connection", () => {
  test("ends the job and is not quietly made again", async () => {
    const reset = relay((piece, socket) => {
      if (piece.includes("reset")) socket.resetAndDestroy();
      return piece;
    });
    const [sender] = await ranksOn(["a", "b"], { plaintext: true }, reset);
    sender.send(1, [frame(8, "reset")]);
    await eventually(() =>
      expect(sender.failures[0]?.message).toMatch(/rank 0 on a lost its connection to rank 1 on b.*broken off/),
    );
  });
});

describe.each([
  ["CURVE", false],
  ["--plaintext", true],
])("with %s", (_, plaintext) => {
  /** Whether a client that is no rank of the job gets an answer from a rank. */
  async function answers({ port }: NonNullable<Card["tcp"]>, options: object) {
    const socket = new Dealer({ linger: 0, reconnectInterval: -1, sendTimeout: 0, ...options });
    socket.connect(`tcp://127.0.0.1:${port}`);
    await socket.send(ping(0)).catch(() => {});
    // A login that still waits for its verdict when the doors shut is cut off only by the 30 s limit on logins.
    for (let look = 0; look < 200 && socket.writable && !socket.readable; look++) await sleep(10);
    const answered = socket.readable;
    socket.close();
    return answered;
  }

  function wrongLogins(token: string) {
    const { publicKey, secretKey } = curveKeyPair();
    return [
      {},
      { plainUsername: "tutti", plainPassword: "guess" },
      { curveServerKey: plaintext ? publicKey : token, curvePublicKey: publicKey, curveSecretKey: secretKey },
    ];
  }

  test("a stranger is turned away, while the ranks log in and afterwards", async () => {
    let door;
    let early;
    await ranksOn(["a", "b"], { plaintext }, async (cards) => {
      door = cards[1].tcp!;
      early = Promise.all(wrongLogins(door.token).map((login) => answers(door, login)));
      await sleep(50);
    });
    expect(await early).toEqual([false, false, false]);
    expect(await Promise.all(wrongLogins(door.token).map((login) => answers(door, login)))).toEqual([
      false,
      false,
      false,
    ]);
  });

  test("a stranger who announces a huge login is cut off before it has sent any", async () => {
    let port = 0;
    await ranksOn(["a", "b"], { plaintext }, (cards) => {
      port = cards[1].tcp!.port;
    });
    // A ZMTP 3 greeting, and the head of a long command.
    const bytes = Buffer.alloc(64 + 9);
    bytes.write(`\xff${"\0".repeat(8)}\x7f\x03\x00${plaintext ? "PLAIN" : "CURVE"}`, "latin1");
    bytes[64] = 6;
    bytes.writeBigUInt64BE(2n ** 30n, 65);
    const stranger = connect(port, "127.0.0.1").on("error", () => {});
    stranger.resume().write(bytes);
    // The limit on logins would do it after 30 s.
    await vi.waitFor(() => expect(stranger.closed).toBe(true), { timeout: 25_000, interval: 10 });
  });

  test(`the wire ${plaintext ? "shows" : "hides"} the data`, async () => {
    const seen: Buffer[] = [];
    const tap = relay((piece) => seen[seen.push(piece) - 1]);
    const [sender, receiver] = await ranksOn(["a", "b"], { plaintext }, tap);
    sender.send(1, [frame(1000, "a secret")]);
    await eventually(() => expect(receiver.received.get(0)?.length).toBe(1));
    expect(Buffer.concat(seen).includes("a secret")).toBe(plaintext);
  });

  test("an address that leads to another rank is not taken for the right one", async () => {
    const misdirect = (cards: Card[]) => {
      cards[1].tcp = { ...cards[1].tcp!, port: cards[0].tcp!.port };
    };
    await expect(openRanks(["a", "b"], { plaintext }, misdirect)).rejects.toThrow(
      /rank 0 on a cannot reach rank 1 on b.*something answers, but not as that rank/s,
    );
  });
});

describe("listening", () => {
  test("ranks of one host use a folder of their user's alone, no TCP port, and leave nothing in it", async () => {
    const folder = mkdtempSync(join(tmpdir(), "tutti-test-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    let doors;
    await ranksOn(["a", "a"], { folder }, (cards) => {
      doors = cards.map(({ path, tcp }) => [dirname(dirname(path!)), statSync(dirname(path!)).mode & 0o777, tcp]);
    });
    expect(doors).toEqual(Array(2).fill([folder, 0o700, undefined]));
    expect(readdirSync(folder)).toEqual([]);
  });

  test("--port-range passes over a port that is taken, and says when all are", async () => {
    const { port } = await listen();
    let ports;
    await ranksOn(["a", "b"], { portRange: [port, port + 200] }, (cards) => {
      ports = cards.map(({ tcp }) => tcp!.port - port);
    });
    expect(ports.map((offset) => offset > 0 && offset <= 200)).toEqual([true, true]);
    await expect(openRanks(["a", "b"], { portRange: [port, port] })).rejects.toThrow(/every port in --port-range/);
  });

  test("--interface lists what there is when nothing matches", async () => {
    await expect(openRanks(["a", "b"], { interfaces: ["nosuch0"] })).rejects.toThrow(/nosuch0.*127\.0\.0\.1\/8/);
    await expect(openRanks(["a", "b"], { interfaces: ["10.0.0.0/99"] })).rejects.toThrow(/not a subnet/);
  });

  test("a port range is read, or refused", () => {
    expect(["5000-5010", "5000:5010", "5000"].map((text) => parsePortRange(text, "--port-range"))).toEqual([
      [5000, 5010],
      [5000, 5010],
      [5000, 5000],
    ]);
    for (const text of ["", "0-10", "10-5", "1-70000", "a-b"]) {
      expect(() => parsePortRange(text, "--port-range")).toThrow(/--port-range must be/);
    }
  });
});

describe("the order of addresses", () => {
  const host = (...lines: string[]): Address[] =>
    lines.map((line) => {
      const [ip, prefix, speed = 0] = line.split(/[/ ]/);
      return { interface: "eth", ip, prefix: Number(prefix), speed: Number(speed) };
    });

  test("an address that both hosts have is left out", () => {
    expect(candidates(host("172.17.0.1/16", "10.0.0.2/24"), host("172.17.0.1/16", "10.0.0.1/24"))).toEqual([
      "10.0.0.2",
    ]);
  });

  test("a shared subnet comes first, then the faster link, then IPv4", () => {
    const ours = host("10.0.0.1/24 1000", "fd00::1/64 1000", "10.1.0.1/24 10000");
    const theirs = host("192.168.9.2/24 40000", "fd00::2/64 1000", "10.0.0.2/24 1000", "10.1.0.2/24 10000");
    expect(candidates(theirs, ours)).toEqual(["10.1.0.2", "10.0.0.2", "fd00::2", "192.168.9.2"]);
  });
});
