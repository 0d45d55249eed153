import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { cached } from "./data.ts";
import { peer } from "./peers.ts";

/** The path of `bench/peers/NAME.c`, compiled against Open MPI. */
export function compiledPeer(name: string): Promise<string> {
  const source = peer(`${name}.c`);
  const version = createHash("sha256").update(readFileSync(source)).digest("hex").slice(0, 12);
  // conda-forge's wrapper looks for a compiler of its own unless it is told to use the system's.
  const env = { OMPI_CC: "cc", ...process.env };
  return cached(`${name}-${version}`, async (draft) => execFileSync("mpicc", ["-O3", source, "-o", draft], { env }));
}
