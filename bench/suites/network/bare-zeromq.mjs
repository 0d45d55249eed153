// Ping-pong on one connection with nothing but zeromq.js: the floor for a small message between hosts.
// Arguments: FOLDER RANK ADDRESS_OF_RANK_0 [PUBLIC_KEY SECRET_KEY]. Orders come as ../collectives/contender.ts describes.
import { openSync, readSync } from "node:fs";
import { Dealer } from "zeromq";

const [folder, rank, address, publicKey, secretKey] = process.argv.slice(2);
const serves = rank === "0";
const curve = serves
  ? { curveServer: true, curveSecretKey: secretKey }
  : { curveServerKey: publicKey, curvePublicKey: publicKey, curveSecretKey: secretKey };
const socket = new Dealer({ linger: 1000, ...(publicKey ? curve : {}) });
if (serves) await socket.bind(address);
else socket.connect(address);

async function bounce(message, rounds) {
  const start = performance.now();
  for (let round = 0; round < rounds; round++) {
    if (round % 2 === Number(rank)) await socket.send(message);
    else await socket.receive();
  }
  return ((performance.now() - start) * 1000) / rounds;
}

const orders = openSync(`${folder}/${rank}`, "r");
const line = Buffer.alloc(100);
for (let length = readSync(orders, line); length > 0; length = readSync(orders, line)) {
  const [, bytes, rounds] = line.toString("latin1", 0, length).split(" ").map(Number);
  const message = Buffer.alloc(bytes);
  await bounce(message, 2 + 2 * Math.floor(rounds / 16));
  const microseconds = await bounce(message, rounds);
  if (serves) await new Promise((done) => process.stdout.write(`${microseconds}\n`, done));
}
socket.close();
