import { type Host, listHosts } from "../hosts/hosts.ts";
import { Logins } from "../hosts/logins.ts";
import { place } from "../hosts/placement.ts";
import { launch } from "../launch.ts";
import { chosenNetwork } from "../network.ts";
import { runtimeFile } from "../paths.ts";
import type { PlacementOptions } from "../session/options.ts";
import { median } from "../statistics.ts";
import type { Timing } from "./measure.ts";
import { Patient, PROBE, type Vitals } from "./patient.ts";
import type { Door, Reach, SelfCheck } from "./probe.ts";

/** A host that could not be reached has only its name. */
export interface HostRecord extends Partial<Vitals> {
  readonly name: string;
  ranks?: number;
}

/** One direction of a pair. Without an address, `from` cannot reach `to`. */
export interface LinkRecord {
  readonly from: string;
  readonly to: string;
  readonly address?: string;
  latencyMicroseconds?: number;
  bytesPerSecond?: number;
}

export interface Findings {
  readonly hosts: HostRecord[];
  readonly links: LinkRecord[];
  /** What would stop a job. */
  readonly problems: string[];
  readonly warnings: string[];
}

interface Admitted {
  readonly patient: Patient;
  readonly door: Door;
}

const CLOCK_TOLERANCE_MS = 1000;
/** A link is slow if the typical one is this many times as fast. */
const SLOW_LINK_FACTOR = 4;

export async function examine(options: PlacementOptions, signal: AbortSignal): Promise<Findings> {
  const hosts = await listHosts(options);
  const findings: Findings = {
    hosts: hosts.map(({ label }) => ({ name: label })),
    links: [],
    problems: [],
    warnings: [],
  };
  const finished = new AbortController();
  const stop = (): void => finished.abort();
  signal.addEventListener("abort", stop);
  let connected: Host[];
  try {
    const admitted = await checkHosts(hosts, options, findings, finished.signal);
    connected = await checkReach(admitted, findings);
  } finally {
    signal.removeEventListener("abort", stop);
    stop();
  }
  signal.throwIfAborted();
  await checkPlacement(hosts, options, findings);
  if (connected.length > 0) await timeLinks(connected, options, findings, signal);
  return findings;
}

async function checkHosts(
  hosts: readonly Host[],
  options: PlacementOptions,
  findings: Findings,
  signal: AbortSignal,
): Promise<Admitted[]> {
  const network = chosenNetwork(options);
  const remote = hosts.filter((host) => !host.local);
  const logins = await Logins.open(remote, options, { signal, supply: remote[0] && { script: PROBE } });
  const supplied = Promise.allSettled(remote.map((host) => logins.get(host).supply()));
  const outcomes = await Promise.allSettled(
    hosts.map(async (host, index): Promise<Admitted> => {
      const patient = await (host.local
        ? supplied.then(() => Patient.here(host, signal))
        : Patient.there(host, logins.get(host), supplied));
      Object.assign(findings.hosts[index], patient.vitals);
      const { door, networkFault, zeromqFault, koffiFault } = await patient.ask<SelfCheck>(network);
      if (zeromqFault) throw new Error(`ZeroMQ does not load on ${patient.vitals.platform}: ${zeromqFault}`);
      if (door === undefined) throw new Error(networkFault);
      if (koffiFault) {
        findings.warnings.push(`${host.label}: its ranks cannot share memory, so they will use sockets: ${koffiFault}`);
      }
      return { patient, door };
    }),
  );
  for (const { name, clockMs = 0 } of findings.hosts) {
    if (Math.abs(clockMs) < CLOCK_TOLERANCE_MS) continue;
    const offset = `${(Math.abs(clockMs) / 1000).toFixed(1)} s ${clockMs > 0 ? "ahead of" : "behind"}`;
    findings.warnings.push(`${name}: its clock is ${offset} this machine's, which skews traces and logs. On both, run:
  sudo timedatectl set-ntp true`);
  }
  return outcomes.flatMap((outcome, index) => {
    if (outcome.status === "fulfilled") return [outcome.value];
    findings.problems.push(`${hosts[index].label}: ${outcome.reason.message}`);
    return [];
  });
}

