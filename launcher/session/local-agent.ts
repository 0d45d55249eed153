import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { runtimeFile } from "../paths.ts";

// The command's entrance and its runtime are built apart, and each has a copy of this file.
const SPARE = Symbol.for("tutti.spareAgent");
const holder = globalThis as { [SPARE]?: ChildProcess };

function spawnAgent(stdin: number | undefined): ChildProcess {
  // The ranks' variables come in a message. Here they could only slow the start, as NODE_EXTRA_CA_CERTS does.
  const { PATH, LD_LIBRARY_PATH } = process.env;
  return spawn(process.execPath, [runtimeFile("agent"), "--local"], {
    detached: true,
    env: { PATH, LD_LIBRARY_PATH },
    stdio: ["pipe", "pipe", "pipe", stdin ?? "ignore"],
  });
}

function setReferenced(agent: ChildProcess, referenced: boolean): void {
  for (const part of [agent, ...(agent.stdio as unknown as (Socket | null)[])]) part?.[referenced ? "ref" : "unref"]();
}

/** Lets an agent start on another core while the command loads. If nobody takes it, it ends with the command. */
export function startSpareAgent(): void {
  const agent = spawnAgent(0).on("error", () => {});
  if (agent.pid === undefined) return;
  setReferenced(agent, false);
  holder[SPARE] = agent;
}

/** `stdin` is a descriptor for rank 0, which then reads it with nothing in between. */
export function takeLocalAgent(stdin: number | undefined): ChildProcess {
  const spare = holder[SPARE];
  if (!spare || (stdin ?? 0) !== 0) return spawnAgent(stdin);
  delete holder[SPARE];
  setReferenced(spare, true);
  return spare;
}
