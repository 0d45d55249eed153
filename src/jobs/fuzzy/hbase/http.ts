// Requests to a REST gateway, and which of their failures are worth another try.
import type { Agent, IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../../../control/errors.ts";
import type { Address } from "./address.ts";

const DEFAULT_PATIENCE_SECONDS = 120;
const PAUSES_MS = [100, 400, 1500];
const PASSING_CODES = ["ECONNRESET", "ECONNREFUSED", "EPIPE"];

export interface GatewayOptions {
  /** How long the gateway may stay silent before a request fails. The default is 120. */
  readonly gatewayTimeout?: number;
}

export interface Reply {
  readonly status: number;
  readonly location: string | undefined;
  readonly text: string;
}

/** A failure that may be over in a moment, such as a restarted gateway or a region on the move. */
export class PassingFailure extends InputError {}

/** Waits before try number `failures + 1`, or throws if the error is final or there have been enough tries. */
export async function pauseAfter(error: unknown, failures: number): Promise<void> {
  if (!(error instanceof PassingFailure) || failures > PAUSES_MS.length) throw error;
  await sleep(PAUSES_MS[failures - 1]);
}

/** Only for work that may safely be done twice. */
export async function persistently<Result>(work: () => Promise<Result>): Promise<Result> {
  for (let failures = 1; ; failures++) {
    try {
      return await work();
    } catch (error) {
      await pauseAfter(error, failures);
    }
  }
}

function adviceOn({ code = "" }: NodeJS.ErrnoException): string {
  if (code === "ECONNREFUSED") return ". Is the REST gateway running (hbase rest start)?";
  if (code === "EPROTO") return ". If the gateway does not use HTTPS, write hbase://";
  if (code.startsWith("HPE_")) return ". Is that the REST gateway's port? If it uses HTTPS, write hbase+https://";
  return /SELF_SIGNED|UNABLE_TO/.test(code) ? ". To trust its certificate, name the file in NODE_EXTRA_CA_CERTS" : "";
}

/** The start of a plain-text or HTML explanation, fit for a terminal. */
function gist(text: string): string {
  const words = text.slice(0, 4000).replace(/<[^>]*>|\s+at \S+\(.*/gs, " ");
  return words
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, 300);
}

export class Connection {
  readonly #address: Address;
  readonly #seconds: number;
  #agent: Agent | undefined;

  constructor(address: Address, { gatewayTimeout = DEFAULT_PATIENCE_SECONDS }: GatewayOptions) {
    this.#address = address;
    this.#seconds = gatewayTimeout;
  }

  /** `path` is below the table's resource. A status that is not `expected` is an error, and no redirect is followed. */
  async request(method: string, path: string, expected: readonly number[], json?: string): Promise<Reply> {
    const { name } = this.#address;
    const reply = await this.#exchange(method, path, json).catch((cause: NodeJS.ErrnoException) => {
      const Failure = PASSING_CODES.includes(cause.code ?? "") ? PassingFailure : InputError;
      const reason = gist(cause.message) || cause.code;
      throw new Failure(`no answer from the gateway of ${name}: ${reason}${adviceOn(cause)}`, { cause });
    });
    const { status, text } = reply;
    if (expected.includes(status)) return reply;
    const Failure = status >= 500 ? PassingFailure : InputError;
    const advice = status === 403 ? ". It may be read-only, or this user may lack the right" : "";
    throw new Failure(`the gateway of ${name} answered ${method} ${path} with ${status}: ${gist(text)}${advice}`);
  }

  async #exchange(method: string, path: string, json: string | undefined): Promise<Reply> {
    const { resource, login } = this.#address;
    const client = resource.startsWith("https:") ? await import("node:https") : await import("node:http");
    this.#agent ??= new client.Agent({ keepAlive: true });
    const headers = {
      accept: "application/json",
      // A gateway that guards against cross-site requests asks only that this be present.
      "x-xsrf-header": "tutti",
      ...(json !== undefined && { "content-type": "application/json" }),
    };
    const settings = { method, headers, auth: login, agent: this.#agent, timeout: this.#seconds * 1000 };
    return new Promise((resolve, reject) => {
      const onResponse = (response: IncomingMessage): void => {
        const { statusCode, headers } = response;
        response
          .toArray()
          .then((chunks) => Buffer.concat(chunks).toString())
          .then((text) => resolve({ status: statusCode!, location: headers.location, text }))
          .catch(reject);
      };
      const request = client.request(resource + path, settings, onResponse);
      request.on("timeout", () => request.destroy(new Error(`it was silent for ${this.#seconds} s`)));
      request.on("error", reject).end(json);
    });
  }

  close(): void {
    this.#agent?.destroy();
  }
}
