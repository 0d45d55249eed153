// What a collective or a job costs on hosts behind one switch. docs/performance.md states the model in words.
// Each formula follows its file in src/collectives, and asks the same table which algorithm runs. Times are in µs.
import { Group } from "../../../src/collectives/group.ts";
import { choose, limits } from "../../../src/collectives/selection.ts";
import { eagerWindow } from "../../../src/messaging/flow.ts";

export interface Wire {
  latency: number;
  perByte: number;
}

export interface Parameters {
  /** Between hosts. All ranks of a host share its link, which carries both directions at once. */
  far: Wire;
  /** Within a host. */
  near: Wire;
  /** To combine one byte with another. */
  work: number;
}

export interface Layout {
  /** Two or more. */
  hosts: number;
  perHost: number;
  /** On the test cluster, the cores that all hosts share. A real one has a core for each rank. */
  sharedCores?: number;
}

/** What a job does, split by how it changes with the number of ranks. */
export interface JobProfile {
  /** Bytes that the command's machine sends once, and bytes that it sends to each rank besides, such as a file's head. */
  input: number;
  inputPerRank: number;
  /** Work that the ranks share out, and work that each does anew, such as compiling. */
  divided: number;
  repeated: number;
  /** Bytes that move from one rank to one other, and bytes that reach every rank. */
  shuffled: number;
  replicated: number;
  /** How often a rank makes each call. */
  calls: Record<string, number>;
}

/** The time along the longest path, and how many messages cross the network in all. */
type Cost = readonly [time: number, messages: number];

export const COLLECTIVES = [
  "barrier",
  "broadcast",
  "reduce",
  "allreduce",
  "scan",
  "exscan",
  "scatter",
  "gather",
  "allgather",
  "alltoall",
  "reduceScatter",
] as const;
export type Collective = (typeof COLLECTIVES)[number];

/** What a part's rank, type and length add to a bundle. */
const LABEL_BYTES = 16;

const levels = (count: number): number => Math.ceil(Math.log2(count));
const sum = (...costs: Cost[]): Cost => costs.reduce((a, b) => [a[0] + b[0], a[1] + b[1]]);

export class Model {
  private readonly group: Group;
  private readonly hosts: number;
  private readonly perHost: number;
  /** The ranks on other hosts than one's own. */
  private readonly others: number;

  constructor(
    private readonly parameters: Parameters,
    private readonly layout: Layout,
  ) {
    ({ hosts: this.hosts, perHost: this.perHost } = layout);
    const names = Array.from({ length: this.hosts * this.perHost }, (_, rank) => `${Math.floor(rank / this.perHost)}`);
    this.group = new Group([...names.keys()], 0, names);
    this.others = names.length - this.perHost;
  }

  /** `bytes` is the size of a rank's value, or of each part where a call takes parts. */
  collective(name: Collective, bytes: number): number {
    const [time, messages] = this[name](bytes);
    // Between namespaces a message's latency is all computing, so few cores set a floor.
    return Math.max(time, (messages * this.parameters.far.latency) / (this.layout.sharedCores ?? Infinity));
  }

  /** The three terms of a job's time. */
  job(profile: JobProfile): [reading: number, work: number, calls: number] {
    const { input, inputPerRank, divided, repeated, shuffled, replicated, calls } = profile;
    const ranks = this.group.size;
    const work = (divided + ranks * repeated) / Math.min(ranks, this.layout.sharedCores ?? ranks);
    const perLink = (this.others / ranks) * (shuffled / this.hosts + replicated);
    const latencies = Object.entries(calls).map(([name, count]) => {
      const collective = COLLECTIVES.find((known) => known === name);
      return count * (collective ? this.collective(collective, 8) : this.hop(8));
    });
    return [this.onLink(input + ranks * inputPerRank), work, latencies.reduce((a, b) => a + b, this.onLink(perLink))];
  }

  private onLink(bytes: number): number {
    return bytes * this.parameters.far.perByte;
  }

  /** A payload beyond the peer's window is first offered, and then asked for. */
  private delay(bytes: number): number {
    return this.parameters.far.latency * (bytes > eagerWindow(this.group.size) ? 3 : 1);
  }

  private hop(bytes: number): number {
    return this.delay(bytes) + this.onLink(bytes);
  }

  private nearHop(bytes: number): number {
    return this.parameters.near.latency + bytes * this.parameters.near.perByte;
  }

  private fold(bytes: number): number {
    return bytes * this.parameters.work;
  }

  /** A rank spends half a latency on each message that it sends or takes, while the link carries `bytes`. */
  private burst(messages: number, bytes: number): number {
    return Math.max((messages * this.parameters.far.latency) / 2, this.onLink(bytes));
  }

