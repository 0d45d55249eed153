// A random table, random SQL conditions on it, and their meaning worked out a row at a time.
import { seededRandom } from "../../bench/frame/data.ts";

const WORDS = ["ash", "Ash", "birch", "it's", "oak, red", "é", "日本", "a_b", "elm"];
const DAY_MS = 86_400_000;

const quote = (text) => `'${text.replaceAll("'", "''")}'`;
const stamp = (time) => new Date(time).toISOString();

/** Cells compare with `<` as the column's values do. `text` is a cell in a file, and `json` in an export. */
function columnsOf(random, rows) {
  const below = (limit) => Math.floor(random() * limit);
  const number = { text: String, sql: String, json: (cell) => cell, near: (cell) => cell + (below(5) - 2) / 2 };
  const word = { text: (cell) => `"${cell}"`, sql: quote, json: String, near: (cell) => cell.slice(0, below(4)) };
  const time = (text, unit) => ({ text, json: text, sql: (cell) => quote(text(cell)), near: (cell) => cell + unit });
  return [
    { name: "small", type: "BIGINT", ...number, gaps: 0.1, make: () => below(7) },
    { name: "signed", type: "BIGINT", ...number, gaps: 0, make: () => 5 * (below(2001) - 1000) },
    { name: "sorted", type: "BIGINT", ...number, gaps: 0, make: (row) => 100_000 + Math.floor((row * 5000) / rows) },
    { name: "sparse", type: "BIGINT", ...number, gaps: 0, make: () => (random() < 0.003 ? 1 + below(3) : 0) },
    { name: "unit price", type: "DOUBLE", ...number, gaps: 0.05, make: () => (below(2e6) - 1e5) / 100 },
    { name: "real", type: "DOUBLE", ...number, gaps: 0.3, make: () => (random() - 0.5) * 10 ** (below(12) - 6) },
    { name: "word", type: "VARCHAR", ...word, gaps: 0.1, make: () => WORDS[below(WORDS.length)] },
    { name: "key", type: "VARCHAR", ...word, gaps: 0.01, make: () => `a long prefix ${below(rows).toString(36)}` },
    {
      ...{ name: "wide", type: "BIGINT", text: String, sql: String, json: String, near: (cell) => cell + 1n },
      ...{ gaps: 0.1, make: () => (BigInt(below(2 ** 31) - 2 ** 30) << 32n) + BigInt(below(2 ** 32)) },
    },
    {
      ...{ name: "day", type: "DATE", ...time((cell) => stamp(cell).slice(0, 10), DAY_MS) },
      ...{ gaps: 0.1, make: () => (below(900) - 300) * DAY_MS },
    },
    {
      ...{ name: "moment", type: "TIMESTAMP", ...time((cell) => stamp(cell).slice(0, 23), 1) },
      ...{ gaps: 0, make: () => 1.7e12 + below(1e10) },
    },
  ];
}

// True, false and unknown are 1, 0 and a half.
const compare = (a, operator, b) => {
  if (a === null || b === null) return 0.5;
  return Number(a === b ? operator.endsWith("=") : operator.includes(a < b ? "<" : ">"));
};

