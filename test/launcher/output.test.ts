import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { JOIN, sortedLines, useJobs } from "./jobs.ts";

const { folder, run, start } = useJobs();

describe.concurrent("the ranks' output", () => {
  test("comes in whole lines, none lost to process.exit", async () => {
    const { stdout, status } = await run(
      "-n 3",
      `${JOIN}
      for (let line = 0; line < 20; line++) {
        process.stdout.write(String(comm.rank).repeat(50_000));
        await comm.barrier();
        process.stdout.write(String(comm.rank).repeat(50_000) + "\\n");
      }
      process.stdout.write("last" + comm.rank);
      process.exit(0);`,
    );
    const expected = [0, 1, 2].flatMap((rank) => [`last${rank}`, ...Array(20).fill(`${rank}`.repeat(100_000))]);
    expect(status).toBe(0);
    expect(sortedLines(stdout).join() === expected.sort().join()).toBe(true);
  });

  test("is tagged on request, and kept untagged in a file for each rank", async () => {
    const source = `${JOIN} console.log("é\\n\\nb" + comm.rank); console.error("c" + comm.rank);`;
    const { stdout, stderr } = await run("-n 2 --tag-output --output-dir logs/deep", source);
    expect(sortedLines(stdout)).toEqual(["[0] ", "[0] b0", "[0] é", "[1] ", "[1] b1", "[1] é"]);
    expect(sortedLines(stderr)).toEqual(["[0] c0", "[1] c1"]);
    const kept = ["rank-0.stdout", "rank-1.stderr"].map((name) =>
      readFileSync(join(folder.path, "logs/deep", name), "utf8"),
    );
    expect(kept).toEqual(["é\n\nb0\n", "c1\n"]);
  });

  test("ends the job quietly when its reader has gone", async () => {
    const job = start("-n 2", 'for (;;) console.log("y");');
    await job.sees(/y/);
    job.child.stdout.destroy();
    expect(await job.result).toMatchObject({ status: 141, stderr: "" });
    await job.leavesNothing();
  });

  test("holds a rank back while nobody reads", async () => {
    const job = start(
      "-n 1",
      `import { writeFileSync } from "node:fs";
      for (let line = 0; line < 300; line++) console.log("x".repeat(99_999));
      writeFileSync("all-written", "");`,
    );
    job.child.stdout.once("data", () => job.child.stdout.pause());
    await job.sees(/x/);
    await sleep(700);
    expect(existsSync(join(folder.path, "all-written"))).toBe(false);
    job.child.stdout.resume();
    expect((await job.result).stdout.length).toBe(30_000_000);
  });
});

test("standard input goes to rank 0 alone", async () => {
  const source = `${JOIN} import { text } from "node:stream/consumers"; console.log(comm.rank, (await text(process.stdin)).length);`;
  expect(sortedLines((await run("-n 2", source, { input: "x".repeat(1e6) })).stdout)).toEqual(["0 1000000", "1 0"]);
});
