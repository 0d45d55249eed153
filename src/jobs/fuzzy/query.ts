import type { Communicator } from "../../comm/index.ts";
import { withDuplicate } from "../../parallel/index.ts";
import { errorAt } from "../../ptree/condition/syntax.ts";
import { counted, type OpenOptions, type ReadSummary } from "../../table/index.ts";
import type { HBaseOptions } from "./hbase/database.ts";
import { clash, familyOf } from "./model/attribute.ts";
import { Catalog } from "./model/catalog.ts";
import type { Database } from "./model/database.ts";
import { openDatabase } from "./open.ts";
import { atLeast, combine, contenders, DEGREE, distinct, inOrder, keysOf, project } from "./plan/answers.ts";
import { BILLION } from "./plan/degrees.ts";
import { type AnswerColumn, Field } from "./plan/fields.ts";
import type { Frame } from "./plan/frame.ts";
import { Selection } from "./plan/select.ts";
import type { Step } from "./plan/steps.ts";
import { Scope } from "./sql/scope.ts";
import { type Body, parseQuery, type Query, type Select, selectsOf } from "./sql/syntax.ts";
import { type Test, testsOf } from "./sql/tests.ts";

/** One rank's run of the answers. Rank 0 has the most possible ones. */
export interface Answers {
  readonly names: readonly string[];
  readonly columns: readonly AnswerColumn[];
  readonly possibilities: Float64Array;
  /** The answers on all ranks. */
  readonly total: number;
  readonly plan: readonly Step[];
  readonly read: readonly ReadSummary[];
}

const SET_DEGREES = { union: "max(r, s)", intersect: "min(r, s)", except: "min(r, 1 - s)" };

function fieldsOf(scopes: ReadonlyMap<Select, Scope>): Field[] {
  const [first] = scopes.values();
  for (const [{ at }, { outputs, sql }] of scopes) {
    if (outputs.length === first.outputs.length) continue;
    throw errorAt(
      sql,
      at,
      `this SELECT has ${counted(outputs.length, "column")}, and the first has ${first.outputs.length}`,
    );
  }
  return first.outputs.map(({ name }, index) => {
    const uses = [...scopes.values()].map(({ outputs }) => outputs[index].use);
    const typical = uses.find(({ attribute }) => !attribute.blank) ?? uses[0];
    const odd = uses.findIndex(({ attribute }) => clash(attribute, typical.attribute));
    if (odd < 0)
      return new Field(
        name,
        uses.map(({ attribute }) => attribute),
      );
    const holdings = [typical, uses[odd]].map(({ label, attribute }) => `${label} holds ${familyOf(attribute)}`);
    throw errorAt(first.sql, [...scopes.keys()][odd].at, holdings.join(", and "));
  });
}

class Execution {
  private readonly steps: Step[] = [];
  private readonly fields: Field[];
  private readonly tests = new Map<Scope, Test[]>();

  constructor(
    private readonly comm: Communicator,
    private readonly scopes: ReadonlyMap<Select, Scope>,
    options: OpenOptions,
  ) {
    this.fields = fieldsOf(scopes);
    for (const scope of scopes.values()) this.tests.set(scope, testsOf(scope, options));
  }

  async run({ body, limit = Infinity }: Query): Promise<Omit<Answers, "read">> {
    const answers = await inOrder(this.comm, await this.evaluate(body, 1, limit), limit);
    const total = await answers.count(this.comm);
    const detail = `most possible first${limit === Infinity ? "" : `, up to ${limit}`}`;
    this.steps.push({ phase: "reduce", operator: "output", detail, rows: total });
    const vectors = answers.vectors(keysOf(answers));
    const possibilities = new Float64Array(answers.get(DEGREE));
    for (let row = 0; row < possibilities.length; row++) possibilities[row] /= BILLION;
    return {
      names: this.fields.map(({ name }) => name),
      columns: this.fields.map((field) => field.decode(vectors.splice(0, field.width), total)),
      possibilities,
      total,
      plan: this.steps,
    };
  }

  /** The answers of `least` billionths or more. Those that cannot be among the first `limit` may be left out. */
  private async evaluate(body: Body, least: number, limit: number): Promise<Frame> {
    if (body.type === "cut") {
      return this.evaluate(
        body.operand,
        Math.max(least, Math.round(body.least * BILLION) + Number(body.strict)),
        limit,
      );
    }
    if (body.type === "select") return this.select(this.scopes.get(body)!, least, limit);
    const { operation } = body;
    const sideLimit = operation === "union" ? limit : Infinity;
    const left = await this.evaluate(body.left, least, sideLimit);
    // However unlikely an answer on the right of EXCEPT is, it lowers one on the left.
    const right = await this.evaluate(body.right, operation === "except" ? 1 : least, sideLimit);
    return this.noted(operation, SET_DEGREES[operation], atLeast(combine(operation, left, right), least), sideLimit);
  }

  private async select(scope: Scope, least: number, limit: number): Promise<Frame> {
    const joined = await new Selection(this.comm, scope, this.tests.get(scope)!, least, this.steps).run();
    const vectors = scope.outputs.flatMap(({ use }, index) =>
      this.fields[index].encode(use.attribute, joined.get(use.slot)),
    );
    const answers = contenders(atLeast(project(joined, vectors, scope.possibility), least), limit);
    this.steps.push({ phase: "shuffle", operator: "exchange", detail: "answers by their values" });
    const factor =
      scope.possibility < 1 ? `, times ${Number(scope.possibility.toFixed(9))} for tables and columns` : "";
    const detail = scope.outputs.map(({ use }) => use.label).join(", ") + factor;
    return this.noted("projection", detail, await distinct(this.comm, answers), limit);
  }

  private async noted(operator: string, detail: string, answers: Frame, limit: number): Promise<Frame> {
    const rows = limit === Infinity ? await answers.count(this.comm) : undefined;
    this.steps.push({ phase: "reduce", operator, detail, rows });
    return answers;
  }
}

/** Collective. Answers a query on a database, or on the folder or URL that names one. */
export function query(
  comm: Communicator,
  source: string | Database,
  sql: string,
  options: HBaseOptions = {},
): Promise<Answers> {
  return withDuplicate(comm, async (comm) => {
    const parsed = parseQuery(sql);
    const database = typeof source === "string" ? await openDatabase(comm, source, options) : source;
    const catalog = new Catalog(comm, database);
    try {
      const scopes = new Map<Select, Scope>();
      for (const select of selectsOf(parsed.body)) scopes.set(select, await Scope.of(select, catalog, sql));
      if (scopes.size > 1) for (const { outputs } of scopes.values()) for (const { use } of outputs) use.match();
      await catalog.read(database.checked ? [] : catalog.relations, options);
      const answers = await new Execution(comm, scopes, options).run(parsed);
      return { ...answers, read: catalog.relations.map(({ shard }) => shard.summary) };
    } finally {
      await catalog.close();
      if (database !== source) await database.close();
    }
  });
}
