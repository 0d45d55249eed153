// The agent of a remote host. It speaks on its standard streams, and lives as long as its link to the launcher.

import { encode, onMessages } from "../../src/control/channel.ts";
import { ENDING_SIGNALS } from "../../src/control/process.ts";
import { type FromAgent, HEARTBEAT_MS, SILENT_BEATS_LIMIT, type ToAgent } from "../../src/control/protocol.ts";
import { Agent } from "./agent.ts";

const { stdin: input, stdout: output } = process;
let silentBeats = 0;
let suspended = false;
let abandoned = false;
let cleared = false;

function send(message: FromAgent): void {
  if (!abandoned && !output.write(encode(message))) agent.setCongested(true);
}

/** The ranks are ended without a word: the launcher is gone, or will name this host, and not a rank, as the cause. */
function abandon(): void {
  if (cleared) process.exit(1);
  abandoned = true;
  agent.obey({ type: "stop", signal: "SIGTERM" });
}

const agent = new Agent({
  send,
  stdin: "pipe",
  descriptor: output.fd,
  onCleared(): void {
    cleared = true;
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
  if (!suspended && ++silentBeats > SILENT_BEATS_LIMIT) abandon();
}, HEARTBEAT_MS);