/** Gives hosts that all reach each other. */
async function checkReach(admitted: readonly Admitted[], findings: Findings): Promise<Host[]> {
  const doors = admitted.map(({ door }) => door);
  const hosts = admitted.map(({ patient }) => patient.host);
  const table = await Promise.all(
    admitted.map(({ patient }) =>
      patient
        .ask<Reach[]>(doors)
        .catch((error) => void findings.problems.push(`${patient.host.label}: ${error.message}`)),
    ),
  );
  const answered = [...hosts.keys()].filter((index) => table[index] !== undefined);
  const reaches = (from: number, to: number): boolean => table[from]![to].address !== undefined;
  for (const from of answered) {
    for (const to of answered.filter((other) => other !== from)) {
      findings.links.push({ from: hosts[from].label, to: hosts[to].label, address: table[from]![to].address });
    }
  }
  for (const to of answered) {
    const barred = answered.filter((from) => from !== to && !reaches(from, to));
    if (barred.length === 0) continue;
    const failures = [...new Set(barred.flatMap((from) => table[from]![to].failures))].join("; ");
    findings.problems.push(`${hosts[to].label}: it cannot be reached from ${barred.map((from) => hosts[from].label).join(", ")} (${failures}).
If a firewall is in the way, open some TCP ports on each host and name them with --port-range, for example:
  sudo ufw allow 7000:7099/tcp
If the hosts have several networks, choose one with --interface.`);
  }
  const friends = (host: number): number[] =>
    answered.filter((other) => other === host || (reaches(host, other) && reaches(other, host)));
  const chosen: number[] = [];
  for (const host of answered.toSorted((a, b) => friends(b).length - friends(a).length)) {
    if (chosen.every((other) => friends(host).includes(other))) chosen.push(host);
  }
  return chosen.map((index) => hosts[index]);
}

async function checkPlacement(hosts: readonly Host[], options: PlacementOptions, findings: Findings): Promise<void> {
  const recordOf = (host: Host): HostRecord => findings.hosts[hosts.indexOf(host)];
  if (findings.hosts.some(({ cores }) => cores === undefined)) return;
  const placement = await place(hosts, options, async (host) => recordOf(host).cores!).catch((error: Error) => {
    findings.problems.push(error.message);
  });
  if (placement === undefined) return;
  for (const host of hosts) {
    const record = recordOf(host);
    record.ranks = placement.filter((other) => other === host).length;
    if (record.ranks <= record.cores!) continue;
    findings.warnings.push(
      `${host.label}: ${record.ranks} ranks would take turns on ${record.cores} cores. For speed, give it slots=${record.cores}.`,
    );
  }
}

/** This also proves that real ranks start. */
async function timeLinks(
  hosts: Host[],
  options: PlacementOptions,
  findings: Findings,
  signal: AbortSignal,
): Promise<void> {
  const host = hosts
    .map(({ name, user, port }) => `${name}${user ? ` user=${user}` : ""}${port ? ` port=${port}` : ""}`)
    .join(",");
  const oneOnEach = { host, hostfile: undefined, ranks: undefined, perHost: undefined };
  try {
    const ranks = await launch({ ...options, ...oneOnEach, module: runtimeFile("doctor-measure"), signal });
    const timings = (await ranks.run("measure", null, { signal }).finally(() => ranks.close())) as Timing[][];
    for (const link of findings.links) {
      const [from, to] = [link.from, link.to].map((name) => hosts.findIndex(({ label }) => label === name));
      const timing = timings[from]?.find(({ peer }) => peer === to);
      link.latencyMicroseconds = timing?.latencyMicroseconds;
      link.bytesPerSecond = timing?.bytesPerSecond;
    }
  } catch (error) {
    signal.throwIfAborted();
    findings.problems.push(`a trial job failed: ${(error as Error).message}`);
  }
  warnOfSlowHosts(hosts, findings);
}

function warnOfSlowHosts(hosts: readonly Host[], { links, warnings }: Findings): void {
  const bestRates = hosts.map(({ label }) =>
    Math.max(0, ...links.filter(({ from }) => from === label).map(({ bytesPerSecond = 0 }) => bytesPerSecond)),
  );
  const typical = median(bestRates);
  for (const [index, rate] of bestRates.entries()) {
    if (rate * SLOW_LINK_FACTOR >= typical) continue;
    warnings.push(
      `${hosts[index].label}: its link is ${Math.round(typical / rate)} times slower than most, and collectives wait for it. Check its cable and switch port, and that it is not on Wi-Fi.`,
    );
  }
}
