import { expect, test } from "vitest";
import { tutti, useFolder } from "../support/index.ts";

const folder = useFolder();

test.each([
  ["waits for it", 0],
  ["computes meanwhile", 700],
])("what a rank sent before process.exit(0) reaches a peer that %s", async (_, busyMs) => {
  const program = folder.write(
    `exit-${busyMs}.mjs`,
    `import { init } from "tutti";
    const comm = await init();
    await comm.barrier();
    if (comm.rank === 1) {
      await comm.send(new Uint8Array(3_000_000).fill(9), 0);
      process.exit(0);
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${busyMs});
    const bytes = await comm.recv(1);
    console.log(bytes.length, bytes.at(-1));
    process.exit(0);`,
  );
  const result = await tutti(["run", "-n", "2", "--transport", "zeromq", program]);
  expect(result).toEqual({ status: 0, stdout: "3000000 9\n", stderr: "" });
});
