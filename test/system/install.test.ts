// Installs Tutti in every way that the README offers, as a user who is not root and has no compiler, and uses it.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { INPUTS } from "../docs/inputs.ts";
import { followManual } from "../docs/reader.ts";
import { CHECKOUT } from "../docs/snippets.ts";
import { TestCluster, whyNoCluster } from "../support/cluster.ts";
import { startProcess, useFolder } from "../support/index.ts";
import { skipping } from "../support/sshd.ts";

const NEWEST_NODE = "node@26";
const NOBODY = 65534;
const BUILD_TOOLS = /(?:^|-)(?:cc|gcc|[cg]\+\+|cpp|clang|[cg]?make|ninja|ld|as)(?:-|$)|^python/;
const COMMIT = "git -c user.name=test -c user.email=test@localhost commit -qm All";
const MINUTES = 60_000;

const { path: home, write } = useFolder();
const at = (...names: string[]) => join(home, ...names);
const manifest = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
const sources = { "a tarball": at(`tutti-${manifest.version}.tgz`), "a git URL": `git+file://${at("tutti")}` };

/** The words that run a shell line as the user, with `folders` at the head of the PATH. */
function asUser(line: string, folders: string[] = []) {
  const path = [...folders, at("global/bin"), at("tools")].join(":");
  const account = ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"];
  return [...account, "env", "-i", `HOME=${home}`, `PATH=${path}`, "sh", "-ec", line];
}

function attempt(line: string, cwd: string, folders?: string[]) {
  const [file, ...words] = asUser(line, folders);
  return startProcess(file, words, { cwd }).result;
}

