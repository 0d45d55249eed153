// A collective call in one word, which travels with each of its messages, so that ranks that disagree find out.
import type { Terms } from "../messaging/frames.ts";
import { Type } from "../messaging/values.ts";
import { OP_NAMES, operandName } from "./ops.ts";

export const BARRIER = 1;
export const BROADCAST = 2;
export const SCATTER = 3;
export const GATHER = 4;
export const ALLGATHER = 5;
export const ALLTOALL = 6;
export const SPLIT = 7;
export const CARTESIAN = 8;
export const REDUCE = 9;
export const ALLREDUCE = 10;
export const REDUCE_SCATTER = 11;
export const SCAN = 12;
export const EXSCAN = 13;

const NAMES = "- barrier broadcast scatter gather allgather alltoall split cartesian".split(" ");
NAMES.push("reduce", "allreduce", "reduceScatter", "scan", "exscan");

export function signatureOf(collective: number, root: number = 0, op: number = 0, operand: number = 0): number {
  return collective | (op << 4) | (operand << 8) | (root << 13);
}

/** Such as `reduce(Float64Array[8], "sum", root 2)`. */
export function describeTerms({ signature, length }: Terms): string {
  const collective = signature & 15;
  const details: string[] = [];
  if (collective >= REDUCE) {
    const op = OP_NAMES[(signature >> 4) & 15];
    const operand = (signature >> 8) & 31;
    if (op === undefined) details.push("a function");
    else details.push(operandName(operand) + (length > 0 || operand <= Type.Buffer ? `[${length}]` : ""), `"${op}"`);
  }
  if ([BROADCAST, SCATTER, GATHER, REDUCE].includes(collective)) details.push(`root ${signature >> 13}`);
  return `${NAMES[collective]}(${details.join(", ")})`;
}
