// Who may talk to the server: a client that has the token, and no page of another site on its behalf.
import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type { NextFunction, Request, Response } from "express";
import { InputError } from "../../src/control/errors.ts";
import { quoted } from "../../src/table/values/format.ts";
import { Refusal } from "./refusal.ts";

const SHORTEST_TOKEN = 16;

const HEADERS = {
  // Plot puts a style sheet in each chart.
  "Content-Security-Policy":
    "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
};

export class Guard {
  readonly token: string;
  private readonly secret = randomBytes(32);

  /** `names` are what the server may be called in a URL, in lower case. Any port goes, for tunnels. */
  constructor(
    private readonly names: ReadonlySet<string>,
    token: string | undefined,
  ) {
    this.token = token || randomBytes(24).toString("base64url");
    if (this.token.length < SHORTEST_TOKEN || /[^\w.~+/=-]/.test(this.token)) {
      throw new InputError(`TUTTI_TOKEN must have at least ${SHORTEST_TOKEN} letters, digits or _ . ~ + / = -`);
    }
  }

  /** Host stops a site that has pointed its own name at this machine, and Origin stops all others. */
  readonly checkSite = (request: Request, response: Response, next: NextFunction): void => {
    response.set(HEADERS);
    const { host = "", origin } = request.headers;
    const name = host.toLowerCase().replace(/:\d+$/, "");
    if (!this.names.has(name)) {
      throw new Refusal(403, `this server does not go by the name ${quoted(name)}; --allow-host adds a name`);
    }
    if (origin !== undefined && origin.replace(/^https?:\/\//, "") !== host) {
      throw new Refusal(403, `a page of ${quoted(origin)} may not use this server`);
    }
    next();
  };

  readonly checkToken = (request: Request, response: Response, next: NextFunction): void => {
    if (!this.same(request.headers.authorization?.replace(/^Bearer +/i, ""), this.token)) {
      response.set("WWW-Authenticate", "Bearer");
      throw new Refusal(401, "send the token of the link that the server printed: Authorization: Bearer TOKEN");
    }
    next();
  };

  /** A browser cannot add a header to a download, so a link has a key that opens one result until the server ends. */
  keyFor(jobId: string): string {
    return this.digest(`result ${jobId}`).toString("base64url");
  }

  opensResult(key: unknown, jobId: string): boolean {
    return this.same(key, this.keyFor(jobId));
  }

  private digest(text: string): Buffer {
    return createHmac("sha256", this.secret).update(text).digest();
  }

  private same(given: unknown, expected: string): boolean {
    return typeof given === "string" && timingSafeEqual(this.digest(given), this.digest(expected));
  }
}
