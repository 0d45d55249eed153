export { median } from "../../launcher/statistics.ts";
export { type Bench, figure, type Suite } from "./bench.ts";
export { type Contender, runCommand, type Timing, timeCommands } from "./commands.ts";
export { CACHE, cached, dataFile, type Random, seededRandom } from "./data.ts";
export { compiledPeer } from "./mpicc.ts";
export { absent, mpirun, peer, python, RESULTS, ROOT, shell, tutti } from "./peers.ts";
