import { encode, onMessages } from "../../src/control/channel.ts";
import { type FromAgent, HEARTBEAT_MS, SILENT_BEATS_LIMIT, type ToAgent } from "../../src/control/protocol.ts";
import { Agent } from "../agent/agent.ts";
import type { RemoteAgent } from "../hosts/cluster.ts";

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
export function connectHere(stdin: number | undefined, listener: Listener): Connection {
  let close!: () => void;
  const closed = new Promise<string>((resolve) => {
    close = (): void => resolve("its agent has ended");
  });
  const agent = new Agent({ send: listener, stdin, onCleared: close });
  return { closed, send: (message) => agent.obey(message), abandon: close };
}

/** An agent on another host, whose life is watched by heartbeats. */
export function connectTo(agent: RemoteAgent, listener: Listener): Connection {
  const { stream } = agent;
  const send = (message: ToAgent): void => void stream.write(encode(message));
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
    stream.destroy();
    return [why, agent.diagnostics()].join("\n").trim();
  });
  onMessages(stream, listener);
  const ended = (): void => close("its agent has ended, or the connection has closed");
  stream
    .on("data", () => {
      silentBeats = 0;
    })
    .on("error", (error) => close(error.message))
    .on("end", ended)
    .on("close", ended)
    .resume();
  if (stream.destroyed) ended();
  return { closed, send, abandon: () => close("it was given up") };
}
