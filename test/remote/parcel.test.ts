import { randomBytes } from "node:crypto";
import { statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { packageFiles } from "../../launcher/remote/packages.ts";
import { Parcel } from "../../launcher/remote/parcel.ts";
import { useFolder } from "../support/index.ts";

const folder = useFolder();
vi.stubEnv("XDG_CACHE_HOME", folder.path);
/** Large enough for its hash to be remembered. */
const BYTES = 3 * 2 ** 20;

test("a parcel's hash follows its contents, whatever the file's time says", async () => {
  const contents = randomBytes(BYTES);
  const path = folder.write("big", contents);
  const hash = () => new Parcel("it", [{ path }]).hash;
  const { atime, mtime } = statSync(path);
  const first = hash();
  await setTimeout(20);
  expect(hash()).toBe(first);
  folder.write("big", randomBytes(BYTES));
  utimesSync(path, atime, mtime);
  expect(hash()).not.toBe(first);
  folder.write("big", contents);
  expect(hash()).toBe(first);
});

test("a file that changes after it was hashed is not sent", async () => {
  const parcel = new Parcel("it", [{ path: folder.write("edited", "before") }]);
  folder.write("edited", "afterwards");
  await expect(parcel.batches().next()).rejects.toThrow("changed while the job was starting");
});

test("a linked package goes without its dot files, and a circle of links ends", () => {
  const index = folder.write("linked/lib/index.js", "");
  folder.write("linked/.env", "KEY=secret");
  folder.write("linked/node_modules/other/index.js", "");
  symlinkSync("..", join(folder.path, "linked/lib/up"));
  symlinkSync("nowhere", join(folder.path, "linked/broken"));
  expect(packageFiles(join(folder.path, "linked"))).toEqual([index]);
});
