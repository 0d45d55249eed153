// Short jobs, each with a temporary folder of its own, so that a test can tell what one has left behind.
import { chmodSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { type CommandOptions, startTutti, useFolder } from "../support/index.ts";

export const JOIN = 'import { init } from "tutti";\nconst comm = await init();\n';

/** The living processes whose arguments or variables hold the text. */
export function processesMentioning(text: string) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const [cmdline, environ] = ["cmdline", "environ"].map((name) => readFileSync(`/proc/${pid}/${name}`, "utf8"));
      return (cmdline + environ).includes(text) ? [cmdline.replaceAll("\0", " ")] : [];
    } catch {
      return [];
    }
  });
}

export function useJobs() {
  const folder = useFolder();
  let count = 0;

  /** `tutti run OPTIONS program.ts`, where the program is `source`. */
  function start(options: string, source: string, settings: CommandOptions = {}) {
    const id = `job${count++}_`;
    const temporary = join(folder.path, id);
    mkdirSync(temporary);
    const program = folder.write(`${id}.ts`, source);
    const env = { TMPDIR: temporary, XDG_CACHE_HOME: join(folder.path, "cache"), ...settings.env };
    const job = startTutti(["run", ...options.split(" "), program], { cwd: folder.path, ...settings, env });
    const leftovers = () => [...processesMentioning(temporary), ...readdirSync(temporary)];
    const leavesNothing = () => vi.waitFor(() => expect(leftovers()).toEqual([]), { timeout: 10_000 });
    return { ...job, leftovers, leavesNothing };
  }

  // A host that is remote as far as the launcher knows: its "login" is a shell on this machine.
  const rsh = folder.write("rsh", '#!/bin/sh\nshift\nexec sh -c "$*"\n');
  chmodSync(rsh, 0o755);
  const remote = { host: "far:2", rsh, remoteCache: join(folder.path, "far") };
  const farAway = `-H far:2 --rsh ${rsh} --remote-cache ${remote.remoteCache}`;

  return { folder, remote, farAway, start, run: (...args: Parameters<typeof start>) => start(...args).result };
}

export function sortedLines(text: string) {
  return text.split("\n").filter(Boolean).sort();
}
