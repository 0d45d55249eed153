// The program of a resident rank: it calls one exported function after another.
import { pathToFileURL } from "node:url";
import { deserialize, serialize } from "node:v8";
import { join } from "../../src/comm/init.ts";
import { reportError } from "../../src/control/error-report.ts";
import { InputError } from "../../src/control/errors.ts";
import type { Order } from "../../src/control/protocol.ts";
import { localFiles } from "../../src/table/files.ts";
import type { ImportModule } from "../boot.ts";
import { type RankFunction, throttleProgress } from "./context.ts";
import { enlist } from "./enlist.ts";
import { LauncherFiles } from "./launcher-files.ts";

export async function main(importModule: ImportModule): Promise<void> {
  const link = enlist();
  const { task, remote } = link.assignment;
  const launcherFiles = remote ? new LauncherFiles(link) : undefined;
  const files = launcherFiles ?? localFiles;

  const { comm, lifeCycle } = await join();
  lifeCycle.setResident(true);
  const exported: Record<string, unknown> = task.program
    ? await importModule(pathToFileURL(task.program.bundle ?? task.program.path).href)
    : await import("../jobs/on-rank.ts");

  async function runJob(name: string, input: Uint8Array): Promise<void> {
    // What one job leaves unreceived can never reach the next.
    const own = comm.dup();
    try {
      // Node cannot tell every name that a CommonJS module exports.
      const job = exported[name] ?? (exported.default as Record<string, unknown> | undefined)?.[name];
      if (typeof job !== "function") throw new InputError(`${task.program?.path} exports no function named ${name}`);
      const progress = throttleProgress((stage, fraction) => link.report({ type: "progress", stage, fraction }));
      const result = await (job as RankFunction<unknown>)(own, deserialize(input), { files, progress });
      own.free();
      link.report({ type: "result", value: serialize(result) });
    } catch (error) {
      link.report({ type: "jobFailed", error: reportError(error) });
    }
    lifeCycle.endJob();
  }

  link.onOrder = (order: Order): void => {
    if (order.type === "job") void runJob(order.name, order.input);
    else if (order.type === "fileReply") launcherFiles!.settle(order);
    else lifeCycle.setResident(false);
  };
  link.report({ type: "result", value: serialize(undefined) });
  lifeCycle.endJob();
}
