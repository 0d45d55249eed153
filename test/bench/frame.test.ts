import { expect, test } from "vitest";
import { shell, timeCommands } from "../../bench/frame/index.ts";

const echo = (name, text) => ({ name, command: ["echo", text], answer: Number });

test("a peer that is not installed is reported, not run", async () => {
  const missing = { name: "missing", command: ["no-such-peer"], needs: ["sh", "no-such-peer"] };
  expect(await timeCommands([echo("here", "1"), missing], 1)).toMatchObject([
    { absent: [], stdout: "1\n" },
    { absent: ["no-such-peer"], seconds: NaN },
  ]);
});

test("contenders that disagree or fail give no figures", async () => {
  await expect(timeCommands([echo("a", "1"), echo("b", "2")], 1)).rejects.toThrow("a: 1\nb: 2");
  await expect(timeCommands([{ name: "a", command: shell("false | cat") }], 1)).rejects.toThrow("failed");
});
