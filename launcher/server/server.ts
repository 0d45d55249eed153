import { once } from "node:events";
import { join } from "node:path";
import express, { type Express } from "express";
import { launchJobs } from "../jobs/launch-jobs.ts";
import { packageRoot } from "../paths.ts";
import type { PlacementOptions } from "../session/options.ts";
import { answerError, api, type Services } from "./api.ts";
import { Datasets } from "./datasets.ts";
import { openDoor } from "./door.ts";
import { openDataFolder } from "./folder.ts";
import { Guard } from "./guard.ts";
import { JobBook, type JobRecord } from "./job-book.ts";
import type { ServerOptions } from "./options.ts";
import { Orders, servedCommands } from "./orders.ts";
import { Records } from "./records.ts";
import { Refusal } from "./refusal.ts";
import type { Upload } from "./types.ts";
import { Uploads } from "./uploads.ts";
import { Workforce } from "./workforce.ts";

export interface Opening {
  /** With the token. */
  readonly link: string;
  /** Each rank's host. */
  readonly hosts: readonly string[];
}

function application(services: Services): Express {
  return express()
    .disable("x-powered-by")
    .disable("etag")
    .use(services.guard.checkSite)
    .use("/api", api(services))
    .use(express.static(join(packageRoot(), "dist", "page")))
    .use(({ method, path }) => {
      throw new Refusal(404, `this server has no ${method} ${path}`);
    })
    .use(answerError);
}

/** Serves until `stopping` aborts. */
export async function serve(
  options: ServerOptions & PlacementOptions,
  stopping: AbortSignal,
  onOpen: (opening: Opening) => void,
): Promise<void> {
  const stopped = once(stopping, "abort");
  const { server, url, names } = await openDoor(options);
  // A page that is still open calls before the ranks are up.
  server.on("request", (_, response) => response.writeHead(503, { "Retry-After": 1 }).end('{"error":"starting"}'));
  try {
    const guard = new Guard(names, process.env.TUTTI_TOKEN);
    const folder = await openDataFolder(options.data);
    const uploads = new Uploads(await Records.open<Upload>(folder.uploads, "upload"), 1e6 * options.maxUpload);
    const records = await Records.open<JobRecord>(folder.jobs, "job");
    const datasets = new Datasets(folder.datasets);
    const orders = new Orders(await servedCommands(), uploads, datasets);
    const ranks = await launchJobs({ ...options, signal: stopping }, { purpose: "serve" });
    try {
      const workforce = new Workforce(ranks);
      await workforce.status();
      const resultUrl = (id: string): string => `/api/jobs/${id}/result?key=${guard.keyFor(id)}`;
      const jobs = new JobBook(records, { orders, datasets, workforce, stopping, resultUrl });
      await jobs.resume();
      server.removeAllListeners("request");
      server.on("request", application({ guard, uploads, datasets, orders, workforce, jobs }));
      onOpen({ link: `${url}#token=${guard.token}`, hosts: ranks.hosts });
      await stopped;
      await jobs.settled();
    } finally {
      await ranks.close();
    }
  } finally {
    server.close();
    server.closeAllConnections();
  }
}
