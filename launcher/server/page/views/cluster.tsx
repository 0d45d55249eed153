import type { VNode } from "preact";
import type { ClusterStatus, RankStatus } from "../../types.ts";
import { figure, sizeInBytes } from "../format.ts";
import { useGet } from "../hooks.ts";
import { Figures, Problem, Title, When } from "../parts.tsx";
import { LoadBars } from "../pictures/load.tsx";

const REFRESH_MS = 1000;

function Cluster({ ranks, busy, waiting, restarts, problem }: ClusterStatus): VNode {
  const hosts = [...new Set(ranks.map(({ host }) => host))];
  const longest = Math.max(...ranks.map(({ computeSeconds, waitSeconds }) => computeSeconds + waitSeconds));
  const noted = (rank: RankStatus): RankStatus & { note: string } => ({
    ...rank,
    note: `process ${rank.pid}, ${sizeInBytes(rank.memoryBytes)} in memory`,
  });
  return (
    <>
      <Problem text={problem && `The ranks cannot start: ${problem}`} />
      <div class="card">
        <Figures
          items={{
            Hosts: figure(hosts.length),
            Ranks: figure(ranks.length),
            State: problem ? "Down" : busy ? "Busy" : "Idle",
            "In the queue": figure(waiting),
            Restarts: figure(restarts),
          }}
        />
      </div>
      <p class="note">
        Over all jobs that have finished since the server started. A rank waits for messages, and for slower ranks.
      </p>
      {hosts.map((host) => (
        <section key={host} class="card host">
          <h2>{host}</h2>
          <LoadBars ranks={ranks.filter((rank) => rank.host === host).map(noted)} longest={longest} />
        </section>
      ))}
    </>
  );
}

export function ClusterView(): VNode {
  return (
    <>
      <Title text="Cluster" />
      <When loaded={useGet<ClusterStatus>("cluster", REFRESH_MS)}>{(status) => <Cluster {...status} />}</When>
    </>
  );
}
