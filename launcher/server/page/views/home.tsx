import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Progress } from "../../../session/residents.ts";
import type { ListedDataset, Offer, Upload } from "../../types.ts";
import { call, get, pathOf } from "../client.ts";
import { figure, moment, sizeInBytes } from "../format.ts";
import { useActor, useLoad } from "../hooks.ts";
import { DeleteButton, Empty, Problem, ProgressLine, Table, Title, When } from "../parts.tsx";
import { go, link } from "../route.ts";
import { sendFile } from "../send-file.ts";

interface Sending {
  readonly name: string;
  readonly canceller: AbortController;
  readonly progress?: Progress;
}

function DropZone({ maxBytes }: { maxBytes: number }): VNode {
  const [sending, setSending] = useState<Sending>();
  const [isOver, setOver] = useState(false);
  const { error, act } = useActor();

  async function send([file, other]: readonly File[]): Promise<void> {
    if (!file || sending) return;
    if (other) throw new Error("Drop one file at a time.");
    if (file.size > maxBytes) throw new Error(`${file.name} is over this server's limit of ${sizeInBytes(maxBytes)}.`);
    const started = { name: file.name, canceller: new AbortController() };
    const place = location.hash;
    setSending(started);
    try {
      const { id } = await sendFile(file, (progress) => setSending({ ...started, progress }), started.canceller.signal);
      if (location.hash === place) go("uploads", id);
    } finally {
      setSending(undefined);
    }
  }

  // The whole window takes the drop, or a near miss would open the file in place of the page.
  useEffect(() => {
    const leaving = new AbortController();
    const onDrag = (event: DragEvent): void => {
      event.preventDefault();
      setOver(event.type === "dragover");
      if (event.type === "drop") void act(() => send([...event.dataTransfer!.files]));
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, leaving);
    return () => leaving.abort();
  }, [sending?.canceller]);

  const onChoose = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    const files = [...input.files!];
    input.value = "";
    void act(() => send(files));
  };
  return (
    <>
      <div class={isOver ? "drop over" : "drop"}>
        {sending ? (
          <ProgressLine label={sending.name} progress={sending.progress}>
            <button type="button" onClick={() => sending.canceller.abort()}>
              Cancel
            </button>
          </ProgressLine>
        ) : (
          <>
            <strong>Drop a file here</strong>
            <label class="button primary">
              Choose a file
              <input class="unseen" type="file" onChange={onChoose} />
            </label>
            <small>
              CSV, BED, ARFF, JSON Lines, Parquet or TIFF, up to {sizeInBytes(maxBytes)}. Text may be gzipped.
            </small>
          </>
        )}
      </div>
      <Problem text={error} />
    </>
  );
}

export function HomeView({ offer }: { offer: Offer }): VNode {
  const [deletions, setDeletions] = useState(0);
  const { error, act } = useActor();
  const lists = useLoad(String(deletions), (signal) =>
    Promise.all([get<ListedDataset[]>("datasets", signal), get<Upload[]>("uploads", signal)]),
  );
  const deleteButton = (what: string, ...path: string[]): VNode => (
    <DeleteButton
      what={what}
      onDelete={() => act(() => call("DELETE", pathOf(...path)).then(() => setDeletions((count) => count + 1)))}
    />
  );
  const datasetRow = (dataset: ListedDataset): (VNode | string)[] => {
    const { name } = dataset;
    const button = deleteButton(`the dataset ${name}`, "datasets", name);
    if ("problem" in dataset) return [<Problem key={name} text={dataset.problem} />, "", "", "", button];
    const title = (
      <a key={name} href={link("datasets", name)}>
        {name}
      </a>
    );
    return [title, figure(dataset.rows), figure(dataset.columnCount), sizeInBytes(dataset.bytes), button];
  };
  const uploadRow = ({ id, name, bytes, received }: Upload): (VNode | string)[] => [
    <a key={id} href={link("uploads", id)}>
      {name}
    </a>,
    moment(received),
    sizeInBytes(bytes),
    deleteButton(`the file ${name}`, "uploads", id),
  ];
  return (
    <>
      <Title text="Data" />
      <DropZone maxBytes={offer.maxUploadBytes} />
      <Problem text={error} />
      <When loaded={lists}>
        {([datasets, uploads]) => (
          <>
            <h2>Datasets</h2>
            {datasets.length === 0 ? (
              <Empty>None yet. Drop a file above, check its columns, and capture it.</Empty>
            ) : (
              <Table
                label="Datasets"
                header={["Name", "Rows", "Columns", "Size", ""]}
                rows={datasets.map(datasetRow)}
                figures={(column) => column > 0}
              />
            )}
            {uploads.length > 0 && (
              <>
                <h2>Uploaded files</h2>
                <p class="note">A dataset does not need its file, so you can delete one that is captured.</p>
                <Table
                  label="Uploaded files"
                  header={["Name", "Received", "Size", ""]}
                  rows={uploads.map(uploadRow)}
                  figures={(column) => column > 1}
                />
              </>
            )}
          </>
        )}
      </When>
    </>
  );
}
