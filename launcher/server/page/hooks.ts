import { useEffect, useState } from "preact/hooks";
import type { JobDetails, JobStatus } from "../types.ts";
import { get, pathOf } from "./client.ts";

const RETRY_MS = 1000;
/** The server answers sooner if the job ends. */
const PROGRESS_SECONDS = 0.25;

export interface Loaded<Value> {
  readonly value?: Value;
  readonly error?: string;
}

/**
 * Loads anew when `key` changes, and again after as many milliseconds as `again` says. It keeps the last value through
 * an error.
 */
export function useLoad<Value>(
  key: string,
  load: (signal: AbortSignal, earlier?: Value) => Promise<Value>,
  again: (value?: Value) => number | undefined = () => undefined,
): Loaded<Value> {
  const [state, setState] = useState<Loaded<Value> & { key?: string }>({});
  useEffect(() => {
    const leaving = new AbortController();
    let timer: number | undefined;
    let value: Value | undefined;
    async function refresh(): Promise<void> {
      let error: string | undefined;
      try {
        value = await load(leaving.signal, value);
      } catch (failure) {
        error = (failure as Error).message;
      }
      if (leaving.signal.aborted) return;
      setState({ key, value, error });
      const pause = again(value);
      if (pause !== undefined) timer = window.setTimeout(refresh, error ? RETRY_MS : pause);
    }
    void refresh();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [key]);
  return state.key === key ? state : {};
}

/** With `everyMs`, it stays up to date. */
export function useGet<Value>(path: string, everyMs?: number): Loaded<Value> {
  return useLoad(
    path,
    (signal) => get<Value>(path, signal),
    () => everyMs,
  );
}

export function isUnfinished({ state }: JobStatus): boolean {
  return state === "queued" || state === "running";
}

/** Follows a job to its end. */
export function useJob(id: string | undefined): Loaded<JobDetails | undefined> {
  return useLoad<JobDetails | undefined>(
    id ?? "",
    async (signal) => (id ? get(`${pathOf("jobs", id)}?wait=${PROGRESS_SECONDS}`, signal) : undefined),
    (job) => (job && isUnfinished(job) ? 0 : undefined),
  );
}

export interface Actor {
  readonly error?: string;
  /** Runs something that the user has asked for, and keeps its failure. */
  act(action: () => Promise<unknown>): Promise<void>;
}

export function useActor(): Actor {
  const [error, setError] = useState<string>();
  async function act(action: () => Promise<unknown>): Promise<void> {
    setError(undefined);
    await action().catch((failure: Error) => failure.name === "AbortError" || setError(failure.message));
  }
  return { error, act };
}
