import type { VNode } from "preact";
import type { JobDetails, JobStatus } from "../../types.ts";
import { call, pathOf } from "../client.ts";
import { duration, sizeInBytes } from "../format.ts";
import { isUnfinished, useActor } from "../hooks.ts";
import { Problem, ProgressLine, Scroller } from "../parts.tsx";
import { pictureOf } from "../pictures/index.ts";
import { LoadBars } from "../pictures/load.tsx";

export function timeTaken({ started, ended }: JobStatus): string {
  return started && ended ? duration((Date.parse(ended) - Date.parse(started)) / 1000) : "";
}

/** How a job stands, unless it is done. */
export function JobState({ job }: { job: JobStatus }): VNode {
  const { error, act } = useActor();
  const cancel = (): Promise<void> => act(() => call("POST", pathOf("jobs", job.id, "cancel")));
  return (
    <>
      {isUnfinished(job) && (
        <ProgressLine label={job.state === "queued" ? "Waiting for its turn" : "Running"} progress={job.progress}>
          <button type="button" onClick={cancel}>
            Cancel
          </button>
        </ProgressLine>
      )}
      {job.state === "cancelled" && <output class="empty">This job was cancelled.</output>}
      <Problem text={job.error ?? error} />
    </>
  );
}

function Result({ job }: { job: JobDetails }): VNode {
  const { result, text, abridged, load } = job;
  const picture = pictureOf(job);
  const words = (
    <Scroller label="Summary">
      <pre>{text}</pre>
    </Scroller>
  );
  return (
    <>
      <div class="finish">
        <output>Done in {timeTaken(job)}</output>
        {result && (
          <a class="button" href={`.${result.url}`} download>
            Download the full result ({sizeInBytes(result.bytes)})
          </a>
        )}
      </div>
      {picture ?? words}
      {abridged && <p class="note">This summary is cut short. The download has everything.</p>}
      {picture && (
        <details>
          <summary>Summary as text</summary>
          {words}
        </details>
      )}
      <details>
        <summary>Compute and waiting</summary>
        <LoadBars ranks={load!.map((own, rank) => ({ ...own, rank }))} />
      </details>
    </>
  );
}

export function JobPanel({ job }: { job: JobDetails }): VNode {
  return (
    <>
      {job.state === "done" ? <Result job={job} /> : <JobState job={job} />}
      <label class="field command">
        The command that repeats it
        <textarea readOnly value={job.commandLine} onFocus={(event) => event.currentTarget.select()} />
      </label>
    </>
  );
}