async function type(line: string, cwd = home, folders?: string[]) {
  const { status, stdout, stderr } = await attempt(line, cwd, folders);
  expect(status, `${line}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

const handOver = (path: string) => execFileSync("chown", ["-hR", `${NOBODY}:${NOBODY}`, path]);

function makeHome() {
  const programs = new Map<string, string>();
  for (const folder of ["/usr/bin", "/bin", join(process.execPath, "..")]) {
    for (const name of readdirSync(folder)) programs.set(name, join(folder, name));
  }
  mkdirSync(at("tools"));
  for (const [name, path] of programs) {
    if (!BUILD_TOOLS.test(name) && name !== "tutti") symlinkSync(path, at("tools", name));
  }
  const inherited = ["registry", "cafile"].map(
    (name) => `${name}=${execFileSync("npm", ["config", "get", name], { encoding: "utf8" })}`,
  );
  write(".npmrc", `${inherited.join("")}prefix=${at("global")}\nprefer-offline=true\naudit=false\nfund=false\n`);
  const filter = (path: string) => !["node_modules", ".git", "dist"].includes(relative(CHECKOUT, path));
  cpSync(CHECKOUT, at("tutti"), { recursive: true, filter });
  handOver(home);
}

function makeProject(name: string) {
  for (const [file, contents] of Object.entries(INPUTS)) write(`${name}/${file}`, contents);
  handOver(at(name));
  return at(name);
}

const JOBS: [string, string | RegExp][] = [
  ["run program.ts", "true"],
  ["intervals examples/festival.csv --by day", "8 maximal groups with 19 members"],
  ["rough reducts zoo.arff --ignore animal", /feathers, milk/],
  ["tkd ratings.csv --long movieId,userId,rating --prefer max", "5 objects in 7 dimensions"],
  ["capture scene.tif scene.ptree", "64 rows"],
  ["classify known.csv --label species --folds 3", /100(?:\.0+)?%/],
  [`fuzzy query donations "SELECT did FROM donor WHERE dname = 'Mary'"`, "1 answer"],
];

describe.skipIf(skipping("the install tests", whyNoCluster()))("a user", { timeout: 10 * MINUTES }, () => {
  let cluster: TestCluster;

  beforeAll(async () => {
    makeHome();
    await type(`git init -q && git add . && ${COMMIT} && git clean -qdfx && git clone -q . ../clone`, at("tutti"));
    cluster = await TestCluster.start({ hosts: 2 });
    cpSync(join(cluster.home("desk"), ".ssh"), at(".ssh"), { recursive: true });
    const keys = `IdentityFile ${at(".ssh/id_ed25519")}\nUserKnownHostsFile ${at(".ssh/known_hosts")}`;
    write(".ssh/config", `User root\n${keys}\n`);
    handOver(at(".ssh"));
  });
  afterAll(() => cluster?.stop());

  /** A TypeScript program and each data job, on this machine and then on two hosts that have nothing but Node. */
  async function expectToWork(project: string, folders: string[] = []) {
    for (const placement of ["-n 2", `-H pc1,pc2 --ssh-config ${at(".ssh/config")}`]) {
      await type("rm -f scene.ptree", project);
      for (const [job, answer] of JOBS) {
        const line = job.startsWith("run ") ? `tutti run ${placement} ${job.slice(4)}` : `tutti ${job} ${placement}`;
        const outcome = await cluster.run("desk", asUser(line, folders), { cwd: project });
        expect(outcome, line).toEqual({ status: 0, stdout: expect.stringMatching(answer), stderr: "" });
      }
    }
  }

  test("has no compiler", async () => {
    expect(await type("for tool in cc gcc g++ make python3; do command -v $tool || :; done; id -u")).toBe(
      `${NOBODY}\n`,
    );
  });

  test("follows the manual in a clone", async () => {
    await followManual("clone", {
      folder: at("manual"),
      // All of `npm test` has run before the system tests, so one file stands for it.
      rewrite: (line) => line.replace(/^npm test\b/, "npm test -- test/hosts/hostfile"),
      execute: ([, , line]) => attempt(line, at("clone")),
    });
    expect(await type("npm link --silent && tutti --version", at("clone"))).toBe(`${manifest.version}\n`);
    await type("npm uninstall --global tutti");
    // The kernels have now been compiled from nothing. That is slow, so installs from git find them up to date.
    await type(`cp -r ../clone/src/kernels/compiled src/kernels && git add -f src && ${COMMIT}`, at("tutti"));
  });

  test("packs a tarball that has a licence, and no tests, benchmarks or data", async () => {
    await type("npm pack --pack-destination ..", at("clone"));
    expect(await type("git status --porcelain", at("clone"))).toBe("");
    const files = (await type(`tar -tf ${sources["a tarball"]}`)).trim().replaceAll("package/", "").split("\n");
    expect(files).toEqual(expect.arrayContaining(["LICENSE", "README.md", "dist/tutti.cjs"]));
    const belongs = /^(?:LICENSE|package\.json|\w+\.md|hostfiles\/.*|dist\/.*\.(?:c?js|d\.ts|html|css|svg|txt))$/;
    expect(files.filter((name) => !belongs.test(name) || /^dist\/types\/(?!src|launcher)/.test(name))).toEqual([]);
  });

  describe.each(Object.entries(sources))("installs from %s", (name, source) => {
    const title = name.replaceAll(" ", "-");

    test("into an empty folder", async () => {
      mkdirSync(at(title));
      handOver(at(title));
      await type(`npm install ${source}`, at(title));
      await expectToWork(makeProject(title), [at(title, "node_modules/.bin")]);
    });

    test("globally", async () => {
      expect(existsSync(at("global/bin/tutti"))).toBe(false);
      await type(`npm install --global ${source}`);
      await expectToWork(makeProject(`global-${title}`));
      await type("npm uninstall --global tutti");
    });
  });

  test("runs it on the newest Node, with hosts that have an older one, and follows the manual there", async () => {
    await type(`npm install --prefix newest ${NEWEST_NODE}`);
    await expectToWork(at("a-tarball"), [at("newest/node_modules/.bin"), at("a-tarball/node_modules/.bin")]);
    await type("npx vitest run test/docs", at("clone"), [at("newest/node_modules/.bin")]);
  });

  test.each([
    ["nodenext", "nodenext"],
    ["preserve", "bundler"],
  ])("gets types under module %s and resolution %s", async (module, moduleResolution) => {
    const entries = Object.keys(manifest.exports).filter((entry) => !entry.endsWith(".json"));
    const imports = entries.map((entry, index) => `export * as entry${index} from "tutti${entry.slice(1)}";`);
    const use = `import { init } from "tutti";
      const comm = await init();
      export const total: number = await comm.allreduce(1, "sum");
      // @ts-expect-error There is no such op.
      await comm.allreduce(1, "average");`;
    write("a-tarball/types.mts", [...imports, use].join("\n"));
    const strictest = { strict: true, skipLibCheck: false, exactOptionalPropertyTypes: true, noEmit: true };
    const compilerOptions = {
      ...strictest,
      module,
      moduleResolution,
      target: "es2022",
      lib: ["es2023"],
      types: ["node"],
    };
    write("a-tarball/tsconfig.json", JSON.stringify({ compilerOptions, files: ["types.mts"] }));
    for (const version of ["5.7", manifest.devDependencies.typescript]) {
      await type(`npm install --silent typescript@${version} @types/node@20 && npx tsc`, at("a-tarball"));
    }
  });
});
