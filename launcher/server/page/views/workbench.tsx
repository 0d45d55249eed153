// One tool's form, beside its latest result.
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { OptionValue } from "../../../options.ts";
import type { Dataset, ListedDataset, Offer, Upload, Values } from "../../types.ts";
import { submit } from "../client.ts";
import { type Choice, type Choices, changed, Fields } from "../fields.tsx";
import { capitalized, columnTokens } from "../format.ts";
import { useActor, useGet, useJob } from "../hooks.ts";
import { Empty, Problem, When } from "../parts.tsx";
import { go, link } from "../route.ts";
import type { Tool } from "../tools.ts";
import { JobPanel } from "./job-panel.tsx";

interface WorkbenchProps {
  readonly dataset: Dataset;
  readonly tool: Tool;
  readonly command: string;
  readonly jobId?: string;
  readonly offer: Offer;
}

function useFiles(): Choice[] {
  const uploads = useGet<Upload[]>("uploads").value ?? [];
  const datasets = useGet<ListedDataset[]>("datasets").value ?? [];
  return [
    ...uploads.map(({ id, name }) => ({ value: `uploads/${id}`, label: name })),
    ...datasets.map(({ name }) => ({ value: `datasets/${name}`, label: `${name} (dataset)` })),
  ];
}

export function Workbench({ dataset, tool, command, jobId, offer }: WorkbenchProps): VNode {
  const [values, setValues] = useState(tool.preset);
  const { error, act } = useActor();
  const job = useJob(jobId);
  const submittedHere = useRef<string>(undefined);
  const resultBox = useRef<HTMLElement>(null);
  useEffect(() => {
    if (job.value && job.value.id !== submittedHere.current) setValues(job.value.options);
  }, [job.value?.id]);

  const { description, options } = offer.commands[command];
  const [[subject], ...declared] = Object.entries(options);
  const readsFile = Object.values(values).some((value) => String(value).startsWith("uploads/"));
  const offered = declared.filter(([, { reading }]) => readsFile || !reading);
  const main = Object.keys(tool.labels).flatMap((key) => offered.filter(([other]) => other === key));
  const columns = columnTokens(dataset.columns).map((value, at) => ({ value, label: dataset.columns[at].name }));
  const onChange = (key: string, value: OptionValue | undefined): void => {
    const cleared = value !== undefined && tool.exclusive?.includes(key) ? tool.exclusive : [];
    setValues(changed(values, { ...Object.fromEntries(cleared.map((other) => [other, undefined])), [key]: value }));
  };
  const numeric = columns.filter((_, at) => dataset.columns[at].type !== "text");
  const files = useFiles();
  const choicesFor = (key: string): Choices => ({ columns: tool.numeric?.includes(key) ? numeric : columns, files });
  const fields = { values, onChange, choicesFor, labels: tool.labels };

  async function run(): Promise<void> {
    const given: Values = Object.fromEntries(offered.map(([key]) => [key, values[key]]));
    const { id } = await submit({ command, options: { ...given, [subject]: `datasets/${dataset.name}` } });
    submittedHere.current = id;
    go("datasets", dataset.name, command, id);
    resultBox.current?.focus();
  }
  const onSubmit = (event: Event): void => {
    event.preventDefault();
    void act(run);
  };
  return (
    <div class="workbench">
      <form class="card" onSubmit={onSubmit} aria-label={tool.title}>
        {tool.commands.length > 1 && (
          <nav class="tabs small" aria-label={tool.title}>
            {tool.commands.map((each) => (
              <a key={each} href={link("datasets", dataset.name, each)} aria-current={each === command && "page"}>
                {capitalized(each.split(" ")[1])}
              </a>
            ))}
          </nav>
        )}
        <Fields options={main} {...fields} />
        <details>
          <summary>More options</summary>
          <Fields options={offered.filter((entry) => !main.includes(entry))} {...fields} />
        </details>
        <Problem text={error} />
        <button type="submit" class="primary">
          Run
        </button>
      </form>
      <section class="card result" aria-label="Result" ref={resultBox} tabIndex={-1}>
        {jobId ? <When loaded={job}>{(value) => <JobPanel job={value!} />}</When> : <Empty>{description}.</Empty>}
      </section>
    </div>
  );
}
