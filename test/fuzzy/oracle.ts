// Queries by their definition: nested loops, and conditions multiplied out into an OR of ANDs.
export type Value = number | string;
/** A value, a distribution, or a gap. */
export type Cell = Value | [Value, number][] | null;

export interface Table {
  possibility: number;
  columns: Record<string, number>;
  rows: { cells: Record<string, Cell>; possibility: number }[];
}

export type Column = { item: number; name: string };
type Comparison = { left: Column; operator: string; right: Column | Value };
export type Condition =
  Comparison | { and: Condition[] } | { or: Condition[] } | { not: Condition } | { isNull: Column };

export interface Select {
  from: string[];
  columns: Column[];
  where: Condition;
  threshold: number;
}

export type Query = (Select | { operation: string; left: Query; right: Query }) & { least: number };

type Literal = (Comparison | { isNull: Column }) & { negated: boolean };

const rounded = (degree: number) => Math.round(degree * 1e9) / 1e9;

function product<T>(lists: T[][]): T[][] {
  return lists.reduce<T[][]>((tuples, list) => tuples.flatMap((tuple) => list.map((item) => [...tuple, item])), [[]]);
}

function multipliedOut(condition: Condition, negated: boolean): Literal[][] {
  if ("not" in condition) return multipliedOut(condition.not, !negated);
  if (!("and" in condition || "or" in condition)) return [[{ ...condition, negated }]];
  const parts = ("and" in condition ? condition.and : condition.or).map((part) => multipliedOut(part, negated));
  return "and" in condition === negated ? parts.flat() : product(parts).map((terms) => terms.flat());
}

function columnsOf(literal: Literal): Column[] {
  if ("isNull" in literal) return [literal.isNull];
  return typeof literal.right === "object" ? [literal.left, literal.right] : [literal.left];
}

const keyOf = ({ item, name }: Column) => `t${item}.${name}`;

function termDegree(term: Literal[], cellOf: (column: Column) => Cell): number {
  const compared = new Map(
    term.flatMap((each) => ("isNull" in each ? [] : columnsOf(each))).map((column) => [keyOf(column), column]),
  );
  const options = [...compared.values()].map((column): [Value, number][] => {
    const cell = cellOf(column);
    return cell === null ? [] : Array.isArray(cell) ? cell : [[cell, 1]];
  });
  const degrees = product(options).map((choice) => {
    const chosen = (operand: Column | Value) =>
      typeof operand === "object" ? choice[[...compared.keys()].indexOf(keyOf(operand))][0] : operand;
    const holds = term.every((literal) => {
      if ("isNull" in literal) return (cellOf(literal.isNull) === null) !== literal.negated;
      const [a, b] = [chosen(literal.left), chosen(literal.right)];
      const truths: Record<string, boolean> = {
        "=": a === b,
        "<>": a !== b,
        "<": a < b,
        "<=": a <= b,
        ">": a > b,
        ">=": a >= b,
      };
      return truths[literal.operator] !== literal.negated;
    });
    return holds ? Math.min(1, ...choice.map(([, degree]) => degree)) : 0;
  });
  return Math.max(0, ...degrees);
}

export function printCell(cell: Cell): Value | null {
  if (!Array.isArray(cell)) return cell;
  return `{${cell.map(([value, degree]) => `${value}/${degree}`).join(", ")}}`;
}

function select(tables: Record<string, Table>, { from, columns, where, threshold }: Select): Map<string, number> {
  const terms = multipliedOut(where, false);
  const used = new Map([...columns, ...terms.flat().flatMap(columnsOf)].map((column) => [keyOf(column), column]));
  const factors = [
    ...from.map((name) => tables[name].possibility),
    ...[...used.values()].map(({ item, name }) => tables[from[item]].columns[name]),
  ];
  const answers = new Map<string, number>();
  for (const rows of product(from.map((name) => tables[name].rows))) {
    const cellOf = ({ item, name }: Column) => rows[item].cells[name];
    const fit = Math.max(0, ...terms.map((term) => termDegree(term, cellOf)));
    if (fit < threshold) continue;
    const degree = [...factors, ...rows.map((row) => row.possibility)].reduce((a, b) => a * b, fit);
    const key = JSON.stringify(columns.map((column) => printCell(cellOf(column))));
    answers.set(key, Math.max(answers.get(key) ?? 0, degree));
  }
  return answers;
}

/** The degree of each answer, by its cells as JSON. */
export function evaluate(tables: Record<string, Table>, query: Query): Map<string, number> {
  let answers: [string, number][];
  if ("from" in query) answers = [...select(tables, query)];
  else {
    const [left, right] = [evaluate(tables, query.left), evaluate(tables, query.right)];
    answers = [...new Set([...left.keys(), ...right.keys()])].map((key) => {
      const [r, s] = [left.get(key) ?? 0, right.get(key) ?? 0];
      return [key, { UNION: Math.max(r, s), INTERSECT: Math.min(r, s), EXCEPT: Math.min(r, 1 - s) }[query.operation]!];
    });
  }
  const graded = answers.map(([key, degree]) => [key, rounded(degree)] as const);
  return new Map(graded.filter(([, degree]) => degree > 0 && degree >= query.least));
}

function printCondition(condition: Condition): string {
  if ("not" in condition) return `NOT (${printCondition(condition.not)})`;
  if ("and" in condition) return `(${condition.and.map(printCondition).join(" AND ")})`;
  if ("or" in condition) return `(${condition.or.map(printCondition).join(" OR ")})`;
  if ("isNull" in condition) return `${keyOf(condition.isNull)} IS NULL`;
  const { left, operator, right } = condition;
  return `${keyOf(left)} ${operator} ${typeof right === "object" ? keyOf(right) : typeof right === "string" ? `'${right}'` : right}`;
}

export function printQuery(query: Query): string {
  const cut = query.least > 0 ? ` WITH POSSIBILITY >= ${query.least}` : "";
  if (!("from" in query)) return `(${printQuery(query.left)}) ${query.operation} (${printQuery(query.right)})${cut}`;
  const from = query.from.map((name, item) => `${name} t${item}`).join(", ");
  const threshold = query.threshold > 0 ? ` THRESHOLD ${query.threshold}` : "";
  return `SELECT ${query.columns.map(keyOf).join(", ")} FROM ${from} WHERE ${printCondition(query.where)}${threshold}${cut}`;
}
