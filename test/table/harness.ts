import { expect } from "vitest";
import { useFolder, useRanks } from "../support/index.ts";

/** Ranks for a test file, and a folder for its tables. `run` checks that every rank of every count gives one answer. */
export function useTables(counts) {
  const { path: folder, write: save } = useFolder();
  const worlds = counts.map((count) => useRanks(new URL("./ranks.ts", import.meta.url), count));

  const run = async (name, job) => {
    const [first, ...others] = (await Promise.all(worlds.map((world) => world.run(name, job)))).flat();
    const text = JSON.stringify(first);
    for (const other of others) if (JSON.stringify(other) !== text) expect(other).toEqual(first);
    if (first.error) first.error = first.error.replaceAll(`${folder}/`, "");
    return first;
  };
  const read = (content, { name = "t.csv", ...job } = {}) => run("read", { path: save(name, content), ...job });
  return { folder, worlds, run, save, read };
}
