// The small pieces that every view uses.
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Progress } from "../../session/residents.ts";
import { capitalized } from "./format.ts";
import type { Loaded } from "./hooks.ts";

interface Parent {
  readonly children?: ComponentChildren;
}

/** A view's heading. It takes the focus, so that the keyboard and a screen reader start there. */
export function Title({ text, children }: Parent & { text: string }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    document.title = `${text} · Tutti`;
    heading.current?.focus();
  }, [text]);
  return (
    <div class="title">
      <h1 ref={heading} tabIndex={-1}>
        {text}
      </h1>
      {children}
    </div>
  );
}

export function Problem({ text }: { text: string | undefined }): VNode | null {
  return text ? (
    <p class={text.includes("\n") ? "problem aligned" : "problem"} role="alert">
      {text}
    </p>
  ) : null;
}

export function Empty({ children }: Parent): VNode {
  return <p class="empty">{children}</p>;
}

interface WhenProps<Value> {
  readonly loaded: Loaded<Value>;
  readonly waiting?: string;
  children(value: Value): ComponentChildren;
}

export function When<Value>({ loaded: { value, error }, waiting = "Loading…", children }: WhenProps<Value>): VNode {
  return (
    <>
      <Problem text={error} />
      {value !== undefined ? children(value) : !error && <p class="waiting">{waiting}</p>}
    </>
  );
}

export const WAITING_FOR_RANKS = "Waiting for the ranks. If they are running a job, this comes after it.";

export function ProgressLine({ label, progress, children }: Parent & { label: string; progress?: Progress }): VNode {
  const text = progress ? `${label}: ${progress.stage}, ${Math.floor(100 * progress.fraction)}%` : label;
  return (
    <div class="progress">
      <label>
        {capitalized(text)}
        <progress value={progress?.fraction} />
      </label>
      {children}
    </div>
  );
}

/** What is too wide scrolls inside this, by keyboard too. */
export function Scroller({ label, children }: Parent & { label: string }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: only a focused box scrolls by the arrow keys
    <section class="scroller" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

interface TableProps {
  readonly label: string;
  readonly header: readonly ComponentChildren[];
  readonly rows: readonly (readonly ComponentChildren[])[];
  /** Which columns hold figures. */
  readonly figures?: (column: number) => boolean;
}

export function Table({ label, header, rows, figures }: TableProps): VNode {
  const classOf = (column: number): string | undefined => (figures?.(column) ? "figure" : undefined);
  return (
    <Scroller label={label}>
      <table>
        <thead>
          <tr>
            {header.map((cell, column) => (
              <th key={column} scope="col" class={classOf(column)}>
                {cell}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => (
                <td key={column} class={classOf(column)}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

export function Figures({ items }: { items: Readonly<Record<string, string>> }): VNode {
  return (
    <dl class="figures">
      {Object.entries(items).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function DeleteButton({ what, onDelete }: { what: string; onDelete(): void }): VNode {
  const ask = (): unknown => confirm(`Delete ${what}? This cannot be undone.`) && onDelete();
  return (
    <button type="button" class="quiet" aria-label={`Delete ${what}`} onClick={ask}>
      Delete
    </button>
  );
}

interface PagerProps {
  readonly first: number;
  readonly size: number;
  readonly total: number;
  onMove(first: number): void;
}

/** For tables with more columns than a page can show. */
export function ColumnPager({ first, size, total, onMove }: PagerProps): VNode | null {
  if (total <= size) return null;
  const starts = Array.from({ length: Math.ceil(total / size) }, (_, page) => page * size);
  return (
    <label class="pager">
      Columns
      <select value={first} onChange={(event) => onMove(Number(event.currentTarget.value))}>
        {starts.map((start) => (
          <option key={start} value={start}>
            {start + 1} to {Math.min(total, start + size)}
          </option>
        ))}
      </select>
      of {total}
    </label>
  );
}
