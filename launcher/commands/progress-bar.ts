import { createRequire } from "node:module";
import type { SingleBar } from "cli-progress";
import type { Progress } from "../session/residents.ts";

/** A job that ends sooner shows no bar. */
const DELAY_MS = 300;

/** Progress on standard error, if that is a terminal. It draws when it is told, so it works in a busy process too. */
export class ProgressBar {
  readonly #showFrom = Date.now() + DELAY_MS;
  #bar: SingleBar | undefined;

  readonly update = ({ stage, fraction }: Progress): void => {
    if (Date.now() < this.#showFrom || !process.stderr.isTTY) return;
    if (!this.#bar) {
      const { SingleBar, Presets }: typeof import("cli-progress") = createRequire(import.meta.url)("cli-progress");
      // Lines stay wrapped and the cursor shown, so that a kill leaves the terminal as it was.
      const format = "{bar} {percentage}% {stage}";
      this.#bar = new SingleBar({ format, barsize: 30, clearOnComplete: true, linewrap: true }, Presets.shades_classic);
      this.#bar.start(1, fraction, { stage });
    }
    this.#bar.update(fraction, { stage });
  };

  close(): void {
    this.#bar?.stop();
  }
}
