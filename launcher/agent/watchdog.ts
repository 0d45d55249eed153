import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { uniqueWord } from "../../src/control/process.ts";

// The shell waits for the end of its input, however that comes, and then clears the host. It costs a millisecond to
// start, where another Node would cost thirty. Its arguments are a folder and a job. Its last line of input counts: how
// the job stands, and the process groups to kill. Slurm and systemd signal every process of a job, this one too.
const SCRIPT = `
trap "" HUP INT TERM
while read -r first rest; do outcome=$first groups=$rest; done
for group in $groups; do kill -s KILL -- "-$group"; done
if [ "$outcome" != success ]; then
  for found in $(grep -lxz "TUTTI_JOB=$2" /proc/[0-9]*/environ); do
    found=\${found#/proc/}
    kill -s KILL "\${found%/environ}"
  done
fi
for link in "$1"/draft-*; do
  [ -f "$link" ] && rm -f -- "$(readlink "$link")"
done
exec rm -rf -- "$1"
`;

/** The path of a Unix socket may have about 100 bytes. */
const LONGEST_TEMPORARY_FOLDER = 48;

export interface Charge {
  /** Processes that have this as `TUTTI_JOB` are killed, unless the job succeeds. */
  readonly job: string;
  readonly temporaryFolder?: string;
  /** A descriptor to keep open, so that whoever reads it sees its end only when the host is clear. */
  readonly link?: number;
}

/** Clears up after this process, even if it is killed. */
export class Watchdog {
  /** Private to the user, and removed at the end, with the files that its `draft-*` links point to. */
  readonly folder: string;
  readonly #input: Writable;
  readonly #done: Promise<unknown>;

  constructor({ job, temporaryFolder = "", link }: Charge) {
    const fits = temporaryFolder.startsWith("/") && Buffer.byteLength(temporaryFolder) <= LONGEST_TEMPORARY_FOLDER;
    // Named before it is made, so that there is no moment at which a kill would leave it behind.
    this.folder = join(fits ? temporaryFolder : "/tmp", `tutti-${uniqueWord()}`);
    const shell = spawn("/bin/sh", ["-c", SCRIPT, "tutti-watchdog", this.folder, job], {
      detached: true,
      // Without the mark of a job that this process may itself belong to.
      env: { PATH: process.env.PATH },
      stdio: ["pipe", "ignore", "ignore", link ?? "ignore"],
    });
    this.#done = new Promise((resolve) => shell.on("exit", resolve).on("error", resolve));
    this.#input = shell.stdin!.on("error", () => {});
    try {
      mkdirSync(this.folder, { mode: 0o700 });
    } catch (error) {
      this.#input.end();
      throw error;
    }
  }

  /** Replaces the list of groups. Success spares the processes that ranks have detached on purpose. */
  update(groups: readonly number[], success: boolean): void {
    this.#input.write(`${success ? "success" : "failure"} ${groups.join(" ")}\n`);
  }

  /** For a process that lives on. Otherwise its end does the same. */
  async clear(): Promise<void> {
    this.#input.end();
    await this.#done;
  }
}
