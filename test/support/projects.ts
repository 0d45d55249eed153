import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/**
 * Writes a TypeScript project whose dependency is installed as pnpm does it: behind a link, with a dependency of its
 * own that reads a file beside it. Its program prints a line of JSON for each rank, all from rank 0.
 */
export function writeProject(folder: string) {
  const store = "node_modules/.pnpm";
  const files = {
    "package.json": '{ "type": "module", "dependencies": { "greeter": "1" } }',
    "secret.txt": "not imported, so not sent",
    "lib/total.ts": "export const triple = (value: number): number => 3 * value;",
    "main.ts": `import { readFileSync } from "node:fs";
import { greet } from "greeter";
import { init } from "tutti";
import { triple } from "./lib/total.ts";
const comm = await init();
const seen = await comm.gather({
  host: comm.host,
  greeting: greet(comm.rank),
  total: await comm.allreduce(triple(comm.rank), "sum"),
  args: process.argv.slice(2),
  odd: process.env.ODD,
  input: readFileSync(0, "utf8"),
});
for (const each of seen ?? []) console.log(JSON.stringify(each));`,
    [`${store}/greeter@1/node_modules/greeter/package.json`]: '{ "name": "greeter", "dependencies": { "words": "1" } }',
    [`${store}/greeter@1/node_modules/greeter/index.js`]: 'exports.greet = (who) => require("words") + " " + who;',
    [`${store}/words@1/node_modules/words/package.json`]: '{ "name": "words" }',
    [`${store}/words@1/node_modules/words/index.js`]:
      'module.exports = require("fs").readFileSync(__dirname + "/data/hello.txt", "utf8");',
    [`${store}/words@1/node_modules/words/data/hello.txt`]: "hello",
  };
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
  symlinkSync(".pnpm/greeter@1/node_modules/greeter", join(folder, "node_modules/greeter"));
  symlinkSync("../../words@1/node_modules/words", join(folder, store, "greeter@1/node_modules/words"));
  return { program: join(folder, "main.ts"), word: join(folder, store, "words@1/node_modules/words/data/hello.txt") };
}

export function jsonLines(text: string) {
  return JSON.parse(`[${text.trim().split("\n")}]`);
}
