// The listening socket, and the names that lead to it.
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { type AddressInfo, isIPv6 } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { InputError } from "../../src/control/errors.ts";
import { attempt } from "../../src/table/files.ts";
import { type ServerOptions, USUAL_PORT } from "./options.ts";

/** An upload may take hours, so only the headers have a time limit. */
const TIME_LIMITS = { requestTimeout: 0, headersTimeout: 60_000 };

export interface Door {
  readonly server: http.Server;
  readonly url: string;
  readonly names: ReadonlySet<string>;
}

function inUrl(name: string): string {
  return isIPv6(name) ? `[${name}]` : name.toLowerCase();
}

function createServer({ tlsCert, tlsKey }: ServerOptions): http.Server {
  if (tlsCert === undefined && tlsKey === undefined) return http.createServer(TIME_LIMITS);
  if (tlsCert === undefined || tlsKey === undefined) throw new InputError("--tls-cert and --tls-key go together");
  const [cert, key] = [tlsCert, tlsKey].map((path) => attempt("read", path, () => readFileSync(path)));
  try {
    return https.createServer({ ...TIME_LIMITS, cert, key });
  } catch (error) {
    throw new InputError(`${tlsCert} and ${tlsKey} are not a PEM certificate and its key: ${(error as Error).message}`);
  }
}

async function listen(server: http.Server, address: string, port: number | undefined): Promise<void> {
  try {
    await once(server.listen(port ?? USUAL_PORT, address), "listening");
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "EADDRINUSE" && port === undefined) return listen(server, address, 0);
    throw new InputError(`cannot ${message}`);
  }
}

export async function openDoor(options: ServerOptions): Promise<Door> {
  const { listen: given, allowHost = [], allowHttp, tlsCert } = options;
  const found = await lookup(given).catch(() => undefined);
  if (!found?.address) throw new InputError(`--listen ${given} is neither an address nor a known name`);
  const { address } = found;
  const isLoopback = address === "::1" || address.startsWith("127.");
  if (!isLoopback && tlsCert === undefined && !allowHttp) {
    throw new InputError(
      `on ${given}, others could read the token and the data; give --tls-cert and --tls-key, or --allow-http`,
    );
  }
  const server = createServer(options);
  await listen(server, address, options.port);

  const addresses = Object.values(networkInterfaces()).flatMap((list = []) => list.map((each) => each.address));
  const own = ["localhost", "127.0.0.1", "::1", given, address, ...(isLoopback ? [] : [hostname(), ...addresses])];
  const shown = ["0.0.0.0", "::"].includes(address) ? (allowHost[0] ?? hostname()) : given;
  const { port } = server.address() as AddressInfo;
  return {
    server,
    url: `${tlsCert === undefined ? "http" : "https"}://${inUrl(shown)}:${port}/`,
    names: new Set([...own, ...allowHost].map(inUrl)),
  };
}
