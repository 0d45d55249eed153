/** Text from a file, made unable to break a line or steer the terminal. */
export function oneLine(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a range needs no Unicode tables at start-up
  return text.replace(/[\x00-\x1f\x7f-\x9f]/g, " ");
}

/** Rows under a header, in aligned columns that are also a Markdown table. The first `labels` columns align left. */
export function textTable(header: readonly string[], rows: readonly (readonly string[])[], labels: number = 1): string {
  const widths = header.map((name, i) => rows.reduce((most, row) => Math.max(most, row[i]?.length ?? 0), name.length));
  const line = (cells: readonly string[]): string => {
    const padded = widths.map((width, i) => oneLine(cells[i] ?? "")[i < labels ? "padEnd" : "padStart"](width));
    return `| ${padded.join(" | ")} |`;
  };
  const rule = `|${widths.map((width, i) => "-".repeat(width + 1) + (i < labels ? "-" : ":")).join("|")}|`;
  return [line(header), rule, ...rows.map(line)].join("\n");
}
