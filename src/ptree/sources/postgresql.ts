import type * as Pg from "pg";
import type { ValueType } from "../../table/index.ts";
import { CONNECT_TIMEOUT_MS, type Driver, loadDriver } from "./driver.ts";

const ROWS_AT_ONCE = 10_000;
const BOOLEAN = 16;
/** By the type's object id in pg_type. All others are text. */
const TYPES: Readonly<Record<number, ValueType>> = {
  20: "integer",
  21: "integer",
  23: "integer",
  26: "integer",
  700: "decimal",
  701: "decimal",
  1700: "decimal",
  1082: "date",
  1083: "time",
  1114: "datetime",
  1184: "datetime",
};

const asPrinted = (text: string): string => text;
const asTruth = (text: string): string => String(text === "t");

export const query: Driver = async (url, sql, take) => {
  const { Client } = loadDriver<typeof Pg>("pg", "PostgreSQL");
  const types = { getTypeParser: (id: number) => (id === BOOLEAN ? asTruth : asPrinted) } as Pg.CustomTypesConfig;
  const client = new Client({
    connectionString: url,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    types,
  });
  // A broken connection also fails the query that is running, or the next.
  client.on("error", () => {});
  try {
    await client.connect();
    await client.query(
      "BEGIN READ ONLY; SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC; SET LOCAL extra_float_digits = 3",
    );
    // The extended protocol takes a single statement.
    await client.query({
      text: `DECLARE captured NO SCROLL CURSOR FOR ${sql}`,
      queryMode: "extended",
    } as Pg.QueryConfig);
    while (true) {
      const { rows, fields } = await client.query({ text: `FETCH ${ROWS_AT_ONCE} FROM captured`, rowMode: "array" });
      for (const row of rows) take(row);
      if (rows.length < ROWS_AT_ONCE)
        return fields.map(({ name, dataTypeID }) => ({ name, type: TYPES[dataTypeID] ?? "text" }));
    }
  } finally {
    await client.end();
  }
};
