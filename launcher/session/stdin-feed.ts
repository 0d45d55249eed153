import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import type { Connection } from "./connection.ts";

const WINDOW_BYTES = 2 ** 20;

/** Carries input to a rank 0 on another host, no faster than it reads. */
export class StdinFeed {
  readonly #source: Readable;
  #underWay = 0;

  constructor(descriptor: number, connection: Connection, onError: (error: Error) => void) {
    this.#source = descriptor === 0 ? process.stdin : createReadStream("", { fd: descriptor, autoClose: false });
    this.#source
      .on("data", (bytes: Buffer) => {
        connection.send({ type: "stdin", bytes });
        this.#underWay += bytes.length;
        if (this.#underWay >= WINDOW_BYTES) this.#source.pause();
      })
      .on("end", () => connection.send({ type: "stdin" }))
      .on("error", onError);
  }

  taken(length: number): void {
    this.#underWay -= length;
    if (this.#underWay < WINDOW_BYTES) this.#source.resume();
  }

  close(): void {
    this.#source.destroy();
  }
}
