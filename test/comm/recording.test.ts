import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tutti, useFolder } from "../support/index.ts";

const folder = useFolder();
const read = (name) => JSON.parse(readFileSync(join(folder.path, name), "utf8"));
const run = (source, ...options) => {
  const program = folder.write("program.ts", `import { init } from "tutti"; const comm = await init(); ${source}`);
  return tutti(["run", "-n", "2", ...options, program], { cwd: folder.path });
};
const slicesOf = ({ traceEvents }, rank) => traceEvents.filter(({ ph, pid }) => ph === "X" && pid === rank + 1);

test("a trace has every call on one timeline, and a profile has each rank's bytes", async () => {
  const source = `
    if (comm.rank === 0) await comm.send(new Float64Array(1000), 1, { tag: 4 });
    else await comm.recv(0, { tag: 4 });
    await Promise.all([comm.dup().allreduce(12345678, "max"), comm.barrier()]);`;
  const { status, stderr } = await run(source, "--trace", "trace.json", "--profile", "--profile-json", "profile.json");
  expect(status).toBe(0);
  expect(stderr).toMatch(/Rank .* Compute s .* Wait s[\s\S]*\| 0 .* 8,008 \|\s+8 \|/);
  expect(read("profile.json").ranks).toMatchObject([
    { rank: 0, calls: 3, bytesSent: 8008, bytesReceived: 8 },
    { rank: 1, calls: 3, bytesSent: 8, bytesReceived: 8008 },
  ]);

  const trace = read("trace.json");
  const [send, ...together] = slicesOf(trace, 0);
  expect(send).toMatchObject({ name: "send", args: { dest: 1, tag: 4, arrayBytes: 8000, communicator: "world" } });
  expect(together.map(({ name }) => name).sort()).toEqual(["allreduce", "barrier"]);
  expect(together[0].tid).not.toBe(together[1].tid);
  const [recv] = slicesOf(trace, 1);
  expect(recv.ts + recv.dur).toBeGreaterThan(send.ts);
  expect(JSON.stringify(trace)).not.toContain("12345678");
});

test("the trace of a deadlock shows the calls that never settled", async () => {
  const { status } = await run("await comm.recv(1 - comm.rank);", "--trace", "stuck.json");
  expect(status).toBe(1);
  expect(slicesOf(read("stuck.json"), 1)).toMatchObject([{ name: "recv (never settled)", args: { source: 0 } }]);
});

test("a forgotten file name does not overwrite the program", async () => {
  const program = folder.write("precious.ts", "// mine");
  const { status, stderr } = await tutti(["run", "--trace", program, program]);
  expect([status, readFileSync(program, "utf8")]).toEqual([2, "// mine"]);
  expect(stderr).toContain(".json");
});

test("bench collectives prints figures and draws them", async () => {
  const options = ["--operations", "barrier,allreduce", "--sizes", "8,1k", "--repeats", "1", "--chart", "chart.svg"];
  const { stdout } = await tutti(["bench", "collectives", "-n", "2", "--json", ...options], { cwd: folder.path });
  const { timings } = JSON.parse(stdout);
  expect(timings.map(({ operation, bytes }) => `${operation} ${bytes}`)).toEqual([
    "barrier 0",
    "allreduce 8",
    "allreduce 1024",
  ]);
  expect(timings.every(({ microseconds }) => microseconds > 0)).toBe(true);
  expect(readFileSync(join(folder.path, "chart.svg"), "utf8")).toMatch(/^<svg[\s\S]*>8 B<[\s\S]*>1 KiB</);
});
