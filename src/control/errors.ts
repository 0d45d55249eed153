export type ErrorCode = `ERR_TUTTI_${string}`;

/** Every error that Tutti raises on purpose. Programs test `code`; people read `message`. */
export class TuttiError extends Error {
  override name = "TuttiError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Bad usage or bad input. A command prints the message alone, without a stack, and exits with status 2. */
export class InputError extends TuttiError {
  override name = "InputError";

  constructor(message: string, options?: ErrorOptions) {
    super("ERR_TUTTI_INPUT", message, options);
  }
}

/** What another process has sent cannot be what Tutti writes: it was changed on the way, or somebody else wrote it. */
export function damaged(what: string, cause?: unknown): TuttiError {
  const detail = cause instanceof Error ? `: ${cause.message}` : "";
  return new TuttiError("ERR_TUTTI_DAMAGED", `${what} is damaged${detail}`, { cause });
}
