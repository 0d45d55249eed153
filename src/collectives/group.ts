import { type Shape, Tree } from "./tree.ts";

/** The ranks of a communicator, and the hosts that they are on. */
export class Group {
  readonly size: number;
  /** The ranks of each host, in ascending order. */
  readonly hosts: readonly (readonly number[])[];
  readonly spansHosts: boolean;
  /** By world rank. */
  private readonly ranks: number[] = [];
  private readonly trees: Record<Shape, Tree[]> = { binomial: [], chain: [], ordered: [] };
  private localGroup: Group | undefined;
  private leaderGroup: Group | undefined;

  constructor(
    /** World ranks, by rank in this group. */
    readonly members: readonly number[],
    readonly rank: number,
    /** Host names, by world rank. */
    private readonly hostNames: readonly string[],
  ) {
    this.size = members.length;
    for (const [rank, member] of members.entries()) this.ranks[member] = rank;
    const byName = new Map<string, number[]>(members.map((member) => [hostNames[member], []]));
    for (const [rank, member] of members.entries()) byName.get(hostNames[member])!.push(rank);
    this.hosts = [...byName.values()];
    this.spansHosts = this.hosts.length > 1;
  }

  hostOf(rank: number): string {
    return this.hostNames[this.members[rank]];
  }

  rankOf(worldRank: number): number {
    return this.ranks[worldRank];
  }

  /** The group of these ranks, in this order. */
  subset(ranks: readonly number[]): Group {
    const members = ranks.map((rank) => this.members[rank]);
    return new Group(members, ranks.indexOf(this.rank), this.hostNames);
  }

  /** The ranks on this rank's host. */
  get local(): Group {
    this.localGroup ??= this.subset(this.hosts.find((ranks) => ranks.includes(this.rank))!);
    return this.localGroup;
  }

  /** The first rank of each host. Only they may use it. */
  get leaders(): Group {
    this.leaderGroup ??= this.subset(this.hosts.map(([first]) => first));
    return this.leaderGroup;
  }

  tree(shape: Shape, root: number): Tree {
    this.trees[shape][root] ??= new Tree(this.rank, this.hosts, root, shape);
    return this.trees[shape][root];
  }
}
