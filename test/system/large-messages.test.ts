// These take several GiB of memory.
import { expect, test } from "vitest";
import { useRanks } from "../support/index.ts";

for (const transport of ["auto", "zeromq"] as const) {
  const ranks = useRanks(new URL("../comm/cases.ts", import.meta.url), 2, { transport });
  test(`a message past 2 GiB arrives whole, transport ${transport}`, async () => {
    expect(await ranks.run("sendsPast2GiB")).toEqual([true, true]);
  });
}
