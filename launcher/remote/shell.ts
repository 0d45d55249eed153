import { spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";

/** Where to log in. What is left out comes from the user's ssh config. */
export interface Login {
  readonly name: string;
  readonly user?: string;
  readonly port?: number;
}

/** A plain `sh` on another host. Scripts and files reach it on stdin, so nothing depends on a login shell's quoting. */
export interface Shell {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Settles with how the shell, or the connection to it, ended: `ssh exited with status 255`. */
  readonly ended: Promise<string>;
}

/** A way to reach hosts. Aborting the signal drops the connection at once, at any stage. */
export type OpenShell = (login: Login, signal: AbortSignal) => Promise<Shell>;

/** The shell behind a local command such as `ssh pc2 sh`. */
export function commandShell(
  [command, ...words]: readonly string[],
  signal: AbortSignal,
  env?: NodeJS.ProcessEnv,
): Shell {
  const child = spawn(command, words, { signal, env });
  const ended = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(`${command} could not be run (${error.message})`));
    child.on("exit", (status, killer) => resolve(describeExit(command, status, killer)));
  });
  // Its own children may outlive it and hold these open.
  signal.addEventListener("abort", () => {
    for (const stream of child.stdio) stream?.destroy();
  });
  return { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, ended };
}

export function describeExit(subject: string, status: number | null, killer?: string | null): string {
  return status === null ? `${subject} was killed by ${killer}` : `${subject} exited with status ${status}`;
}

/** Reaches hosts through `COMMAND [-p PORT] [USER@]HOST sh`. */
export function rshShells(command: readonly string[]): OpenShell {
  return async (login, signal) => commandShell([...command, ...destination(login), "sh"], signal);
}

/** A login in the words of ssh's command line. */
export function destination({ name, user, port }: Login): string[] {
  return [...(port === undefined ? [] : ["-p", String(port)]), user === undefined ? name : `${user}@${name}`];
}
