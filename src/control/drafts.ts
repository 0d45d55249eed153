// Half-written files must go even if their writer is killed, so another process has to know of each.

import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { uniqueWord } from "./process.ts";

const SENTINEL = 'trap "" HUP INT TERM; read -r _; exec rm -f -- "$1"';

let jobFolder: string | undefined;

/** A rank's watchdog removes whatever the links named `draft-*` in this folder point to. */
export function leaveDraftsToWatchdog(folder: string): void {
  jobFolder = folder;
}

/** Call it before the file is made. It gives the function to call once the file is gone. */
export async function guardDraft(draft: string): Promise<() => void> {
  if (jobFolder !== undefined) {
    const link = join(jobFolder, `draft-${uniqueWord()}`);
    symlinkSync(draft, link);
    return () => rmSync(link, { force: true });
  }
  const { spawn } = await import("node:child_process");
  const shell = spawn("/bin/sh", ["-c", SENTINEL, "tutti-watchdog", draft], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // Where no shell can be started, the file is still written.
  shell.on("error", () => {}).unref();
  return () => void shell.kill("SIGKILL");
}
