import type { VNode } from "preact";
import type { ClassifyReport, ClassReport } from "../../../../src/jobs/classify/index.ts";
import { figure, percent } from "../format.ts";
import { Figures, Scroller } from "../parts.tsx";
import { Bars, share } from "./bars.tsx";

const CLASSES_SHOWN = 30;

/** The largest, in their own order. */
function largest(classes: readonly ClassReport[]): ClassReport[] {
  const sizeOf = ({ actual = 0, predicted }: ClassReport): number => actual + predicted;
  const kept = new Set(classes.toSorted((a, b) => sizeOf(b) - sizeOf(a)).slice(0, CLASSES_SHOWN));
  return classes.filter((each) => kept.has(each) && sizeOf(each) > 0);
}

function Matrix({ classes, confusion }: { classes: ClassReport[]; confusion: ClassifyReport["confusion"] }): VNode {
  const rowOf = ({ label, actual = 0, correct = 0 }: ClassReport): VNode => {
    const counts = new Map(Object.entries(confusion![label]));
    const cellOf = (given: ClassReport): VNode => {
      const count = counts.get(given.label) ?? 0;
      const kind = count === 0 ? "none" : given.label === label ? "right" : "wrong";
      return (
        <td key={given.label} class={kind} style={{ "--share": share(count, actual) }}>
          {count === 0 ? "·" : figure(count)}
        </td>
      );
    };
    return (
      <tr key={label}>
        <th scope="row">{label}</th>
        {classes.map(cellOf)}
        <td>{percent(correct, actual)}</td>
      </tr>
    );
  };
  return (
    <Scroller label="Confusion matrix">
      <table class={classes.length > 12 ? "matrix dense" : "matrix"}>
        <thead>
          <tr>
            <td />
            {classes.map(({ label }) => (
              <th key={label} scope="col" title={label}>
                {label}
              </th>
            ))}
            <th scope="col">Right</th>
          </tr>
        </thead>
        <tbody>{classes.filter(({ actual }) => actual).map(rowOf)}</tbody>
      </table>
    </Scroller>
  );
}

export function Classes({ rows, labelled, correct, classes, confusion, notes }: ClassifyReport): VNode {
  const shown = largest(classes);
  const score: Record<string, string> = labelled
    ? { Accuracy: percent(correct!, labelled), Right: figure(correct!) }
    : {};
  return (
    <>
      <Figures items={{ ...score, "Rows classified": figure(rows) }} />
      {confusion ? (
        <>
          <h2>Confusion matrix</h2>
          <p class="note">Each row is an actual class, and each column a predicted one.</p>
          <Matrix classes={shown} confusion={confusion} />
        </>
      ) : (
        <>
          <h2>Predicted classes</h2>
          <Bars bars={shown.map(({ label, predicted }) => ({ label, count: predicted }))} />
        </>
      )}
      {classes.length > CLASSES_SHOWN && (
        <p class="note">
          These are the largest {shown.length} of {figure(classes.length)} classes.
        </p>
      )}
      {notes.length > 0 && <p class="note">{notes.join("\n")}</p>}
    </>
  );
}
