import type { Communicator } from "../../../comm/index.ts";
import type { InputOptions } from "../../../table/index.ts";
import { shareTexts } from "./attribute.ts";
import type { Database } from "./database.ts";
import { checkForeignKey, checkUnique } from "./keys.ts";
import { Relation } from "./relation.ts";
import { named, type RelationSchema } from "./schema.ts";

/** The relations that one piece of work uses. Each is read once, however often it is named. All calls are collective. */
export class Catalog {
  private readonly opened = new Map<RelationSchema, Relation>();

  constructor(
    private readonly comm: Communicator,
    readonly database: Database,
  ) {}

  get relations(): Relation[] {
    return [...this.opened.values()];
  }

  async open(schema: RelationSchema): Promise<Relation> {
    if (!this.opened.has(schema)) {
      const table = await this.database.open(schema.name);
      try {
        this.opened.set(schema, new Relation(schema, table));
      } catch (error) {
        await table.close();
        throw error;
      }
    }
    return this.opened.get(schema)!;
  }

  /** Reads the wanted columns, and checks the keys and foreign keys of the `suspects`. */
  async read(suspects: readonly Relation[], options: InputOptions): Promise<void> {
    const { comm } = this;
    const wanted = (relation: Relation, names: readonly string[]): number[] => {
      const positions = names.map((name) => relation.declared(name));
      relation.want(...positions);
      return positions;
    };
    const checks: (() => Promise<void>)[] = [];
    for (const relation of suspects) {
      const { key, unique, foreignKeys } = relation.schema;
      for (const names of key.length > 0 ? [key, ...unique] : unique) {
        const positions = wanted(relation, names);
        checks.push(() => checkUnique(comm, { relation, positions }));
      }
      for (const foreignKey of foreignKeys) {
        const parent = await this.open(named(this.database.schema.relations, foreignKey.relation)!);
        const from = { relation, positions: wanted(relation, foreignKey.columns) };
        const to = { relation: parent, positions: wanted(parent, parent.schema.key) };
        for (const { relation, positions } of [from, to]) relation.match(...positions);
        checks.push(() => checkForeignKey(comm, from, to));
      }
    }
    for (const relation of this.relations) await relation.read(comm, options);
    shareTexts(this.relations.flatMap(({ matchedAttributes }) => matchedAttributes));
    for (const check of checks) await check();
  }

  async close(): Promise<void> {
    for (const { table } of this.relations) await table.close();
  }
}
