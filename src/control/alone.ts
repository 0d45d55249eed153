import { writeSync } from "node:fs";
import { hostname } from "node:os";
import { Census } from "./census.ts";
import { isInputError } from "./error-report.ts";
import type { NetworkSettings } from "./network.ts";
import { describeIdle, stuckError } from "./rank-report.ts";
import type { IdleReport, Supervised, Supervisor } from "./supervisor.ts";

/** Watches over a world of one, which nothing has launched. */
export class Alone implements Supervisor {
  readonly rank = 0;
  readonly hosts = [hostname()];
  readonly network: NetworkSettings = { transport: "auto" };
  readonly #census = new Census(this.hosts);
  #rank: Supervised | undefined;

  async exchange<Card>(card: Card): Promise<Card[]> {
    return [card];
  }

  fail(error: Error): void {
    writeSync(2, `tutti: ${error.message}\n`);
    this.abort(isInputError(error) ? 2 : 1);
  }

  abort(code: number): never {
    process.exit(code);
  }

  supervise(rank: Supervised): void {
    this.#rank = rank;
  }

  idle(report: IdleReport): void {
    const verdict = this.#census.idle(0, report);
    if (verdict?.kind === "finished") this.#rank!.close();
    else if (verdict) this.fail(stuckError(verdict, [describeIdle(report)], this.hosts));
  }
}
