import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { soloWorld } from "../../src/comm/world.ts";
import { capture, describeStore, exportStore, verifyStore, withStore } from "../../src/ptree/index.ts";
import { SEGMENT_ROWS } from "../../src/ptree/slice.ts";
import { type Files, localFiles } from "../../src/table/index.ts";
import { command, startProcess, tutti, useFolder } from "../support/index.ts";

const folder = useFolder();
const { comm } = soloWorld();
const here = (name) => join(import.meta.dirname, name);

/** Fails unless every block is sound. */
const stateOf = (path) =>
  withStore(comm, path, {}, async (store) => (await verifyStore(store)) ?? [store.rows, await store.count("n = 7")]);

const small = folder.write("small.csv", "n,word\n7,oak\n,elm\n300,oak\n");
const large = join(folder.path, "large.ptree");
const LARGE_ROWS = SEGMENT_ROWS + 5;
const LARGE_SEVENS = Math.ceil((LARGE_ROWS - 7) / 1001);
beforeAll(() => {
  const lines = Array.from({ length: LARGE_ROWS }, (_, row) => `${row % 1001},oak`);
  return capture(comm, folder.write("large.csv", `n,word\n${lines.join("\n")}`), large);
});

function copyOfLarge(name) {
  const path = folder.write(`${name}/data.ptree`, "");
  copyFileSync(large, path);
  return path;
}

test("a dataset of format 1, as it was first written, still gives its table back", async () => {
  const path = join(folder.path, "format-1.csv");
  await withStore(comm, here("format-1.ptree"), {}, (store) => exportStore(store, path, { raw: true }));
  expect(readFileSync(path, "utf8")).toBe(readFileSync(here("format-1.csv"), "utf8"));
});

describe("damage", () => {
  const path = join(folder.path, "damaged.ptree");
  let sound: Buffer;
  beforeAll(async () => {
    await capture(comm, small, path);
    sound = readFileSync(path);
  });
  const refusal = (bytes) => {
    writeFileSync(path, bytes);
    return stateOf(path).then(JSON.stringify, (error) => error.message);
  };

  test("to any byte is refused by name", async () => {
    for (let at = 0; at < sound.length; at += at < 64 ? 5 : 11) {
      expect(await refusal(sound.with(at, sound[at] ^ 16)), `byte ${at}`).toMatch(/damaged\.ptree .*is damaged/);
    }
  });

  test("by losing the end is refused", async () => {
    for (const length of [20, 64, sound.length - 1])
      expect(await refusal(sound.subarray(0, length))).toContain("is damaged");
  });

  test("is told apart from a newer format", async () => {
    const newer = Buffer.from(sound);
    newer.writeUInt32LE(2, 8);
    newer.writeUInt32LE(crc32(newer.subarray(0, 60)), 60);
    expect(await refusal(newer)).toContain("newer release of Tutti: it has format 2");
  });
});

test("a count reads only the slices that decide it", async () => {
  const bytesRead = (condition) => {
    let bytes = 0;
    const files: Files = {
      ...localFiles,
      async open(path) {
        const file = await localFiles.open(path);
        const read = (into, position) => {
          bytes += into.length;
          return file.read(into, position);
        };
        return { ...file, read };
      },
    };
    return withStore(comm, large, { files }, (store) => store.count(condition)).then(() => bytes);
  };
  const slices = async (condition) => Math.round((await bytesRead(condition)) / (SEGMENT_ROWS / 8));
  expect(await slices("n = 7")).toBe(10);
  expect(await slices("n >= 512")).toBe(1);
  expect(await slices("n > 5000 OR word = 'oak'")).toBe(0);
  expect((await withStore(comm, large, {}, describeStore)).columns[0]).toMatchObject({ bits: 10, min: 0, max: 1000 });
});

describe.each([
  ["a first capture", [], undefined, [3, 1]],
  ["a replacement", ["--replace"], [LARGE_ROWS, LARGE_SEVENS], [3, 1]],
  ["an append", ["--append"], [LARGE_ROWS, LARGE_SEVENS], [LARGE_ROWS + 3, LARGE_SEVENS + 1]],
])("%s", (name, flags, before, after) => {
  test("that is killed at each of its writes leaves the old state or the new", async () => {
    const seen = new Set();
    for (let point = 1, finished = false; !finished; point++) {
      const path = copyOfLarge(name);
      if (!before) rmSync(path);
      const env = { CRASH_AT: String(point), NODE_OPTIONS: `--require ${here("crash.cjs")}` };
      const { status, stderr } = await tutti(["capture", small, path, ...flags], { env });
      expect(stderr).toBe("");
      finished = status === 0;
      const state = existsSync(path) ? await stateOf(path) : undefined;
      expect(finished ? [after] : [before, after]).toContainEqual(state);
      if (!finished) seen.add(String(state));
      // The next writer is not held up by what the last one left.
      expect((await capture(comm, small, path, { append: true })).rows).toBe((state?.[0] ?? 0) + 3);
    }
    expect(seen.size).toBe(2);
  });
});

test("an append that the file has no room for changes nothing", async () => {
  const path = copyOfLarge("limit");
  const rows = folder.write("more.csv", `n,word\n${Array.from({ length: 9000 }, (_, row) => `${row},elm`).join("\n")}`);
  const limit = `trap '' XFSZ; ulimit -f ${Math.ceil(statSync(path).size / 512) + 1}; exec "$@"`;
  const args = ["-c", limit, "sh", process.execPath, command, "capture", rows, path, "--append"];
  expect(await startProcess("sh", args).result).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("cannot write"),
  });
  expect(readFileSync(path).equals(readFileSync(large))).toBe(true);
  expect(readdirSync(join(path, ".."))).toEqual(["data.ptree"]);
});

test.each([
  ["is not there yet", [0, 0]],
  ["grows in place", [LARGE_ROWS, LARGE_SEVENS]],
])(
  "writers that append at once to a dataset that %s lose no row, and readers see whole appends",
  async (name, [rows, sevens]) => {
    const path = copyOfLarge(name);
    if (rows === 0) rmSync(path);
    let running = true;
    const processes = Array.from({ length: 3 }, async () =>
      expect((await tutti(["capture", small, path, "--append"])).stderr).toBe(""),
    );
    // These start from the same state, so all but one must try again.
    const calls = Array.from({ length: 3 }, () => capture(comm, small, path, { append: true }));
    const writers = Promise.all([...processes, ...calls]).finally(() => {
      running = false;
    });
    while (running) {
      const [seen, count] = existsSync(path) ? await stateOf(path) : [0, 0];
      expect(seen - rows).toBe(3 * (count - sevens));
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
    await writers;
    expect(await stateOf(path)).toEqual([rows + 18, sevens + 6]);
  },
);
