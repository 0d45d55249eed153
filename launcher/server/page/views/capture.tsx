// From an uploaded file to a dataset.
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Preview } from "../../../jobs/preview.ts";
import type { OptionValue } from "../../../options.ts";
import type { ListedDataset, Offer, Outcome, Upload, Values } from "../../types.ts";
import { call, pathOf, submit } from "../client.ts";
import { changed, Fields } from "../fields.tsx";
import { sizeInBytes } from "../format.ts";
import { isUnfinished, useActor, useGet, useJob, useLoad } from "../hooks.ts";
import { ColumnPager, Problem, Table, Title, WAITING_FOR_RANKS, When } from "../parts.tsx";
import { go } from "../route.ts";
import { JobState } from "./job-panel.tsx";

const COLUMNS_AT_A_TIME = 50;
const TYPING_PAUSE_MS = 250;
const MOVES_COLUMNS = ["format", "delimiter", "skip"];

/** By position from 0. The values are options of `tutti capture`. */
type Corrections = Readonly<Record<number, "text" | "numbers" | "">>;

interface PreviewProps {
  readonly preview: Preview;
  readonly corrections: Corrections;
  onCorrect(corrections: Corrections): void;
}

function PreviewTable({ preview: { columns, rows }, corrections, onCorrect }: PreviewProps): VNode {
  const [first, setFirst] = useState(0);
  const positions = [...columns.keys()].slice(first, first + COLUMNS_AT_A_TIME);
  const heading = (at: number): VNode => {
    const { name, type } = columns[at];
    const onChange = ({ currentTarget }: { currentTarget: HTMLSelectElement }): void =>
      onCorrect({ ...corrections, [at]: currentTarget.value as Corrections[number] });
    return (
      <label class="column-type">
        <span>{name}</span>
        <select class={corrections[at] && "corrected"} value={corrections[at] ?? ""} onChange={onChange}>
          <option value="">{type} (guess)</option>
          <option value="text">text</option>
          <option value="numbers">number or date</option>
        </select>
      </label>
    );
  };
  return (
    <>
      <ColumnPager first={first} size={COLUMNS_AT_A_TIME} total={columns.length} onMove={setFirst} />
      <Table
        label="The first rows"
        header={positions.map(heading)}
        rows={rows.map((row) => positions.map((at) => String(row[at] ?? "")))}
      />
    </>
  );
}

function positionsOf(corrections: Corrections, kind: Corrections[number]): string | undefined {
  const chosen = Object.entries(corrections).filter(([, other]) => other === kind);
  return chosen.map(([at]) => `#${Number(at) + 1}`).join(",") || undefined;
}

function nameFor(fileName: string): string {
  const stem = fileName.replace(/\.b?gz$/i, "").replace(/\.\w+$/, "");
  return stem.replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{M}\p{N}_ .()-]/gu, "").slice(0, 60);
}

function CaptureForm({ upload, options }: { upload: Upload; options: Values }): VNode {
  const [name, setName] = useState(nameFor(upload.name));
  const [jobId, setJobId] = useState<string>();
  const existing = useGet<ListedDataset[]>("datasets").value?.map((dataset) => dataset.name) ?? [];
  const { value: job, error: lost } = useJob(jobId);
  const { error, act } = useActor();
  useEffect(() => {
    if (job?.state === "done") go("datasets", job.subjects[1]);
  }, [job]);

  const isTaken = existing.includes(name);
  // A second press must not add the rows twice.
  const isBusy = jobId !== undefined && (!job || isUnfinished(job));
  async function capture(form: HTMLFormElement): Promise<void> {
    const mode = new FormData(form).get("mode") as string | null;
    const given = { file: `uploads/${upload.id}`, dataset: `datasets/${name}`, ...(mode && { [mode]: true }) };
    setJobId("");
    try {
      setJobId((await submit({ command: "capture", options: { ...options, ...given } })).id);
    } catch (failure) {
      setJobId(undefined);
      throw failure;
    }
  }
  const onSubmit = (event: Event & { currentTarget: HTMLFormElement }): void => {
    event.preventDefault();
    if (!isBusy) void act(() => capture(event.currentTarget));
  };
  return (
    <form class="card capture" onSubmit={onSubmit}>
      <label class="field">
        Dataset name
        <input required list="datasets" value={name} onInput={(event) => setName(event.currentTarget.value)} />
        <datalist id="datasets">
          {existing.map((other) => (
            <option key={other} value={other} />
          ))}
        </datalist>
      </label>
      <button type="submit" class="primary" aria-disabled={isBusy}>
        Capture
      </button>
      {isTaken && (
        <fieldset>
          <legend>There is a dataset of this name. Give another name, or:</legend>
          <label>
            <input type="radio" name="mode" value="append" required /> Add these rows to it
          </label>
          <label>
            <input type="radio" name="mode" value="replace" required /> Replace it
          </label>
        </fieldset>
      )}
      <Problem text={error ?? lost} />
      {job && <JobState job={job} />}
    </form>
  );
}

function Inspection({ upload, offer }: { upload: Upload; offer: Offer }): VNode {
  const [reading, setReading] = useState<Values>({});
  const [corrections, setCorrections] = useState<Corrections>({});
  const preview = useLoad(JSON.stringify(reading), async (signal) => {
    if (Object.keys(reading).length > 0) await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
    return call<Outcome<Preview>>("POST", pathOf("uploads", upload.id, "preview"), reading, signal);
  });
  const onRead = (key: string, value: OptionValue | undefined): void => {
    setReading(changed(reading, { [key]: value }));
    // The file may now have other columns.
    if (MOVES_COLUMNS.includes(key)) setCorrections({});
  };
  const readingBox = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    if (preview.error) readingBox.current!.open = true;
  }, [preview.error]);
  const types = { text: positionsOf(corrections, "text"), numbers: positionsOf(corrections, "numbers") };
  return (
    <>
      <When loaded={preview} waiting={WAITING_FOR_RANKS}>
        {({ summary }) => (
          <>
            <p class="note">
              The types are guessed from the first rows, and capturing checks them against all. Set one to insist on it.
            </p>
            <PreviewTable preview={summary} corrections={corrections} onCorrect={setCorrections} />
          </>
        )}
      </When>
      <details ref={readingBox}>
        <summary>How to read the file</summary>
        <div class="grid">
          <Fields
            options={Object.entries(offer.commands.preview.options).filter(([, { reading }]) => reading)}
            values={reading}
            onChange={onRead}
          />
        </div>
      </details>
      <CaptureForm upload={upload} options={changed(reading, types)} />
    </>
  );
}

export function CaptureView({ id, offer }: { id: string; offer: Offer }): VNode {
  return (
    <When loaded={useGet<Upload>(pathOf("uploads", id))}>
      {(upload) => (
        <>
          <Title text={upload.name}>{sizeInBytes(upload.bytes)}</Title>
          <Inspection upload={upload} offer={offer} />
        </>
      )}
    </When>
  );
}
