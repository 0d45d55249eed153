// Preloaded into a command: kills it in the middle of its CRASH_AT-th change to a file, after half of any bytes.
const fs = require("node:fs");

let left = Number(process.env.CRASH_AT);
for (const name of ["writeSync", "writeFileSync", "fsyncSync", "ftruncateSync", "renameSync", "linkSync"]) {
  const original = fs[name];
  fs[name] = (...args) => {
    if (--left > 0 || !new Error().stack.includes("runtime.cjs")) return original(...args);
    // The header is one write within a sector, which happens whole or not at all.
    if (name === "writeSync" && args[4] > 0) original(...args.with(3, args[3] >> 1));
    process.kill(process.pid, "SIGKILL");
  };
}
