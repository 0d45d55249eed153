import { spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { encode, onMessages } from "../../src/control/channel.ts";
import { type FromAgent, HEARTBEAT_MS, SILENT_BEATS_LIMIT, type ToAgent } from "../../src/control/protocol.ts";
import { Agent } from "../agent/agent.ts";
import type { RemoteAgent } from "../hosts/cluster.ts";
import { runtimeFile } from "../paths.ts";

/** The launcher's line to one agent. */
export interface Connection {
  /** Settles with what became of the agent, in words. */
  readonly closed: Promise<string>;
  send(message: ToAgent): void;
  /** Stops waiting for the agent's end. */
  abandon(): void;
}

type Listener = (message: FromAgent) => void;

/** An agent inside this process. `stdin` is a descriptor for rank 0, which reads it with nothing in between. */
export function connectInside(stdin: number | undefined, listener: Listener): Connection {
  let close!: () => void;
  const closed = new Promise<string>((resolve) => {
    close = (): void => resolve("its agent has ended");
  });
  const agent = new Agent({ send: listener, stdin, onStopped: close });
  return { closed, send: (message) => agent.obey(message), abandon: close };
}

/** An agent in a process of its own on this machine. */
export function connectBeside(stdin: number | undefined, listener: Listener): Connection {
  // The ranks' variables come in a message. Here they could only slow the start, as NODE_EXTRA_CA_CERTS does.
  const { PATH, LD_LIBRARY_PATH } = process.env;
  const agent = spawn(process.execPath, [runtimeFile("agent"), "--local"], {
    detached: true,
    env: { PATH, LD_LIBRARY_PATH },
    stdio: ["pipe", "pipe", "pipe", stdin ?? "ignore"],
  });
  let printed = "";
  agent.stderr!.on("data", (text) => {
    printed += text;
  });
  agent.on("error", (error) => agent.stdout!.destroy(error));
  return connectStreams(agent.stdout!, agent.stdin!, listener, () => {
    agent.kill("SIGKILL");
    for (const stream of agent.stdio) stream?.destroy();
    return printed;
  });
}

export function connectRemote(agent: RemoteAgent, listener: Listener): Connection {
  return connectStreams(agent.stream, agent.stream, listener, () => {
    agent.stream.destroy();
    return agent.diagnostics();
  });
}

/** Watches the agent's life by heartbeats. `hangUp` frees the line, and gives what was printed beside it. */
function connectStreams(input: Readable, output: Writable, listener: Listener, hangUp: () => string): Connection {
  const send = (message: ToAgent): void => void output.write(encode(message));
  let close!: (why: string) => void;
  let silentBeats = 0;
  const pulse = setInterval(() => {
    send({ type: "heartbeat" });
    if (++silentBeats > SILENT_BEATS_LIMIT) close(`it has not answered for ${SILENT_BEATS_LIMIT} seconds`);
  }, HEARTBEAT_MS);
  const closed = new Promise<string>((resolve) => {
    close = resolve;
  }).then((why) => {
    clearInterval(pulse);
    return [why, hangUp().trim()].join("\n").trim();
  });
  onMessages(input, listener);
  const ended = (): void => close("its agent has ended, or the connection has closed");
  output.on("error", () => {});
  input
    .on("data", () => {
      silentBeats = 0;
    })
    .on("error", (error) => close(error.message))
    .on("end", ended)
    .on("close", ended)
    .resume();
  if (input.destroyed) ended();
  return { closed, send, abandon: () => close("it was given up") };
}
