import type { JobDetails, Submission } from "../types.ts";

export const NO_ANSWER = "The server does not answer. Is tutti serve still running?";
const LOCKED = "This page needs the server's token. Open the link that tutti serve printed when it last started.";

/** Takes the token out of the link, and so out of the address bar and its history. Says whether there was one. */
export function adoptToken(): boolean {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!token) return false;
  // A cookie would also go to every other server on this machine.
  localStorage.token = token;
  history.replaceState(null, "", "#/");
  return true;
}

export function credentials(): Record<string, string> {
  localStorage.client ??= `browser ${Math.random().toString(36).slice(2)}`;
  return { Authorization: `Bearer ${localStorage.token}`, "Tutti-Client": localStorage.client };
}

/** A path whose parts are names, whatever characters they hold. */
export function pathOf(...parts: string[]): string {
  return parts.map(encodeURIComponent).join("/");
}

export function answerOf<Answer>(status: number, text: string): Answer {
  if (status === 401) throw new Error(LOCKED);
  const answer = text ? JSON.parse(text) : undefined;
  if (status >= 400) throw new Error(answer.error);
  return answer;
}

export async function call<Answer>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Answer> {
  const request = { method, headers: credentials(), body: JSON.stringify(body), signal };
  const response = await fetch(`api/${path}`, request).catch(() => Promise.reject(new Error(NO_ANSWER)));
  return answerOf(response.status, await response.text());
}

export function get<Answer>(path: string, signal?: AbortSignal): Promise<Answer> {
  return call("GET", path, undefined, signal);
}

export function submit(submission: Submission): Promise<JobDetails> {
  return call("POST", "jobs", submission);
}
