import type { VNode } from "preact";
import type { ApproximationCounts, Rule } from "../../../../src/jobs/rough/index.ts";
import type { InputSummary } from "../../../jobs/rough/input.ts";
import { capitalized, counted, figure } from "../format.ts";
import { Empty, Figures, Table } from "../parts.tsx";
import { Bars } from "./bars.tsx";

const CLASSES_SHOWN = 24;
const ROWS_SHOWN = 50;

/** From the smallest set to the largest. */
const APPROXIMATIONS = [
  ["certainLower", "Certain lower", "strong"],
  ["possibleLower", "Possible lower", "light"],
  ["certainUpper", "Certain upper", "second"],
  ["possibleUpper", "Possible upper", "second light"],
] as const;

function Identifiers({ identifiers }: InputSummary): VNode | null {
  return identifiers.length === 0 ? null : (
    <p class="warning">
      A column that differs in every row decides everything by itself. Consider ignoring: {identifiers.join(", ")}.
    </p>
  );
}

export function Approximations(summary: ApproximationCounts & InputSummary): VNode {
  const { objects, certainPositive, possiblePositive, decisionColumn } = summary;
  const classes = Object.entries(summary.classes).sort(([, a], [, b]) => b.objects - a.objects);
  const shown = classes.slice(0, CLASSES_SHOWN);
  const most = Math.max(...shown.map(([, { possibleUpper }]) => possibleUpper));
  return (
    <>
      <Figures
        items={{
          Objects: figure(objects),
          "Certainly decided": figure(certainPositive),
          "Possibly decided": figure(possiblePositive),
        }}
      />
      <Identifiers {...summary} />
      <h2>Approximations of {decisionColumn}</h2>
      <p class="note">
        A lower approximation holds the rows that must be in the class, and an upper one those that may be. Certain ones
        hold whatever the gaps hide, and possible ones for some filling of them.
      </p>
      <div class="grid approximations">
        {shown.map(([name, counts]) => (
          <section key={name} aria-label={`Class ${name}`}>
            <h3>
              {name} <small>{counted(counts.objects, "row")}</small>
            </h3>
            <Bars
              bars={APPROXIMATIONS.map(([key, label, tone]) => ({ label, tone, count: counts[key] }))}
              most={most}
            />
          </section>
        ))}
      </div>
      {classes.length > shown.length && (
        <p class="note">
          These are the largest {shown.length} of {figure(classes.length)} classes.
        </p>
      )}
    </>
  );
}

export function Reducts(summary: InputSummary & { core: string[]; reducts: string[][] }): VNode {
  const { attributes, core, reducts } = summary;
  const rows = reducts.slice(0, ROWS_SHOWN).map((reduct) => [reduct.join(", ") || "none", figure(reduct.length)]);
  return (
    <div class="wrapping">
      <Figures
        items={{
          Attributes: figure(attributes.length),
          "In the core": figure(core.length),
          Found: figure(reducts.length),
        }}
      />
      <Identifiers {...summary} />
      <p>The core, which every reduct holds: {core.join(", ") || "no attribute"}.</p>
      <Table label="Reducts" header={["Reduct", "Size"]} rows={rows} figures={(column) => column === 1} />
      {reducts.length > ROWS_SHOWN && <p class="note">These are the first {ROWS_SHOWN}.</p>}
    </div>
  );
}

export function Rules(summary: InputSummary & { rules: readonly Rule[]; truncated: boolean }): VNode {
  const section = (kind: Rule["kind"]): VNode => {
    const rules = summary.rules.filter((rule) => rule.kind === kind);
    const rows = rules
      .slice(0, ROWS_SHOWN)
      .map(({ conditions, decision, support }) => [
        conditions.map(({ attribute, value }) => `${attribute} = ${value}`).join(" and ") || "always",
        decision,
        figure(support),
      ]);
    const title = `${capitalized(kind)} rules`;
    return (
      <>
        <h2>{rules.length > ROWS_SHOWN ? `${title}: the first ${ROWS_SHOWN}` : title}</h2>
        {rules.length === 0 ? (
          <Empty>None.</Empty>
        ) : (
          <Table label={title} header={["If", "Then", "Support"]} rows={rows} figures={(column) => column === 2} />
        )}
      </>
    );
  };
  return (
    <div class="wrapping">
      <Identifiers {...summary} />
      {summary.truncated && <p class="warning">The search stopped at its limit, with rows left to cover.</p>}
      {section("certain")}
      {section("possible")}
    </div>
  );
}
