import { placementOptions } from "../session/options.ts";
import { defineCommand } from "./command.ts";
import { printPlacement } from "./dry-run.ts";

export default defineCommand({
  description: "Check each host and each link between two, and say how to mend what fails",
  examples: ["tutti doctor -f hosts", "tutti doctor -H pc1,pc2 --port-range 7000-7099 --json"],
  options: { ...placementOptions, json: { type: "flag", description: "print the findings as one JSON object" } },
  async run(options, signal): Promise<number | undefined> {
    if (options.dryRun) return void (await printPlacement(options, signal));
    const [{ examine }, { describeFindings }] = await Promise.all([
      import("../doctor/examine.ts"),
      import("../doctor/report.ts"),
    ]);
    const findings = await examine(options, signal);
    console.log(options.json ? JSON.stringify(findings) : describeFindings(findings));
    return findings.problems.length > 0 ? 1 : 0;
  },
});
