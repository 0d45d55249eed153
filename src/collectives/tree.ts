/**
 * Within a host every shape is a binomial tree, and one edge enters each host. The shapes differ in how hosts are joined:
 *
 * - `binomial`: log h hops, for small values.
 * - `chain`: h − 1 hops, but each link carries a value once, for large values.
 * - `ordered`: rooted at rank 0, with every subtree a range of ranks, for ops that do not commute. Only consecutive
 *   ranks can be combined, so a host whose ranks are scattered counts as several.
 */
export type Shape = "binomial" | "chain" | "ordered";

type Cluster = readonly number[];

function consecutiveRuns(hosts: readonly Cluster[]): Cluster[] {
  const runs: number[][] = [];
  for (const ranks of hosts) {
    ranks.forEach((rank, index) => {
      if (index > 0 && ranks[index - 1] === rank - 1) runs.at(-1)!.push(rank);
      else runs.push([rank]);
    });
  }
  return runs.sort((a, b) => a[0] - b[0]);
}

const rotated = <Item>(items: readonly Item[], first: number): Item[] => [
  ...items.slice(first),
  ...items.slice(0, first),
];

/** The root's cluster comes first, and the root comes first in it. */
function rootFirst(clusters: readonly Cluster[], root: number): Cluster[] {
  const [home, ...others] = rotated(
    clusters,
    clusters.findIndex((ranks) => ranks.includes(root)),
  );
  return [rotated(home, home.indexOf(root)), ...others];
}

const binomialParent = (place: number): number => place & (place - 1);

/** A spanning tree over a group, as one rank sees it. */
export class Tree {
  readonly parent: number | undefined;
  /** Smallest subtree first, and those on this host before the others: the order in which their values are ready. */
  readonly children: readonly number[];
  private readonly parents: number[] = [];

  constructor(
    private readonly rank: number,
    hosts: readonly Cluster[],
    root: number,
    shape: Shape,
  ) {
    const children: number[] = [];
    const join = (ranks: Cluster, parentPlace: (place: number) => number): void => {
      for (let place = 1; place < ranks.length; place++) {
        this.parents[ranks[place]] = ranks[parentPlace(place)];
        if (ranks[parentPlace(place)] === rank) children.push(ranks[place]);
      }
    };
    const clusters = rootFirst(shape === "ordered" ? consecutiveRuns(hosts) : hosts, root);
    for (const cluster of clusters) join(cluster, binomialParent);
    const heads = clusters.map(([head]) => head);
    join(heads, shape === "chain" ? (place) => place - 1 : binomialParent);
    this.parent = this.parents[rank];
    this.children = children;
  }

  /** The child whose subtree holds `descendant`. */
  childTowards(descendant: number): number {
    let child = descendant;
    while (this.parents[child] !== this.rank) child = this.parents[child];
    return child;
  }
}
