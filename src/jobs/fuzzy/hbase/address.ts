import { InputError } from "../../../control/errors.ts";

const DEFAULT_PORT = "8080";
const PROTOCOLS: Readonly<Record<string, string>> = {
  "hbase:": "http:",
  "hbase+https:": "https:",
  "hbases:": "https:",
};
const TABLE_NAME = /^(?:\w+:)?\w[\w.-]*$/;
/** The gateway takes these for resources of its own, unless the table's namespace is spelled out. */
const GATEWAY_PATHS = ["version", "namespaces"];
const FORMS = "write hbase://HOST:PORT/TABLE, or hbase+https://HOST:PORT/TABLE";

/** A table behind a REST gateway. */
export interface Address {
  /** The URL without its user and password. */
  readonly name: string;
  /** The table's own resource, with no slash at the end. */
  readonly resource: string;
  /** `user:password` */
  readonly login?: string;
}

export function isUrl(source: string): boolean {
  return /^[a-z][a-z\d+.-]+:\/\//i.test(source);
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw new InputError("the HBase URL has a stray %; write it as %25");
  }
}

/** Errors never repeat the URL as it was typed, since it may hold a password. */
export function parseAddress(text: string): Address {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const protocol = url && PROTOCOLS[url.protocol];
  if (!url || !protocol || !url.hostname || url.search || url.hash || url.pathname.includes("@")) {
    throw new InputError(`that is not the URL of an HBase table; ${FORMS}`);
  }
  const path = url.pathname.replace(/\/+$/, "");
  const name = `${url.protocol}//${url.host}${path}`;
  const prefix = path.slice(0, path.lastIndexOf("/") + 1);
  const table = decoded(path.slice(prefix.length));
  if (table === "") throw new InputError(`${name} names no table; ${FORMS}`);
  if (!TABLE_NAME.test(table)) {
    throw new InputError(`${name}: a table's name has only ASCII letters, digits, _, - and ., after any NAMESPACE:`);
  }
  const space = GATEWAY_PATHS.includes(table) ? "default:" : "";
  const resource = `${protocol}//${url.hostname}:${url.port || DEFAULT_PORT}${prefix}${space}${table}`;
  if (!url.username && !url.password) return { name, resource };
  if (protocol === "http:") throw new InputError(`${name} would send its password unencrypted; use hbase+https://`);
  return { name, resource, login: `${decoded(url.username)}:${decoded(url.password)}` };
}
