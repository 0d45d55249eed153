/** Rows under a header, in aligned columns that are also a Markdown table. The first `labels` columns align left. */
export function textTable(header: readonly string[], rows: readonly (readonly string[])[], labels: number = 1): string {
  const widths = header.map((name, i) => rows.reduce((most, row) => Math.max(most, row[i]?.length ?? 0), name.length));
  const line = (cells: readonly string[]): string => {
    const padded = widths.map((width, i) => (cells[i] ?? "")[i < labels ? "padEnd" : "padStart"](width));
    return `| ${padded.join(" | ")} |`;
  };
  const rule = `|${widths.map((width, i) => "-".repeat(width + 1) + (i < labels ? "-" : ":")).join("|")}|`;
  return [line(header), rule, ...rows.map(line)].join("\n");
}
