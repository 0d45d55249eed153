import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { startProcess, tutti, useFolder } from "../support/index.ts";
import { JOIN } from "./jobs.ts";

const folder = useFolder();
const env = { XDG_CACHE_HOME: join(folder.path, "cache") };
const run = (ranks: number, ...words: string[]) =>
  tutti(["run", "-n", `${ranks}`, ...words], { cwd: folder.path, env });

folder.write("node_modules/ranked/package.json", '{ "name": "ranked", "type": "module", "exports": "./main.js" }');
folder.write("node_modules/ranked/main.js", 'import { init } from "tutti"; export const comm = await init();');
folder.write("node_modules/plain/index.js", "exports.folder = __dirname;");
folder.write("node_modules/tutti/index.js", 'throw new Error("this copy must not be loaded");');

describe.concurrent("tutti run", () => {
  test("runs TypeScript with its imports, packages and location as Node would", async () => {
    folder.write("app/tsconfig.json", '{ "compilerOptions": { "paths": { "@lib/*": ["./lib/*"] } } }');
    folder.write("app/lib/state.ts", "export enum Colour { Red = 7 }\nexport const state = { url: import.meta.url };");
    folder.write("app/lib/late.ts", 'export { state } from "./state.js";');
    folder.write("app/lib/by-pattern.ts", "export default 1 as number;");
    folder.write("app/lib/old.cts", "export = { file: __filename as string };");
    folder.write("app/data.json", '{ "answer": 42 }');
    const main = folder.write(
      "app/main.ts",
      `${JOIN}
      import { comm as theirs } from "ranked";
      import plain from "plain";
      import { Colour, state } from "./lib/state";
      import { state as aliased } from "@lib/state";
      import old from "./lib/old.cts";
      import data from "./data.json" with { type: "json" };
      import { blockRange } from "tutti/parallel";
      const late = await import(new URL("lib/late.ts", import.meta.url).href);
      const word = "pattern";
      const patterned = await import(\`./lib/by-\${word}.ts\`);
      if (comm.rank === 0) console.log(JSON.stringify({
        same: [theirs === comm, aliased === state, late.state === state],
        values: [Colour.Red, data.answer, patterned.default, blockRange(comm, 10).end],
        places: [import.meta.url, state.url, old.file, plain.folder],
        argv: process.argv.slice(1),
        execArgv: process.execArgv,
      }));`,
    );
    const args = ["-n", "5", "-np", "--help", "two words", "", "it's"];
    const { stdout, stderr } = await run(2, "app/main.ts", ...args);
    expect(stderr).toBe("");
    const urlOf = (name: string) => pathToFileURL(join(folder.path, name)).href;
    expect(JSON.parse(stdout)).toEqual({
      same: [true, true, true],
      values: [7, 42, 1, 5],
      places: [
        urlOf("app/main.ts"),
        urlOf("app/lib/state.ts"),
        join(folder.path, "app/lib/old.cts"),
        join(folder.path, "node_modules/plain"),
      ],
      argv: [main, ...args],
      execArgv: [],
    });
  });

  test.for(["js", "ts"])("runs a CommonJS .%s file as the main module", async (ending) => {
    folder.write(`common/part-${ending}.ts`, "export const two: number = 2;");
    folder.write(
      `common/main.${ending}`,
      `const { init } = require("tutti");
      const { two } = require("./part-${ending}");
      init().then(async (comm) => {
        const same = comm === (await (await import("tutti")).init());
        console.log(require.main === module, same, __dirname, await comm.allreduce(two, "sum"), typeof require("plain"));
      });`,
    );
    const line = `true true ${join(folder.path, "common")} 4 object\n`;
    expect(await run(2, `common/main.${ending}`)).toEqual({ status: 0, stdout: line + line, stderr: "" });
  });

  test("runs TypeScript that was written to be compiled to CommonJS", async () => {
    folder.write("classic/settings.json", '{ "n": 3 }');
    folder.write("classic/inner.ts", 'import settings from "./settings.json"; export const n: number = settings.n;');
    folder.write("classic/outer.ts", 'export { n } from "./inner"; export const here = __dirname;');
    const imports = 'import { init } from "tutti"; import { n, here } from "./outer";';
    const print = 'init().then((comm) => console.log(comm.size, n, here, typeof require("plain")));';
    const programs = [
      folder.write("classic/guarded.ts", `${imports} if (require.main === module) ${print}`),
      folder.write("classic/awaiting.ts", `${imports} await ${print}`),
    ];
    const stdout = `1 3 ${join(folder.path, "classic")} object\n`;
    for (const program of programs) expect(await run(1, program)).toEqual({ status: 0, stdout, stderr: "" });
  });

  test.for([
    ["from one bundle", ""],
    ["file by file", "import.meta.url;"],
  ])("names the lines of the source in a stack trace when it loads %s", async ([name, extra]) => {
    const helper = folder.write(
      `${name}/helper.ts`,
      'type A = 1;\n\nexport function fail(): A {\n  throw new Error("no");\n}',
    );
    const main = folder.write(
      `${name}/main.ts`,
      `import { fail } from "./helper.ts";\ninterface B {}\nfail();${extra}`,
    );
    const { stderr } = await run(1, main);
    expect(stderr).toContain(`at fail (${helper}:4:9)`);
    expect(stderr).toContain(`${main}:3:1`);
  });

  test("refuses a program that is absent or does not compile, once", async () => {
    const broken = folder.write("broken.ts", "\nconst x: = 1;");
    const { status, stderr } = await run(3, broken);
    expect([status, stderr.split(`${broken}:2:9`).length - 1]).toEqual([2, 1]);
    expect(await run(3, "absent.ts")).toMatchObject({ status: 2, stderr: expect.stringContaining("absent.ts") });
  });

  test("gives a rank's own child a world of one", async () => {
    const index = new URL("../../dist/index.js", import.meta.url);
    folder.write("child.mjs", `import { init } from "${index}"; console.log((await init()).size);`);
    folder.write("parent.mjs", `${JOIN} (await import("node:child_process")).fork("child.mjs");`);
    expect(await run(2, "parent.mjs")).toEqual({ status: 0, stdout: "1\n1\n", stderr: "" });
    expect(await startProcess(process.execPath, [join(folder.path, "child.mjs")]).result).toMatchObject({ status: 0 });
  });

  test("trusts the user's extra certificates, and hands them on even where it needs none", async () => {
    const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(folder.path, name));
    const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert];
    execFileSync("openssl", ["req", "-x509", "-newkey", "ed25519", "-nodes", ...subject], { stdio: "ignore" });
    const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, reply) =>
      reply.end("trusted"),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const programs = [
      folder.write("fetching.mjs", `console.log(await (await fetch("${url}")).text());`),
      folder.write("offline.mjs", `${JOIN} console.log(process.env.NODE_EXTRA_CA_CERTS);`),
    ];
    const results = await Promise.all(programs.map((program) => run(1, "-x", `NODE_EXTRA_CA_CERTS=${cert}`, program)));
    server.close();
    expect(results.map(({ stdout }) => stdout)).toEqual(["trusted\n", `${cert}\n`]);
  });

  test("passes on variables and the working folder", async () => {
    const program = folder.write("env.js", "console.log(process.env.A, process.env.TUTTI_RANK, process.cwd());");
    const { stdout } = await run(1, "-x", "A=b=c 'd'", "--wdir", "node_modules", program);
    expect(stdout).toBe(`b=c 'd' 0 ${join(folder.path, "node_modules")}\n`);
    expect(await run(1, "--wdir", "nowhere", program)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/no folder .*nowhere/),
    });
    expect((await run(1, "-x", "NOT_SET_ANYWHERE", program)).status).toBe(2);
  });
});

describe.concurrent("the cache of compiled programs", () => {
  test("notices a change in an imported file", async () => {
    const main = folder.write("cached/main.ts", 'import { value } from "./value.ts"; console.log(value);');
    folder.write("cached/value.ts", "export const value = 1;");
    expect([(await run(1, main)).stdout, (await run(1, main)).stdout]).toEqual(["1\n", "1\n"]);
    folder.write("cached/value.ts", "export const value = 2;");
    expect((await run(1, main)).stdout).toBe("2\n");
    expect(statSync(join(env.XDG_CACHE_HOME, "tutti/programs")).mode & 0o777).toBe(0o700);
  });

  test("is not used where others can write", async () => {
    const open = join(folder.path, "open-cache/tutti/programs");
    mkdirSync(open, { recursive: true });
    chmodSync(open, 0o777);
    const main = folder.write("uncached.ts", "console.log(3 as number);");
    const { stdout } = await tutti(["run", "-n", "1", main], { env: { XDG_CACHE_HOME: join(open, "../..") } });
    expect([stdout, readdirSync(open)]).toEqual(["3\n", []]);
  });
});
