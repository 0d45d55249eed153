import { resolve } from "node:path";
import { counted } from "../../src/table/values/format.ts";
import { serverOptions } from "../server/options.ts";
import { placementOptions } from "../session/options.ts";
import { defineCommand } from "./command.ts";
import { printPlacement } from "./dry-run.ts";

export default defineCommand({
  description: "Keep ranks up, and mine files on them from a web page or over HTTP",
  examples: ["tutti serve", "tutti serve -f hosts --data mining"],
  options: { ...serverOptions, ...placementOptions },
  async run(options, signal): Promise<void> {
    if (options.dryRun) return printPlacement(options, signal);
    const { serve } = await import("../server/server.ts");
    await serve(options, signal, ({ link, hosts }) => {
      const ranks = `${counted(hosts.length, "rank")} on ${counted(new Set(hosts).size, "host")}`;
      console.log(`Serving ${resolve(options.data)} with ${ranks}. Ctrl-C stops it. Open:\n\n  ${link}\n`);
    });
    signal.throwIfAborted();
  },
});
