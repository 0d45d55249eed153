// What the page offers on a dataset. The options themselves come from the server.
import type { Values } from "../types.ts";

export interface Tool {
  readonly title: string;
  readonly commands: readonly string[];
  /** The options that are always in sight, with their labels. */
  readonly labels: Readonly<Record<string, string>>;
  readonly preset: Values;
  /** The options that take no column of text. */
  readonly numeric?: readonly string[];
  /** Giving one of these clears the others. */
  readonly exclusive?: readonly string[];
}

export const TOOLS: readonly Tool[] = [
  {
    title: "Count",
    commands: ["count"],
    labels: { condition: "Condition", by: "Group by" },
    preset: { output: "csv" },
  },
  {
    title: "Classify",
    commands: ["classify"],
    labels: { label: "Predict", method: "Method", file: "Rows to classify", folds: "Folds", ignore: "Ignore" },
    preset: { folds: 10, output: "csv" },
    exclusive: ["file", "folds"],
  },
  {
    title: "Rough sets",
    commands: ["rough approximate", "rough reducts", "rough rules", "rough explain"],
    labels: { decision: "Decision", row: "Row", ignore: "Ignore", discretize: "Bins", all: "All reducts" },
    preset: { output: "csv" },
  },
  {
    title: "Top k",
    commands: ["tkd"],
    labels: { min: "Less is better", max: "More is better", k: "How many", id: "Name by" },
    numeric: ["min", "max"],
    preset: { output: "csv" },
  },
  {
    title: "Intervals",
    commands: ["intervals"],
    labels: { start: "Start", end: "End", by: "Keep apart by", id: "Name by" },
    numeric: ["start", "end"],
    preset: { show: 1000, output: "csv" },
  },
  { title: "Export", commands: ["export"], labels: { file: "Format" }, preset: { file: "csv" } },
];

export function toolOf(command: string): Tool | undefined {
  return TOOLS.find(({ commands }) => commands.includes(command));
}
