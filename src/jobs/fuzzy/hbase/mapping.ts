// Where a relation's rows and attributes lie in HBase. This is a stored format: a change needs a new FORMAT_VERSION.
import type { ForeignKey, RelationSchema } from "../model/schema.ts";
import { isDegreeName, sameName } from "../model/schema.ts";
import { type Bytes, bytesOf } from "./gateway.ts";

export const FORMAT_VERSION = 1;

/** The catalog's row. It has no bar, so it lies in no relation's key range. */
export const CATALOG_ROW = "tutti";
/** Enough for 2^32 rows on each of 200 ranks, and so that rows without a key sort in their order. */
const NUMBER_DIGITS = 12;

/**
 * Each migration names its family afresh. So it leaves the data that it replaces alone until it is whole, and a query
 * cannot mix the rows of two.
 */
export function newFamily(): string {
  return `tutti_${Buffer.from(crypto.getRandomValues(new Uint8Array(3))).toString("hex")}`;
}

export function isOurFamily(name: string): boolean {
  return /^tutti_[\da-f]{6}$/.test(name);
}

function keyPart(text: string): string {
  return text.replace(/[\\|]/g, "\\$&");
}

/** `donate|1|23` */
export function rowKey(relation: string, parts: readonly string[]): string {
  return `${keyPart(relation)}|${parts.map(keyPart).join("|")}`;
}

/** For a relation without a primary key. */
export function numberedKey(relation: string, number: number): string {
  return rowKey(relation, [String(number).padStart(NUMBER_DIGITS, "0")]);
}

/** Holds all of the relation's rows, and no others: `}` is the byte after `|`. */
export function keyRange(relation: string): { start: Bytes; end: Bytes } {
  const name = bytesOf(keyPart(relation));
  return { start: `${name}|`, end: `${name}}` };
}

/** Keeps `a.b`.`c` apart from `a`.`b.c`, and a relation called ρ from the degrees of the others. */
function label(name: string): string {
  return name.replace(/[\\.(),]|^[ρ#]$/g, "\\$&");
}

/** Every row has this cell, so a scan that asks for it sees every row. */
export function degreeQualifier(relation: string): string {
  return `ρ.${label(relation)}`;
}

/** The row's number in its source, from 1. */
export function numberQualifier(relation: string): string {
  return `#.${label(relation)}`;
}

/** The position of the rows' degrees, or -1. */
export function degreeColumn(columns: readonly { readonly name: string }[]): number {
  return columns.findIndex(({ name }) => isDegreeName(name));
}

/** One for each column, and then one for the degree if no column holds it. */
export function qualifiersOf(relation: string, columns: readonly { readonly name: string }[], role = ""): string[] {
  const degree = degreeColumn(columns);
  const qualifiers = columns.map(({ name }) => `${label(relation)}${role}.${name}`);
  qualifiers[degree < 0 ? columns.length : degree] = degreeQualifier(relation) + role;
  return qualifiers;
}

/** Empty, unless a row would carry one relation's columns twice: then `(payer)` tells which reference is meant. */
export function roleOf(relation: RelationSchema, reference: ForeignKey): string {
  const targets = [relation.name, ...relation.foreignKeys.map((each) => each.relation)];
  const isShared = targets.filter((target) => sameName(target, reference.relation)).length > 1;
  return isShared ? `(${reference.columns.map(label).join()})` : "";
}

/** `donate|<did>|<sid>` */
export function keyPattern({ name, key }: RelationSchema): string {
  return rowKey(
    name,
    (key.length > 0 ? key : ["row number"]).map((part) => `<${part}>`),
  );
}
