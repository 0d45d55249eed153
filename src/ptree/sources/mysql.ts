import type * as Mysql from "mysql2";
import type { ColumnInfo, ValueType } from "../../table/index.ts";
import { CONNECT_TIMEOUT_MS, type DatabaseCell, type Driver, loadDriver } from "./driver.ts";

/** All other types are text. */
const TYPES = {
  integer: ["TINY", "SHORT", "INT24", "LONG", "LONGLONG", "YEAR"],
  decimal: ["FLOAT", "DOUBLE", "DECIMAL", "NEWDECIMAL"],
  date: ["DATE", "NEWDATE"],
  datetime: ["DATETIME", "TIMESTAMP"],
  time: ["TIME"],
} as const;

export const query: Driver = async (uri, sql, take) => {
  const mysql = loadDriver<typeof Mysql>("mysql2", "MySQL or MariaDB");
  const typeOf = ({ columnType }: Mysql.FieldPacket): ValueType => {
    const found = Object.entries(TYPES).find(([, names]) => names.some((name) => mysql.Types[name] === columnType));
    return (found?.[0] ?? "text") as ValueType;
  };
  const connection = mysql.createConnection({
    uri,
    password: new URL(uri).password ? undefined : process.env.MYSQL_PWD,
    connectTimeout: CONNECT_TIMEOUT_MS,
    rowsAsArray: true,
    dateStrings: true,
    jsonStrings: true,
    supportBigNumbers: true,
    bigNumberStrings: true,
    typeCast: (field, next) => (field.type === "GEOMETRY" ? field.buffer() : next()),
  });
  try {
    return await new Promise<ColumnInfo[]>((resolve, reject) => {
      let fields: Mysql.FieldPacket[] = [];
      connection.on("error", reject);
      connection.query("SET time_zone = '+00:00'").on("error", reject);
      connection.query("SET SESSION TRANSACTION READ ONLY", (error) => {
        if (error) return reject(error);
        connection
          .query(sql)
          .on("error", reject)
          .on("fields", (found: Mysql.FieldPacket[] | undefined) => {
            fields = found ?? fields;
          })
          .on("result", (row: unknown) => Array.isArray(row) && take(row as DatabaseCell[]))
          .on("end", () => resolve(fields.map((field) => ({ name: field.name, type: typeOf(field) }))));
      });
    });
  } finally {
    connection.destroy();
  }
};
