import { readdirSync } from "node:fs";
import { availableParallelism, hostname } from "node:os";
import { describe, expect, test } from "vitest";
import { parseHostfile, parseHostList, readHostfile } from "../../launcher/hosts/hostfile.ts";
import { listHosts, mergeEntries } from "../../launcher/hosts/hosts.ts";

const hostsOf = (text: string) => mergeEntries(parseHostfile(text, "hosts"), "cores");
const slotsOf = (text: string) => hostsOf(text).map(({ label, slots }) => `${label}=${slots ?? "cores"}`);

describe("a hostfile", () => {
  test.each([
    ["a slots=2\nb:3\nc", ["a=2", "b=3", "c=cores"]],
    ["\uFEFF# lab\r\n\r\n  a\tSlots = 2 # old\r\nb : 3\rc", ["a=2", "b=3", "c=cores"]],
    ["a\nb\nA\na:2", ["a=4", "b=cores"]],
    ["a max_slots=3\nb max-slots=4 count=1\nc cpu=2", ["a=3", "b=1", "c=2"]],
    ["a slots=0\nb", ["b=cores"]],
    ["pc[08-10]:2", ["pc08=2", "pc09=2", "pc10=2"]],
    ["r[1-2]n[9-10,12].lab:1", ["r1n9", "r1n10", "r1n12", "r2n9", "r2n10", "r2n12"].map((name) => `${name}.lab=1`)],
    [
      "2001:db8::1:4\n[2001:db8::2]:4\n[2001:db8::3] slots=2",
      ["2001:db8::1:4=cores", "2001:db8::2=4", "2001:db8::3=2"],
    ],
    ["a port=1 slots=1\na port=2 slots=2\nme@a:3", ["a:1=1", "a:2=2", "me@a=3"]],
  ])("%j", (text, expected) => {
    expect(slotsOf(text)).toEqual(expected);
  });

  test("gives user and port in either dialect", () => {
    expect(parseHostfile("ada@lab.org@a slots=2 max_slots=4 port=2222\nb:2 user=bo\nme@2001:db8::1", "hosts")).toEqual([
      { name: "a", user: "ada@lab.org", slots: 2, maxSlots: 4, port: 2222 },
      { name: "b", user: "bo", slots: 2 },
      { name: "2001:db8::1", user: "me" },
    ]);
  });

  test.each([
    ["a slots=two", /slots must be a whole number from 0 to 1024, not "two"/],
    ["a slots=-1", /not "-1"/],
    ["a:2222", /for an ssh port, write port=N/],
    ["a:", /slots must be/],
    ["a port=70000", /port must be/],
    ["a slot=2", /"slot" is not one of slots, max_slots, port and user/],
    ["a 4", /write slots=4/],
    ["a b", /each host on a line of its own/],
    ["a:2 slots=3", /slots is given twice/],
    ["a slots=4 max_slots=2", /slots=4 exceeds max_slots=2/],
    ["slots=4", /not a host's name/],
    ["-oProxyCommand", /not a host's name/],
    ["a;b", /not a host's name/],
    ["-l@a", /not a user's name/],
    ["pc[1-3", /not a host's name/],
    ["pc[3-1]", /runs backwards/],
    ["pc[a-c]", /is not a range/],
    ["pc[1-999999999]", /at most 4096 hosts/],
    ["pc[1-999][1-999]", /at most 4096 hosts/],
  ])("names the line of %j", (line, cause) => {
    const parse = () => parseHostfile(`# first\ngood\n${line}\n`, "lab.hosts");
    expect(parse).toThrow(/^lab\.hosts, line 3: /);
    expect(parse).toThrow(cause);
  });

  test("that is empty, absent or UTF-16 is refused", async () => {
    expect(() => parseHostfile("# nothing\n", "hosts")).toThrow("names no host");
    expect(() => parseHostfile(Buffer.from("a\n", "utf16le").toString(), "hosts")).toThrow("UTF-16");
    await expect(readHostfile("no-such.hosts")).rejects.toThrow("no-such.hosts: there is no such file");
  });

  test("that is past a limit is refused before it fills the memory", async () => {
    expect(() => parseHostfile("pc[1-4096]\n".repeat(9999), "hosts")).toThrow(/line 65: .* at most 262144 times/);
    expect(() => parseHostfile(`pc${" ".repeat(2000)}slots=1`, "hosts")).toThrow("over 2000 characters");
    await expect(readHostfile("/dev/zero")).rejects.toThrow("over 16 MiB");
  });

  test("knows this machine by any of its names, unless a user or port asks for a login", () => {
    expect(hostsOf(`localhost:2\n${hostname()}\n127.0.0.1\nlocalhost port=2222`)).toMatchObject([
      { local: true, slots: 4 },
      { local: false, port: 2222 },
    ]);
    expect(hostsOf("localhost")).toMatchObject([{ local: true, slots: availableParallelism() }]);
  });

  test("from the samples can be read", async () => {
    const counts = readdirSync("hostfiles").map(async (name) => [
      name,
      (await listHosts({ hostfile: `hostfiles/${name}` })).length,
    ]);
    expect(Object.fromEntries(await Promise.all(counts))).toEqual({
      "classroom.hosts": 22,
      "mpich.hosts": 4,
      "open-mpi.hosts": 6,
    });
  });
});

describe("--host", () => {
  test("splits at commas outside brackets", () => {
    expect(parseHostList("a:2, pc[1,3],[2001:db8::1]:4").map(({ name }) => name)).toEqual([
      "a",
      "pc1",
      "pc3",
      "2001:db8::1",
    ]);
    expect(() => parseHostList("a,,b")).toThrow('--host a,,b: "" is not a host');
  });

  test("takes user and port from the hostfile", async () => {
    expect(await listHosts({ hostfile: "hostfiles/open-mpi.hosts", host: "pc4:3,pc2" })).toMatchObject([
      { name: "pc4", user: "ada", port: 2222, slots: 3 },
      { name: "pc2", slots: 1 },
    ]);
  });
});
