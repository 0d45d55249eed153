import { InputError } from "../../control/errors.ts";
import { type CategoryColumn, type ReadSummary, type Table, textColumn, type Vector } from "../../table/index.ts";

export const MAX_CLASSES = 4096;

/** A column of codes, 0 being a gap. Its labels, and the type of its array, are the same on every rank. */
export type Attribute = Pick<CategoryColumn, "name" | "codes" | "labels" | "declared" | "numbers">;

/** One rank's consecutive rows. Ranks hold the table in rank order. */
export interface DecisionTable {
  readonly conditions: readonly Attribute[];
  readonly decision: Attribute;
}

export interface ColumnChoice {
  /** A header or a position from 1. Defaults to the last column. */
  readonly decision?: string;
  /** A list with ranges, `1,2,7-15`. Defaults to all other columns. */
  readonly attributes?: string | readonly string[];
  readonly ignore?: string | readonly string[];
}

/** Collective. Reads the chosen columns, with the attributes in the order of the file. */
export async function readDecisionTable(
  table: Table,
  choice: ColumnChoice = {},
): Promise<DecisionTable & { readonly summary: ReadSummary }> {
  const ignored = new Set(choice.ignore === undefined ? [] : table.select(choice.ignore));
  const kept = [...table.columns.keys()].filter((column) => !ignored.has(column));
  const decision = choice.decision === undefined ? kept.at(-1) : table.column(choice.decision);
  const named = choice.attributes === undefined ? undefined : new Set(table.select(choice.attributes));
  if (decision !== undefined && named?.has(decision)) {
    const cure = "leave it out of --attributes, or name another with --decision";
    throw new InputError(`${table.name}: column ${table.columns[decision].name} is the decision; ${cure}`);
  }
  const conditions = kept.filter((column) => column !== decision && (named?.has(column) ?? true));
  if (decision === undefined || conditions.length === 0) {
    throw new InputError(`${table.name}: a decision table needs a decision and at least one other column`);
  }
  const { columns, summary } = await table.read(
    [...conditions, decision].map((column) => ({ column, as: "category" as const })),
  );
  return { conditions: columns.slice(0, -1), decision: columns.at(-1)!, summary };
}

/** By code: the values that occur, and then those that are only declared. */
export function domainOf({ labels, declared = [], numbers }: Attribute): readonly string[] {
  if (declared.length === 0) return labels;
  const occurring = new Set<string | number>([...labels, ...(numbers?.values ?? [])]);
  return [...labels, ...declared.filter((value) => !occurring.has(value) && !occurring.has(Number(value)))];
}

/** The domain by code, for writing. */
export function labelVector(attribute: Attribute): Vector {
  const labels = domainOf(attribute);
  if (attribute.numbers && labels.length === attribute.labels.length) return attribute.numbers;
  return textColumn([null, ...labels.slice(1)]);
}

/** The decision's values by code. Code 0 is the missing decision. */
export function classLabels({ decision }: DecisionTable): readonly string[] {
  const labels = domainOf(decision);
  if (labels.length - 1 <= MAX_CLASSES) return labels;
  throw new InputError(
    `the decision, column ${decision.name}, has ${labels.length - 1} values and the limit is ${MAX_CLASSES}; ` +
      "name another with --decision",
  );
}

/** In a closed domain, a gap in a column of one value can hide nothing else. */
export function fillConstants({ conditions, decision }: DecisionTable): DecisionTable {
  const filled = (attribute: Attribute): Attribute => {
    const labels = domainOf(attribute);
    if (labels.length > 2) return attribute;
    return {
      name: attribute.name,
      codes: new Uint8Array(attribute.codes.length).fill(1),
      labels: ["", labels[1] ?? ""],
    };
  };
  return {
    conditions: conditions.map(filled),
    decision: domainOf(decision).length === 2 ? filled(decision) : decision,
  };
}
