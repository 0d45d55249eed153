import { encode, onMessages } from "../../src/control/channel.ts";
import { ENDING_SIGNALS } from "../../src/control/process.ts";
import {
  type FromAgent,
  HEARTBEAT_MS,
  LAUNCHER_STDIN_FD,
  SILENT_BEATS_LIMIT,
  type ToAgent,
} from "../../src/control/protocol.ts";
import { Agent } from "./agent.ts";

/**
 * Makes this process an agent that speaks on its standard streams, and lives as long as its link to the launcher.
 * The end of the pipe tells when a launcher on this machine is gone. Its silence only says that it is busy.
 */
export function serveLauncher(launcherIsLocal: boolean): void {
  const { stdin: input, stdout: output } = process;
  let silentBeats = 0;
  let suspended = false;
  let abandoned = false;
  let stopped = false;

  function send(message: FromAgent): void {
    if (!abandoned && !output.write(encode(message))) agent.setCongested(true);
  }

  /** The ranks are ended without a word: the launcher is gone, or will name this host, and not a rank, as the cause. */
  function abandon(): void {
    if (stopped) process.exit(1);
    abandoned = true;
    agent.obey({ type: "stop", signal: "SIGTERM" });
  }

  const agent = new Agent({
    send,
    stdin: launcherIsLocal ? LAUNCHER_STDIN_FD : "pipe",
    descriptor: output.fd,
    onStopped(): void {
      stopped = true;
      if (abandoned) process.exit(1);
      output.write("", () => process.exit(0));
    },
  });

  onMessages<ToAgent>(input, (message) => {
    if (message.type === "suspend") suspended = message.suspended;
    agent.obey(message);
  });
  input.on("end", abandon).on("error", abandon);
  input.on("data", () => {
    silentBeats = 0;
  });
  output.on("error", abandon).on("drain", () => agent.setCongested(false));
  for (const signal of ENDING_SIGNALS) process.on(signal, abandon);
  setInterval(() => {
    send({ type: "heartbeat" });
    if (!launcherIsLocal && !suspended && ++silentBeats > SILENT_BEATS_LIMIT) abandon();
  }, HEARTBEAT_MS);
}
