import { spawn } from "node:child_process";
import { ENDING_SIGNALS } from "../../src/control/process.ts";
import { serveLauncher } from "./serve-launcher.ts";

function leadsProcessGroup(): boolean {
  try {
    return process.kill(-process.pid, 0);
  } catch {
    return false;
  }
}

// The ranks and their children are ended as the agent's process group, so nothing else may be in it.
if (leadsProcessGroup()) {
  serveLauncher(process.argv[2] === "--local");
} else {
  const leader = spawn(process.execPath, process.argv.slice(1), { detached: true, stdio: "inherit" });
  leader.on("exit", (code) => process.exit(code ?? 1));
  for (const signal of ENDING_SIGNALS) process.on(signal, () => leader.kill(signal));
}
