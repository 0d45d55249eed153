import { textTable } from "../text-table.ts";
import type { Findings, HostRecord, LinkRecord } from "./examine.ts";

function shown(value: number | undefined, unit: string = "", digits: number = 0): string {
  return value === undefined ? "-" : value.toFixed(digits) + unit;
}

function hostRow({ name, version = "-", platform = "-", loginMs, cores, ranks, clockMs }: HostRecord): string[] {
  const clock = (clockMs !== undefined && clockMs > 0 ? "+" : "") + shown(clockMs, " ms");
  return [name, version, platform, shown(loginMs, " ms"), shown(cores), shown(ranks), clock];
}

function linkRow({ from, to, address = "unreachable", latencyMicroseconds, bytesPerSecond }: LinkRecord): string[] {
  const megabytes = bytesPerSecond && bytesPerSecond / 1e6;
  return [from, to, address, shown(latencyMicroseconds, " µs"), shown(megabytes, " MB/s", megabytes! < 10 ? 1 : 0)];
}

export function describeFindings({ hosts, links, problems, warnings }: Findings): string {
  const list = (label: string, items: readonly string[]): string[] =>
    items.map((item) => `${label}: ${item.replaceAll("\n", "\n  ")}`);
  const verdict = `${problems.length} problem${problems.length === 1 ? "" : "s"} would stop a job.`;
  return [
    textTable(["Host", "Node", "System", "Login", "Cores", "Ranks", "Clock"], hosts.map(hostRow), 3),
    ...(links.length > 0 ? [textTable(["From", "To", "Address", "Latency", "Bandwidth"], links.map(linkRow), 3)] : []),
    ...list("Warning", warnings),
    ...list("Problem", problems),
    problems.length > 0 ? verdict : "Ready to run jobs.",
  ].join("\n\n");
}
