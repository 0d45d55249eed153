import { appointSupervisor } from "../../src/comm/init.ts";
import { AgentLink } from "../../src/control/agent-link.ts";
import { leaveDraftsToWatchdog } from "../../src/control/drafts.ts";
import { HAS_CHANNEL } from "../../src/control/protocol.ts";
import { installLoader } from "./loader.ts";

/** Output is written before a call returns, as to a terminal, so none is lost to `process.exit` or a kill. */
function writeSynchronously(stream: NodeJS.WriteStream): void {
  (stream as { _handle?: { setBlocking(blocking: boolean): void } })._handle?.setBlocking(true);
}

/** Changing a flag makes Node compile its own modules afresh, so it waits until most have been loaded. */
const SETTLING_MS = 100;

/**
 * Where ranks take every core, V8's helper threads get none. Each collection would wait for them, and a hot loop would
 * stay in the interpreter until they had compiled it.
 */
function workAloneIfCrowded({ hosts, rank }: AgentLink): void {
  const decide = async (): Promise<void> => {
    const [{ availableParallelism }, { setFlagsFromString }] = await Promise.all([
      import("node:os"),
      import("node:v8"),
    ]);
    const ranksHere = hosts.filter((host) => host === hosts[rank]).length;
    if (2 * ranksHere > availableParallelism()) setFlagsFromString("--no-parallel-scavenge --no-concurrent-osr");
  };
  setTimeout(decide, SETTLING_MS).unref();
}

/** Makes this process a rank, ready to load its program. */
export function enlist(): AgentLink {
  delete process.env[HAS_CHANNEL];
  const link = new AgentLink();
  appointSupervisor(link);
  leaveDraftsToWatchdog(link.network.folder!);
  Object.assign(process.env, link.assignment.lateEnv);
  writeSynchronously(process.stdout);
  writeSynchronously(process.stderr);
  workAloneIfCrowded(link);
  const { program } = link.assignment.task;
  if (program) {
    process.setSourceMapsEnabled(true);
    if (!program.bundle) installLoader(program);
  }
  return link;
}
