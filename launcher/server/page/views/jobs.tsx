import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { JobStatus } from "../../types.ts";
import { call, pathOf } from "../client.ts";
import { moment } from "../format.ts";
import { useActor, useGet, useJob } from "../hooks.ts";
import { DeleteButton, Empty, Problem, Table, Title, When } from "../parts.tsx";
import { link } from "../route.ts";
import { toolOf } from "../tools.ts";
import { JobPanel, timeTaken } from "./job-panel.tsx";

const REFRESH_MS = 700;
const JOBS_AT_A_TIME = 50;

function nameOf({ command, subjects }: JobStatus): string {
  return `${command}: ${subjects.join(", ")}`;
}

export function JobsView(): VNode {
  const [before, setBefore] = useState<string>();
  const jobs = useGet<JobStatus[]>(`jobs?limit=${JOBS_AT_A_TIME}${before ? `&before=${before}` : ""}`, REFRESH_MS);
  const { error, act } = useActor();
  const rowOf = (job: JobStatus): (VNode | string)[] => [
    <a key={job.id} href={link("jobs", job.id)}>
      {nameOf(job)}
    </a>,
    <span key={job.id} class={`badge ${job.state}`}>
      {job.progress ? `${job.progress.stage}, ${Math.floor(100 * job.progress.fraction)}%` : job.state}
    </span>,
    moment(job.submitted),
    timeTaken(job),
    <DeleteButton
      key={job.id}
      what={`the job ${nameOf(job)}`}
      onDelete={() => act(() => call("DELETE", pathOf("jobs", job.id)))}
    />,
  ];
  const last = jobs.value?.[JOBS_AT_A_TIME - 1];
  return (
    <>
      <Title text="Jobs" />
      <Problem text={error} />
      <When loaded={jobs}>
        {(list) =>
          list.length === 0 ? (
            <Empty>No jobs here. Open a dataset to start one.</Empty>
          ) : (
            <Table
              label="Jobs"
              header={["Job", "State", "Submitted", "Took", ""]}
              rows={list.map(rowOf)}
              figures={(column) => column > 2}
            />
          )
        }
      </When>
      <p class="pager">
        {before && (
          <button type="button" onClick={() => setBefore(undefined)}>
            Newest
          </button>
        )}
        {last && (
          <button type="button" onClick={() => setBefore(last.id)}>
            Older
          </button>
        )}
      </p>
    </>
  );
}

export function JobView({ id }: { id: string }): VNode {
  const view = (job: JobStatus): VNode => {
    const [subject] = job.subjects;
    const hasForm = toolOf(job.command) && Object.values(job.options)[0] === `datasets/${subject}`;
    return (
      <>
        <Title text={nameOf(job)}>
          {hasForm && <a href={link("datasets", subject, job.command, id)}>Change it and run it again</a>}
        </Title>
        <section class="card result" aria-label="Result">
          <JobPanel job={job} />
        </section>
      </>
    );
  };
  return <When loaded={useJob(id)}>{(job) => view(job!)}</When>;
}
