// The routes under /api, as docs/serve.md lists them.
import { json, type NextFunction, type Request, type Response, Router } from "express";
import { InputError } from "../../src/control/errors.ts";
import type { Datasets } from "./datasets.ts";
import type { Guard } from "./guard.ts";
import type { JobBook } from "./job-book.ts";
import type { Orders } from "./orders.ts";
import type { Refusal } from "./refusal.ts";
import type { Offer, Values } from "./types.ts";
import type { Uploads } from "./uploads.ts";
import type { Performance, Workforce } from "./workforce.ts";

const SILENT_UPLOAD_MS = 60_000;
/** Ending a running answer costs the ranks what they hold, so it first gets this long to finish. */
const UNWANTED_ANSWER_MS = 5000;
const LONGEST_WAIT_SECONDS = 3600;
const JOBS_LISTED = { usually: 100, most: 1000 };
const LONGEST_CLIENT_NAME = 100;

export interface Services {
  readonly guard: Guard;
  readonly uploads: Uploads;
  readonly datasets: Datasets;
  readonly orders: Orders;
  readonly workforce: Workforce;
  readonly jobs: JobBook;
}

/** A body is JSON whatever its type says, since curl calls it a form. */
const jsonBody = json({ limit: "1mb", type: () => true });

function numberIn({ query }: Request, name: string, most: number): number | undefined {
  if (query[name] === undefined) return undefined;
  const value = Number(query[name]);
  if (!(value >= 0 && value <= most)) throw new InputError(`${name} must be a number from 0 up to ${most}`);
  return value;
}

function clientOf(request: Request): string {
  return request.get("Tutti-Client")?.slice(0, LONGEST_CLIENT_NAME) || `at ${request.socket.remoteAddress}`;
}

/** Answers that are neither stored nor listed, and so cost no trip to the disk. */
function questionRoutes({ orders, workforce }: Services): Router {
  async function ask(request: Request, response: Response, command: string, subject: Values): Promise<void> {
    const order = orders.prepare({ command, options: { ...request.body, ...subject } });
    // A line of their own keeps them from waiting for all of this client's jobs.
    const client = `${clientOf(request)}\nasking`;
    workforce.queue.checkRoom(client);
    const [leave, interrupt] = [new AbortController(), new AbortController()];
    response.on("close", () => {
      if (response.writableEnded) return;
      const reason = new Error("the client has left");
      leave.abort(reason);
      setTimeout(() => interrupt.abort(reason), UNWANTED_ANSWER_MS).unref();
    });
    const answer = (): Promise<Performance> => workforce.perform(order, { signal: interrupt.signal });
    const { outcome } = await workforce.queue.add(client, answer, leave.signal);
    response.type("json").end(outcome);
  }
  const routes = Router();
  routes.post("/uploads/:id/preview", jsonBody, (request, response) =>
    ask(request, response, "preview", { file: `uploads/${request.params.id}` }),
  );
  for (const command of ["count", "describe"]) {
    routes.post(`/datasets/:name/${command}`, jsonBody, (request, response) =>
      ask(request, response, command, { dataset: `datasets/${request.params.name}` }),
    );
  }
  return routes;
}

function dataRoutes({ uploads, datasets, workforce, jobs }: Services): Router {
  return Router()
    .post("/uploads", async (request, response) => {
      request.setTimeout(SILENT_UPLOAD_MS);
      const { name, sha256 } = request.query;
      const bytes = Number(request.get("Content-Length") ?? 0);
      response.status(201).json(await uploads.receive(request, { name, sha256, bytes }));
    })
    .get("/uploads", (_, response) => response.json(uploads.records.list()))
    .get("/uploads/:id", ({ params }, response) => response.json(uploads.records.get(params.id)))
    .delete("/uploads/:id", async ({ params }, response) => {
      const upload = uploads.records.get(params.id);
      jobs.checkUnused(`uploads/${upload.id}`);
      await uploads.records.remove(upload.id);
      workforce.release(uploads.pathOf(upload));
      response.sendStatus(204);
    })
    .get("/datasets", async (_, response) => response.json(await datasets.list()))
    .get("/datasets/:name", async ({ params }, response) => response.json(await datasets.get(params.name)))
    .delete("/datasets/:name", async ({ params: { name } }, response) => {
      jobs.checkUnused(`datasets/${name}`);
      await datasets.remove(name);
      workforce.release(datasets.pathFor(name));
      response.sendStatus(204);
    });
}

function jobRoutes({ jobs }: Services): Router {
  async function report(response: Response, id: string, waitSeconds: number | undefined): Promise<void> {
    if (waitSeconds) await jobs.ending(id, AbortSignal.timeout(Math.ceil(1000 * waitSeconds)));
    response.json(await jobs.details(id));
  }
  return Router()
    .post("/jobs", jsonBody, async (request, response) => {
      const wait = numberIn(request, "wait", LONGEST_WAIT_SECONDS);
      const id = await jobs.submit(request.body ?? {}, clientOf(request));
      await report(response.status(201).location(`/api/jobs/${id}`), id, wait);
    })
    .get("/jobs", (request, response) => {
      const limit = numberIn(request, "limit", JOBS_LISTED.most) ?? JOBS_LISTED.usually;
      response.json(jobs.list(limit, request.query.before?.toString()));
    })
    .get("/jobs/:id", (request, response) =>
      report(response, request.params.id, numberIn(request, "wait", LONGEST_WAIT_SECONDS)),
    )
    .post("/jobs/:id/cancel", async ({ params }, response) => {
      await jobs.cancel(params.id);
      response.json(await jobs.details(params.id));
    })
    .delete("/jobs/:id", async ({ params }, response) => {
      await jobs.remove(params.id);
      response.sendStatus(204);
    });
}

export function api(services: Services): Router {
  const { guard, jobs, orders, uploads, workforce } = services;
  const offer: Offer = { commands: orders.commands, maxUploadBytes: uploads.maxBytes };
  return Router()
    .use((_, response, next) => {
      response.set("Cache-Control", "no-store");
      next();
    })
    .get(
      "/jobs/:id/result",
      (request, response, next) =>
        guard.opensResult(request.query.key, request.params.id) ? next() : guard.checkToken(request, response, next),
      ({ params }, response) => {
        const { path, name } = jobs.resultOf(params.id);
        response.download(path, name, { dotfiles: "allow", cacheControl: false });
      },
    )
    .use(guard.checkToken, questionRoutes(services), dataRoutes(services), jobRoutes(services))
    .get("/commands", (_, response) => response.json(offer))
    .get("/cluster", async (_, response) => response.json(await workforce.status()));
}

/** Every failure is `{ error }`. Express's own errors, such as bad JSON, come with a status. */
export function answerError(error: Error, request: Request, response: Response, _next: NextFunction): void {
  const { status, code, expose } = error as Partial<Refusal & { expose: boolean }> & { code?: string };
  if (response.headersSent || request.socket.destroyed) return void response.destroy();
  const isClients = error instanceof InputError || expose || error instanceof URIError;
  if (!isClients) console.error("tutti:", code ? error.message : error);
  // Reading on through a refused upload would take as long as accepting it.
  if (!request.complete) response.set("Connection", "close");
  response.status(isClients ? (status ?? 400) : 500).json({ error: error.message });
}
