import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";

// The shell waits for the agent's end, however that comes, and then clears the host. It costs a millisecond to start,
// where another Node would cost thirty. Its arguments are the agent's process group, the job and the job's folder.
const SCRIPT = `
read -r outcome
kill -s KILL -- "-$1"
if [ "$outcome" != success ]; then
  for found in $(grep -lxz "TUTTI_JOB=$2" /proc/[0-9]*/environ); do
    found=\${found#/proc/}
    kill -s KILL "\${found%/environ}"
  done
fi
for link in "$3"/draft-*; do
  [ -f "$link" ] && rm -f -- "$(readlink "$link")"
done
exec rm -rf -- "$3"
`;

/** The path of a Unix socket may have about 100 bytes. */
const LONGEST_TEMPORARY_FOLDER = 48;

export interface Watchdog {
  /** Private to the user. A link in it named `draft-*` marks a half-written file, which goes when the folder does. */
  readonly folder: string;
  /** Spares the processes that ranks have detached on purpose. */
  noteSuccess(): void;
}

export function startWatchdog(job: string, preferredParent: string | undefined): Watchdog {
  const fits = preferredParent?.startsWith("/") && Buffer.byteLength(preferredParent) <= LONGEST_TEMPORARY_FOLDER;
  // Named before it is made, so that there is no moment at which a kill would leave it behind.
  const folder = join(fits ? preferredParent! : "/tmp", `tutti-${Math.random().toString(36).slice(2)}`);
  const shell = spawn("/bin/sh", ["-c", SCRIPT, "tutti-watchdog", String(process.pid), job, folder], {
    detached: true,
    // It holds the link open, so the launcher sees the link end only when the host is clear.
    stdio: ["pipe", "ignore", "ignore", process.stdout.fd],
  });
  mkdirSync(folder, { mode: 0o700 });
  return { folder, noteSuccess: () => void shell.stdin!.write("success\n") };
}
