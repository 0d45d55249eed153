import { spawn } from "node:child_process";
import { Agent } from "./agent.ts";

function leadsProcessGroup(): boolean {
  try {
    return process.kill(-process.pid, 0);
  } catch {
    return false;
  }
}

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

// The ranks and their children are ended as the agent's process group, so nothing else may be in it.
if (leadsProcessGroup()) {
  const agent = new Agent(process.stdin, process.stdout, process.argv[2] === "--local");
  for (const signal of ENDING_SIGNALS) process.on(signal, () => agent.abandon());
} else {
  const leader = spawn(process.execPath, process.argv.slice(1), { detached: true, stdio: "inherit" });
  leader.on("exit", (code) => process.exit(code ?? 1));
  for (const signal of ENDING_SIGNALS) process.on(signal, () => leader.kill(signal));
}