export function randomTable(seed, rows, names) {
  const random = seededRandom(seed);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const columns = columnsOf(random, rows)
    .filter(({ name }) => names?.includes(name) ?? true)
    .map((column) => {
      const cells = Array.from({ length: rows }, (_, row) => (random() < column.gaps ? null : column.make(row)));
      return { ...column, cells, label: `"${column.name}"` };
    });
  const cell = ({ cells }, row, form) => (cells[row] === null ? null : form(cells[row]));
  const each = (truth) => new Float32Array(rows).map((_, row) => truth(row));

  function predicate() {
    const column = pick(columns);
    const { label, cells } = column;
    const value = () => {
      const known = pick(cells) ?? column.make(0);
      return random() < 0.02 ? null : random() < 0.3 ? column.near(known) : known;
    };
    const sql = (literal) => (literal === null ? "NULL" : column.sql(literal));
    const operator = pick(["=", "<>", "<", "<=", ">", ">="]);
    const [a, b, form] = [value(), value(), random()];
    if (form < 0.1) return [`${label} IS NULL`, (row) => Number(cells[row] === null)];
    if (form < 0.2) return [`${sql(a)} ${operator} ${label}`, (row) => compare(a, operator, cells[row])];
    if (form < 0.4) {
      const between = (row) => Math.min(compare(cells[row], ">=", a), compare(cells[row], "<=", b));
      return [`${label} BETWEEN ${sql(a)} AND ${sql(b)}`, between];
    }
    if (form < 0.55) {
      const listed = [a, ...Array.from({ length: pick([0, 3, 150]) }, () => pick(cells) ?? b)];
      const set = new Set(listed);
      const among = (row) => (cells[row] === null ? 0.5 : set.has(cells[row]) ? 1 : set.has(null) ? 0.5 : 0);
      return [`${label} IN (${listed.map(sql).join(", ")})`, among];
    }
    if (form < 0.62) {
      const other = pick(
        columns.filter(({ type, name }) => type === column.type && (name === "wide") === (column.name === "wide")),
      );
      return [`${label} ${operator} ${other.label}`, (row) => compare(cells[row], operator, other.cells[row])];
    }
    if (form < 0.8 && column.type === "VARCHAR") {
      const [pattern, test] = pick([
        ["a%", /^a/],
        ["%h", /h$/],
        ["%_1%", /.1/],
        ["__", /^..$/],
      ]);
      return [`${label} LIKE '${pattern}'`, (row) => (cells[row] === null ? 0.5 : Number(test.test(cells[row])))];
    }
    return [`${label} ${operator} ${sql(a)}`, (row) => compare(cells[row], operator, a)];
  }

  function condition(depth = Math.floor(random() * 4)) {
    if (depth === 0) {
      const [sql, truth] = predicate();
      return { sql, truth: each(truth) };
    }
    const a = condition(depth - 1);
    if (random() < 0.3) return { sql: `NOT (${a.sql})`, truth: a.truth.map((value) => 1 - value) };
    const b = condition(Math.floor(random() * depth));
    const [word, join] = pick([
      ["AND", Math.min],
      ["OR", Math.max],
    ]);
    return { sql: `(${a.sql}) ${word} (${b.sql})`, truth: each((row) => join(a.truth[row], b.truth[row])) };
  }

  return {
    columns,
    condition,
    pick,
    csv(from = 0, to = rows) {
      const lines = [columns.map(({ name }) => name).join()];
      for (let row = from; row < to; row++) lines.push(columns.map((each) => cell(each, row, each.text) ?? "").join());
      return `${lines.join("\n")}\n`;
    },
    json: (row) => Object.fromEntries(columns.map((each) => [each.name, cell(each, row, each.json)])),
    /** Keys and count, in ascending order with gaps last. */
    groups(by, truth) {
      const keys = by.map((name) => columns.find((column) => column.name === name));
      const groups = new Map();
      for (let row = 0; row < rows; row++) {
        if (truth[row] !== 1) continue;
        const id = keys.map(({ cells }) => cells[row]).join("|");
        groups.set(id, { row, count: (groups.get(id)?.count ?? 0) + 1 });
      }
      const order = (a, b) => (a === b ? 0 : b === null || (a !== null && a < b) ? -1 : 1);
      return [...groups.values()]
        .sort((a, b) => keys.reduce((sign, { cells }) => sign || order(cells[a.row], cells[b.row]), 0))
        .map(({ row, count }) => [...keys.map((key) => cell(key, row, key.json)), count]);
    },
  };
}

export const countOf = (truth) => truth.reduce((sum, value) => sum + Number(value === 1), 0);
