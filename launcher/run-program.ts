import { prepareProgram } from "./program/program.ts";
import type { SessionOptions } from "./session/options.ts";
import { Session } from "./session/session.ts";

/** Starts a program on ranks. `stdin` is the descriptor that rank 0 reads. Await the session's `done`. */
export async function startProgram(
  path: string,
  args: readonly string[],
  options: SessionOptions,
  stdin?: number,
): Promise<Session> {
  const session = await Session.open(options, {
    task: async () => ({ kind: "program", program: await prepareProgram(path), args }),
    stdin,
  });
  session.referee.limit(options.timeout);
  return session;
}
