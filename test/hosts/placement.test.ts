import fc from "fast-check";
import { expect, test } from "vitest";
import { parseHostfile, parseHostList } from "../../launcher/hosts/hostfile.ts";
import { mergeEntries } from "../../launcher/hosts/hosts.ts";
import { candidates, type PlacementRules, place } from "../../launcher/hosts/placement.ts";

const CORES = 3;

/** Lines are parted by `;`. A list that begins with `-H` is read as that option. */
function hostsOf(text: string) {
  if (text.startsWith("-H ")) return mergeEntries(parseHostList(text.slice(3)), "one");
  return mergeEntries(parseHostfile(text.replaceAll(";", "\n"), "hosts"), "cores");
}

async function placed(text: string, rules: PlacementRules) {
  return (await place(hostsOf(text), rules, async () => CORES)).map((host) => host.name).join("");
}

// What Open MPI 5.0 answers. test/system/placement.test.ts asks it about random cases.
test.each<[string, PlacementRules, string]>([
  ["a:2;b:3;c:1", {}, "aabbbc"],
  ["a:2;b:3;c:1", { ranks: 4 }, "aabb"],
  ["a:2;b:3;c:1", { mapBy: "node" }, "abcabb"],
  ["a:4;b:4;c:1", { mapBy: "node", ranks: 7 }, "abcabab"],
  ["a:2;b:3;c:1", { ranks: 10, oversubscribe: true }, "aaaabbbbcc"],
  ["a:2;b:3;c:1", { ranks: 14, oversubscribe: true }, "aaaaabbbbbbccc"],
  ["a:2;b:3;c:1", { ranks: 10, oversubscribe: true, mapBy: "node" }, "abcabcabca"],
  ["a slots=2 max_slots=4;b slots=2 max_slots=4", { ranks: 7, oversubscribe: true }, "aaaabbb"],
  ["a;b;a;b;a", {}, "aaabb"],
  ["a:2;b:3;c:2", { perHost: 2 }, "aabbcc"],
  ["a:2;b:3;c:2", { perHost: 2, ranks: 3 }, "aab"],
  ["a:2;b:3;c:2", { perHost: 2, mapBy: "node" }, "abcabc"],
  ["-H a:2,b", {}, "aab"],
  ["-H a,b,a", {}, "aab"],
])("%s with %j is placed as by mpirun", async (hosts, rules, expected) => {
  expect(await placed(hosts, rules)).toBe(expected);
});

test.each<[string, PlacementRules, string]>([
  ["a;b:1", {}, "aaab"],
  ["a", { ranks: 5 }, "aaaaa"],
  ["a:1;b:4;c:4", { mapBy: "node", ranks: 7 }, "abcbcbc"],
  ["-H a,b", { perHost: 2 }, "aabb"],
  ["a slots=1 max_slots=3;b:1", { ranks: 4 }, "aaab"],
  ["a slots=2 max_slots=2;b:1", { ranks: 6, oversubscribe: true }, "aabbbb"],
])("%s with %j is placed", async (hosts, rules, expected) => {
  expect(await placed(hosts, rules)).toBe(expected);
});

test.each<[string, PlacementRules, RegExp]>([
  ["a:2;b", { ranks: 6 }, /6 ranks do not fit in 5 slots \(a: 2, b: 3\).*--oversubscribe/],
  ["a:2", { ranks: 3 }, /do not fit/],
  ["a max_slots=2", { ranks: 3, oversubscribe: true }, /raise max_slots/],
  ["a:2;b:1", { perHost: 2 }, /--per-host 2 is more than the 1 that b takes/],
  ["a:4;b:4", { perHost: 2, ranks: 5 }, /do not fit in 4 slots/],
  ["a", { ranks: 1e9 }, /at most 16384 ranks/],
])("%s with %j is refused", async (hosts, rules, message) => {
  await expect(placed(hosts, rules)).rejects.toThrow(message);
});

test("only hosts that get a rank are asked for their cores, and all were candidates", async () => {
  const slots = fc.array(fc.option(fc.integer({ min: 1, max: 4 })), { minLength: 1, maxLength: 6 });
  const mapBy = fc.constantFrom("slot" as const, "node" as const);
  const property = fc.asyncProperty(slots, fc.integer({ min: 1, max: 30 }), mapBy, async (slots, ranks, mapBy) => {
    const hosts = hostsOf(slots.map((count, index) => `h${index}${count === null ? "" : `:${count}`}`).join(";"));
    const rules = { ranks, mapBy, oversubscribe: true };
    const asked = [];
    const placement = await place(hosts, rules, async (host) => asked.push(host) && CORES);
    expect(placement).toHaveLength(ranks);
    expect(placement).toEqual(expect.arrayContaining(asked));
    expect(candidates(hosts, rules)).toEqual(expect.arrayContaining(placement));
  });
  await fc.assert(property, { seed: 1 });
});
