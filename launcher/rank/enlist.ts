import { appointSupervisor } from "../../src/comm/init.ts";
import { AgentLink } from "../../src/control/agent-link.ts";
import { HAS_CHANNEL } from "../../src/control/protocol.ts";
import { installLoader } from "./loader.ts";

/** Output is written before a call returns, as to a terminal, so none is lost to `process.exit` or a kill. */
function writeSynchronously(stream: NodeJS.WriteStream): void {
  (stream as { _handle?: { setBlocking(blocking: boolean): void } })._handle?.setBlocking(true);
}

/** Makes this process a rank, ready to load its program. */
export function enlist(): AgentLink {
  delete process.env[HAS_CHANNEL];
  const link = new AgentLink();
  appointSupervisor(link);
  Object.assign(process.env, link.assignment.lateEnv);
  writeSynchronously(process.stdout);
  writeSynchronously(process.stderr);
  const { program } = link.assignment.task;
  if (program) {
    process.setSourceMapsEnabled(true);
    if (!program.bundle) installLoader(program);
  }
  return link;
}
