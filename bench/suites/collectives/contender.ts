// A job that stays up and times one cell when told to. Cores drift near to and far from each other within seconds, so
// contenders are compared cell by cell, back to back, and not run by run.
//
// Each rank reads orders, `OPERATION BYTES ROUNDS`, from a named pipe of its own, FOLDER/RANK, where it sleeps between
// them. Rank 0 answers each on standard output with the microseconds a round and a checksum of the results.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type Operation, roundsFor } from "../../../launcher/bench/loops.ts";

const BATCH_MILLISECONDS = 12;
const WARM_UP_BATCHES = 2;

export interface Cell {
  operation: Operation;
  bytes: number;
}

export interface Measurement {
  microseconds: number;
  /** Absent from a contender that computes nothing. */
  checksum: number | undefined;
}

export class Contender {
  private readonly folder = mkdtempSync(join(tmpdir(), "tutti-bench-"));
  private readonly pipes: number[];
  private readonly answers: AsyncIterator<string>;
  private readonly exited: Promise<unknown>;

  constructor(
    readonly name: string,
    ranks: number,
    command: (folder: string) => string[],
  ) {
    const paths = Array.from({ length: ranks }, (_, rank) => join(this.folder, String(rank)));
    execFileSync("mkfifo", paths);
    this.pipes = paths.map((path) => openSync(path, "r+"));
    const [program, ...args] = command(this.folder);
    const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
    this.exited = once(child, "close");
    this.answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  }

  /** Runs the cell until it is warm, and gives the number of rounds that fill a batch. */
  async calibrate(cell: Cell): Promise<number> {
    let { microseconds } = await this.time(cell, cell.bytes > 2 ** 16 ? 2 : 100);
    for (let batch = 0; batch < WARM_UP_BATCHES && microseconds < 1000; batch++) {
      ({ microseconds } = await this.time(cell, roundsFor(BATCH_MILLISECONDS, microseconds)));
    }
    return roundsFor(BATCH_MILLISECONDS, microseconds);
  }

  async time({ operation, bytes }: Cell, rounds: number): Promise<Measurement> {
    for (const pipe of this.pipes) writeSync(pipe, `${operation} ${bytes} ${rounds}\n`);
    const { value, done } = await this.answers.next();
    if (done) throw new Error(`${this.name} ended during ${operation} of ${bytes} bytes`);
    const [microseconds, checksum] = value.split(" ").map(Number);
    return { microseconds, checksum };
  }

  async stop(): Promise<void> {
    for (const pipe of this.pipes) closeSync(pipe);
    await this.exited;
    rmSync(this.folder, { recursive: true });
  }
}
