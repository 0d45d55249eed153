// A rank's side of `tutti serve`.
import type { Communicator } from "../../src/comm/index.ts";
import { totalsOf } from "../../src/comm/recorder.ts";
import type { RankContext } from "../rank/context.ts";
import { jobs } from "./index.ts";
import { summaryJson } from "./job.ts";
import { type JobRequest, runJob } from "./on-rank.ts";

/** A summary passes through the server's memory, so it is cut here. The job's output file has everything. */
const LONGEST_LIST = 10_000;
const LONGEST_TEXT = 100_000;

export interface ServedRequest extends JobRequest {
  /** Whether anybody follows its progress. A report wakes the server, which a quick count would feel. */
  readonly watched: boolean;
}

export interface Answer {
  /** As `--json` prints it. */
  readonly json: string;
  readonly text: string;
  /** Whether a list was cut short. */
  readonly abridged: boolean;
}

export interface RankWork {
  readonly seconds: number;
  readonly computeSeconds: number;
  readonly bytesSent: number;
}

export interface ServedJob {
  readonly work: RankWork;
  /** From rank 0. */
  readonly answer?: Answer;
}

async function answerOf({ name, options }: JobRequest, summary: object): Promise<Answer> {
  const text = (await jobs[name]()).describe(summary, options).trimEnd();
  let abridged = false;
  const json = summaryJson(summary, (list) => {
    abridged ||= list.length > LONGEST_LIST;
    return list.slice(0, LONGEST_LIST);
  });
  return { json, text: text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}\n...` : text, abridged };
}

export async function serveJob(comm: Communicator, request: ServedRequest, context: RankContext): Promise<ServedJob> {
  if (request.watched) context.progress("starting", 0);
  const before = totalsOf(comm);
  const summary = await runJob(comm, request, context);
  const after = totalsOf(comm);
  const seconds = (after.elapsed - before.elapsed) / 1000;
  const computeSeconds = Math.max(0, seconds - (after.wait - before.wait) / 1000);
  return {
    work: { seconds, computeSeconds, bytesSent: after.bytesSent - before.bytesSent },
    answer: summary && (await answerOf(request, summary)),
  };
}
