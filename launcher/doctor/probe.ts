// What `tutti doctor` runs on each host in place of the agent. Ranks would stop at the first pair
// that cannot connect; this finds them all. It reads one question and writes one answer a line, twice.
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { createInterface } from "node:readline";
import type { NetworkOptions } from "../../src/control/network.ts";
import { type Address, candidates, hostAndPort, localAddresses, survey } from "../../src/transport/zeromq/addresses.ts";

export interface Door {
  readonly port: number;
  readonly addresses: readonly Address[];
}

/** The answer to the job's network options. */
export interface SelfCheck {
  readonly door?: Door;
  readonly networkFault?: string;
  /** Why a native package does not load. */
  readonly zeromqFault?: string;
  readonly koffiFault?: string;
}

/** The answer to a list of doors has one of these for each. */
export interface Reach {
  readonly address?: string;
  readonly failures: readonly string[];
}

const LIFETIME_MS = 60_000;

async function openDoor({ interfaces, portRange: [low, high] = [0, 0] }: NetworkOptions): Promise<Door> {
  const addresses = localAddresses(interfaces);
  for (let port = low; port <= high; port++) {
    const server = createServer((socket) => socket.destroy());
    try {
      await once(server.listen(port), "listening");
      return { port: (server.address() as AddressInfo).port, addresses };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    }
  }
  throw new Error(`every port in --port-range ${low}-${high} is taken`);
}

async function checkSelf(network: NetworkOptions): Promise<SelfCheck> {
  const faultOf = (loading: Promise<unknown>): Promise<string | undefined> =>
    loading.then(
      () => undefined,
      (error: Error) => error.message.split("\n")[0],
    );
  const natives = { zeromqFault: await faultOf(import("zeromq")), koffiFault: await faultOf(import("koffi")) };
  return openDoor(network).then(
    (door) => ({ ...natives, door }),
    (error: Error) => ({ ...natives, networkFault: error.message }),
  );
}

async function reach(theirs: Door, ours: Door): Promise<Reach> {
  const failures: string[] = [];
  for await (const [address, cause] of survey(candidates(theirs.addresses, ours.addresses), theirs.port)) {
    if (cause === undefined) return { address, failures };
    failures.push(`${hostAndPort(address, theirs.port)}: ${cause}`);
  }
  return { failures };
}

async function answerQuestions(): Promise<void> {
  let self: SelfCheck | undefined;
  for await (const line of createInterface({ input: process.stdin })) {
    const question = JSON.parse(line);
    const ours = self?.door;
    self ??= await checkSelf(question);
    console.log(JSON.stringify(ours ? await Promise.all(question.map((door: Door) => reach(door, ours))) : self));
  }
}

// With its link cut, it would never see its input end.
setTimeout(() => process.exit(1), LIFETIME_MS);
await answerQuestions();
process.exit(0);
