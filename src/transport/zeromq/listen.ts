import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Router } from "zeromq";
import { InputError, TuttiError } from "../../control/errors.ts";
import { hostAndPort } from "./addresses.ts";

/** The shortest limit among the systems that have Unix sockets. */
const SOCKET_PATH_LIMIT = 103;

/** Listens in a folder that only this user can enter. Connections outlive `remove`. */
export function listenLocally(inbox: Router, parent: string = tmpdir()): { path: string; remove(): void } {
  const template = (root: string): string => join(root, "tutti-");
  const fits = Buffer.byteLength(`${template(parent)}XXXXXX/s`) <= SOCKET_PATH_LIMIT;
  const folder = mkdtempSync(template(fits ? parent : "/tmp"));
  const path = join(folder, "s");
  inbox.bindSync(`ipc://${path}`);
  return { path, remove: () => rmSync(folder, { recursive: true, force: true }) };
}

/** Listens on one port at the given addresses, or at all if there are none, and returns the port. */
export function listenOnTcp(inbox: Router, ips: readonly string[], range?: readonly [number, number]): number {
  const [first = "*", ...others] = ips;
  const port = range ? bindWithin(inbox, first, range) : bind(inbox, first, "*");
  for (const ip of others) bind(inbox, ip, port);
  return port;
}

function bindWithin(inbox: Router, ip: string, [low, high]: readonly [number, number]): number {
  for (let port = low; port <= high; port++) {
    try {
      return bind(inbox, ip, port);
    } catch (error) {
      if (((error as Error).cause as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    }
  }
  throw new InputError(`every port in --port-range ${low}-${high} is taken; each rank of a host needs one`);
}

function bind(inbox: Router, ip: string, port: number | "*"): number {
  try {
    inbox.bindSync(`tcp://${hostAndPort(ip, port)}`);
  } catch (cause) {
    const message = `cannot listen on ${hostAndPort(ip, port)}: ${(cause as Error).message}`;
    throw new TuttiError("ERR_TUTTI_NETWORK", message, { cause });
  }
  return Number(inbox.lastEndpoint!.split(":").at(-1));
}
