import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { useFolder, useRanks } from "../support/index.ts";

const CASES = new URL("./cases.ts", import.meta.url);
const GRIDS = { 1: [1, 1], 2: [2, 1], 3: [3, 1], 4: [2, 2], 5: [5, 1], 8: [4, 2] };

/** Every call, on each of these numbers of ranks. */
export function describeSuite(transport: "auto" | "zeromq", sizes: number[]) {
  describe.each(sizes)(`%i ranks, transport ${transport}`, (size) => {
    const ranks = useRanks(CASES, size, { transport });
    // Large enough for every default threshold. The oracle's cost grows with the square of the rank count.
    const lengths = [0, 1, 1001, size <= 3 ? 70_001 : 9001];

    test.each([
      ["collectives move any value", "movesAnyValue"],
      ["collectives move empty, odd and large arrays", "movesArrays"],
      ["named ops work on every element type", "reducesEveryType"],
      ["reductions take empty, odd and large arrays", "reducesArrays"],
      ["named ops work on numbers, bigints, booleans and plain arrays", "reducesPlainValues"],
      ["a user's op is applied in rank order, to copies", "appliesUserOpsInOrder"],
      ["every rank gets the same bits", "givesEveryRankTheSameBits"],
      ["the algorithms for large data and many ranks agree", "usesEveryAlgorithm"],
      ["split, duplicated and grid communicators keep their messages apart", "worksOnDerivedCommunicators"],
      ["messages of mixed sizes arrive in order", "keepsOrderAcrossSizes"],
      ["tags and wildcards match in any order", "matchesTagsInAnyOrder"],
      ["probe leaves the message queued", "probesWithoutTaking"],
      ["a value may be changed once it has been taken", "takesValuesAtTheRightTime"],
      ["sendrecv can receive into what it sends", "exchangesInPlace"],
      ["a message that does not fit stays queued", "keepsAMessageThatDoesNotFit"],
      ["an aborted receive loses no message", "withdrawsAbortedReceives"],
      ["a refused call has no effect", "refusesBadCallsWithoutEffect"],
      ["timers and I/O run during a loop of collectives", "keepsTheEventLoopRunning"],
    ])("%s", async (_, name) => {
      await expect(ranks.run(name, { lengths })).resolves.toHaveLength(size);
    });

    test("a grid is even, and shifts wrap or stop at the edge", async () => {
      expect((await ranks.run("shiftsOnAGrid"))[0]).toEqual(GRIDS[size]);
    });

    test("random programs agree with the sequential model", async () => {
      await expect(ranks.run("randomPrograms", { seeds: [2 * size, 2 * size + 1] })).resolves.toHaveLength(size);
    });

    if (size !== 2) return;

    test("two ranks can each send 64 MiB before receiving", async () => {
      expect(await ranks.run("buffersLargeEarlySends")).toEqual([
        [2 ** 26, 2, 2],
        [2 ** 26, 1, 1],
      ]);
    });

    test("past the budget, payloads wait at the sender and delay no other message", async () => {
      expect((await ranks.run("holdsPayloadsPastTheBudget"))[0]).toBe(256);
    });

    if (transport !== "auto" || process.platform !== "linux") return;
    const folder = useFolder();

    test("shared memory comes back zeroed, and a subarray keeps its block alive", async () => {
      expect(await ranks.run("reusesSharedMemory")).toEqual([3, 3]);
    });

    test("a shared array is received while its sender computes", async () => {
      expect(await ranks.run("receivesFromABusySender", { flag: join(folder.path, "flag") })).toEqual([true, true]);
    });
  });
}
