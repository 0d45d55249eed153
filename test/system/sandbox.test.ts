// Containers and hardened kernels forbid some of the calls that shared memory uses. strace makes them fail for real.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { command, startProcess, useFolder } from "../support/index.ts";

const folder = useFolder();
const cases = fileURLToPath(new URL("../comm/cases.ts", import.meta.url));
const program = folder.write(
  "program.mts",
  `import { init } from "tutti";
  import * as cases from ${JSON.stringify(cases)};
  const comm = await init();
  await cases.everything(comm, { lengths: [3, 150_001] });
  await cases.keepsOrderAcrossSizes(comm);
  await cases.takesValuesAtTheRightTime(comm);
  await cases.randomPrograms(comm, { seeds: [2, 4] });
  console.log("right");`,
);

test.each(["process_vm_readv", "memfd_create"])("every result is right where %s is forbidden", async (call) => {
  const log = join(folder.path, call);
  const strace = ["-f", "--seccomp-bpf", "-o", log, "-e", `trace=${call}`, "-e", `inject=${call}:error=EPERM`];
  const { result } = startProcess("strace", [...strace, process.execPath, command, "run", "-n", "3", program]);
  expect(await result).toEqual({ status: 0, stdout: "right\n".repeat(3), stderr: "" });
  expect(readFileSync(log, "utf8")).toContain("INJECTED");
});
