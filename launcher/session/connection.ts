import type { Readable, Writable } from "node:stream";
import { encode, onMessages } from "../../src/control/channel.ts";
import { type FromAgent, HEARTBEAT_MS, SILENT_BEATS_LIMIT, type ToAgent } from "../../src/control/protocol.ts";
import type { RemoteAgent } from "../hosts/cluster.ts";
import { takeLocalAgent } from "./local-agent.ts";

/** The launcher's line to one agent. */
export interface Line {
  readonly input: Readable;
  readonly output: Writable;
  diagnostics(): string;
  destroy(): void;
}

export function localLine(stdin: number | undefined): Line {
  const agent = takeLocalAgent(stdin);
  let diagnostics = "";
  agent.stderr!.on("data", (text) => {
    diagnostics += text;
  });
  agent.on("error", (error) => agent.stdout!.destroy(error));
  return {
    input: agent.stdout!,
    output: agent.stdin!,
    diagnostics: () => diagnostics,
    destroy(): void {
      agent.kill("SIGKILL");
      for (const stream of agent.stdio) stream?.destroy();
    },
  };
}

export function remoteLine(agent: RemoteAgent): Line {
  const { stream } = agent;
  return { input: stream, output: stream, diagnostics: () => agent.diagnostics(), destroy: () => stream.destroy() };
}

/** Messages to and from an agent, and the watch on its life. */
export class Connection {
  /** Settles with what became of the agent, in words. */
  readonly closed: Promise<string>;
  readonly #line: Line;
  #close!: (why: string) => void;

  constructor(line: Line, listener: (message: FromAgent) => void) {
    this.#line = line;
    let silentBeats = 0;
    const pulse = setInterval(() => {
      this.send({ type: "heartbeat" });
      if (++silentBeats > SILENT_BEATS_LIMIT) this.#close(`it has not answered for ${SILENT_BEATS_LIMIT} seconds`);
    }, HEARTBEAT_MS);
    this.closed = new Promise<string>((resolve) => {
      this.#close = resolve;
    }).then((why) => {
      clearInterval(pulse);
      line.destroy();
      return [why, line.diagnostics().trim()].join("\n").trim();
    });
    onMessages(line.input, listener);
    const ended = (): void => this.#close("its agent has ended, or the connection has closed");
    line.output.on("error", () => {});
    line.input
      .on("data", () => {
        silentBeats = 0;
      })
      .on("error", (error) => this.#close(error.message))
      .on("end", ended)
      .on("close", ended)
      .resume();
    if (line.input.destroyed) ended();
  }

  send(message: ToAgent): void {
    this.#line.output.write(encode(message));
  }

  abandon(): void {
    this.#close("it was given up");
  }
}