  /** Down or up the hosts and the ranks of each, with `work` at every hop: by a binomial tree, or in segments by a chain. */
  private tree(bytes: number, work: (bytes: number) => number): Cost {
    const { hosts, perHost } = this;
    const within = (size: number): number => levels(perHost) * (this.nearHop(size) + work(size));
    if (!choose.relays(this.group) || !choose.segments(bytes)) {
      return [levels(hosts) * (this.hop(bytes) + work(bytes)) + within(bytes), hosts - 1];
    }
    const segment = Math.min(bytes, limits.segmentBytes);
    const first = (hosts - 1) * (this.hop(segment) + work(segment)) + within(segment);
    const rest = Math.max(this.onLink(bytes - segment), within(bytes - segment) + work(bytes - segment));
    return [first + rest, (hosts - 1) * Math.ceil(bytes / segment)];
  }

  private barrier(): Cost {
    const rounds = levels(this.hosts);
    return [rounds * this.hop(0) + 2 * levels(this.perHost) * this.nearHop(0), this.hosts * rounds];
  }

  private broadcast(bytes: number): Cost {
    return this.tree(bytes, () => 0);
  }

  private reduce(bytes: number): Cost {
    return this.tree(bytes, (size) => this.fold(size));
  }

  private allreduce(bytes: number): Cost {
    const { hosts } = this;
    const block = Math.min(bytes, limits.segmentBytes * hosts);
    const within: Cost = [levels(this.perHost) * (2 * this.nearHop(block) + this.fold(block)), 0];
    if (choose.ring(this.group.leaders, block)) {
      const [steps, blocks] = [2 * (hosts - 1), Math.ceil(bytes / block)];
      const turns = Math.ceil(blocks / limits.blocksInFlight);
      const time = steps * (turns * this.delay(block / hosts) + this.onLink(bytes / hosts)) + this.fold(bytes);
      return sum(within, [time, steps * hosts * blocks]);
    }
    const rounds = Math.floor(Math.log2(hosts));
    const extra = hosts - 2 ** rounds;
    const time = (rounds + (extra > 0 ? 2 : 0)) * (this.hop(bytes) + this.fold(bytes));
    return sum(within, [time, rounds * 2 ** rounds + 2 * extra]);
  }

  private scan(bytes: number): Cost {
    const { hosts, perHost, others } = this;
    if (!choose.segments(bytes)) {
      const rounds = levels(hosts) + Math.min(1, perHost - 1);
      const round = this.delay(bytes) + this.onLink(perHost * bytes) + this.fold(bytes);
      return [rounds * round + levels(perHost) * this.nearHop(bytes), rounds * others];
    }
    const segment = Math.min(bytes, limits.segmentBytes);
    const step = (size: number): number => this.nearHop(size) + this.fold(size);
    const first = (hosts - 1) * this.hop(segment) + (this.group.size - 1) * step(segment);
    const rest = Math.max(this.onLink(bytes - segment), step(bytes - segment));
    return [first + rest, (hosts - 1) * Math.ceil(bytes / segment)];
  }

  private exscan(bytes: number): Cost {
    return sum([this.hop(bytes), this.hosts - 1], this.scan(bytes));
  }

  /** Whether parts ride in bundles or not, all of them cross the root's link. */
  private gather(bytes: number): Cost {
    const { hosts, perHost, others } = this;
    const direct: Cost = [this.delay(bytes) + this.burst(others, others * bytes), others];
    if (!choose.bundles(this.group)) return direct;
    const tree: Cost = [levels(hosts) * this.hop(0) + levels(perHost) * this.nearHop(0), hosts - 1];
    return sum(tree, choose.bundledPart(bytes) ? [this.onLink(others * (bytes + LABEL_BYTES)), 0] : direct);
  }

  private scatter(bytes: number): Cost {
    return this.gather(bytes);
  }

  private allgather(bytes: number): Cost {
    const ranks = this.group.size;
    if (choose.bundledPart(bytes)) return sum(this.gather(bytes), this.broadcast(ranks * (bytes + LABEL_BYTES)));
    // The parts' broadcasts run side by side, so they take as long as the slowest one or the busiest link.
    const [time, messages] = this.broadcast(bytes);
    const parts = Math.max(time, this.burst((2 * messages * ranks) / this.hosts, this.others * bytes));
    return sum(this.gather(0), this.broadcast(0), [parts, messages * ranks]);
  }

  private alltoall(bytes: number): Cost {
    const { others } = this;
    return [this.delay(bytes) + this.burst(2 * others, this.perHost * others * bytes), this.group.size * others];
  }

  private reduceScatter(bytes: number): Cost {
    return sum(this.alltoall(bytes), [this.fold((this.group.size - 1) * bytes), 0]);
  }
}
