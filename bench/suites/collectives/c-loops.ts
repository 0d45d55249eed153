import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { cached, peer } from "../../frame/index.ts";

/** The path of the C loops, compiled against Open MPI. */
export function compiledLoops(): Promise<string> {
  const source = peer("collectives.c");
  const version = createHash("sha256").update(readFileSync(source)).digest("hex").slice(0, 12);
  // conda-forge's wrapper looks for a compiler of its own unless it is told to use the system's.
  const env = { OMPI_CC: "cc", ...process.env };
  return cached(`collectives-${version}`, async (draft) =>
    execFileSync("mpicc", ["-O3", source, "-o", draft], { env }),
  );
}
