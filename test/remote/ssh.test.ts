// Logins to a real OpenSSH server on loopback. A dry run on a host without slots logs in to count its cores.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { availableParallelism, tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { openCluster } from "../../launcher/hosts/cluster.ts";
import { makeKey, skipping, startSshd, whyNoSshd } from "../support/sshd.ts";

describe.skipIf(skipping("the tests of ssh logins", whyNoSshd()))("ssh", () => {
  let folder: string;
  let sshd: Awaited<ReturnType<typeof startSshd>>;
  let strangeKey: string;
  const at = (name: string) => join(folder, name);
  const known = (...lines: string[]) => writeFileSync(at("known_hosts"), `${lines.join("\n")}\n`);
  const spelled = () => `[127.0.0.1]:${sshd.port}`;

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "tutti-ssh-"));
    sshd = await startSshd(folder);
    const keys = [
      makeKey(at("id")),
      makeKey(at("id_rsa"), { type: "rsa" }),
      makeKey(at("id_locked"), { passphrase: "secret" }),
    ];
    writeFileSync(sshd.authorizedKeys, `${keys.join("\n")}\n`);
    strangeKey = makeKey(at("id_strange"));
  });
  beforeEach(() => known(`${spelled()} ${sshd.hostKeys.ed25519}`));
  afterAll(() => {
    sshd.stop();
    rmSync(folder, { recursive: true });
  });

  /** In an ssh config the first value wins, so `settings` override the rest. */
  async function logIn(settings: string[] = [], { hosts = "far", identity = "id", ...options } = {}) {
    const defaults = [
      `Host *\nHostName 127.0.0.1\nPort ${sshd.port}\nIdentityAgent none\nIdentityFile ${at(identity)}`,
      `UserKnownHostsFile ${at("known_hosts")}\nGlobalKnownHostsFile /dev/null\nBatchMode yes`,
    ];
    writeFileSync(at("config"), `${[...settings, ...defaults].join("\n")}\n`);
    writeFileSync(at("hosts"), hosts);
    return openCluster({ hostfile: at("hosts"), sshConfig: at("config"), dryRun: true, ...options }, {});
  }
  const loggedIn = [{ name: "far", ranks: Array.from({ length: availableParallelism() }, (_, rank) => rank) }];
  const refusal = (attempt: Promise<unknown>) =>
    attempt.then(
      () => expect.unreachable("the login was accepted"),
      (error) => error,
    );

  async function listen(onConnection?: () => void) {
    const server = createServer(onConnection);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return { server, port: server.address().port };
  }

  test("follows an alias, and gives a bare host all its cores", async () => {
    expect(await logIn()).toEqual(loggedIn);
  });

  test("takes the hostfile's user and port before the config's", async () => {
    const hosts = `${userInfo().username}@far port=${sshd.port}`;
    expect(await logIn(["User nobody-here", `Port ${sshd.port}`], { hosts })).toEqual(loggedIn);
    expect((await refusal(logIn(["User nobody-here"]))).message).toContain("for the user nobody-here");
  });

  test("reads included files and fills in tokens", async () => {
    writeFileSync(at("far.key"), readFileSync(at("id_rsa")));
    writeFileSync(at("included"), `Match originalhost far\nIdentityFile ${at("%n.key")}\n`);
    expect(await logIn([`Include ${at("included")}`], { identity: "id_strange" })).toEqual(loggedIn);
  });

  describe("host keys", () => {
    test.each(["ecdsa", "rsa"] as const)("are asked for in the type on file: %s", async (type) => {
      known(`${spelled()} ${sshd.hostKeys[type]}`);
      expect(await logIn()).toEqual(loggedIn);
    });

    test("are found under hashed names, patterns and aliases", async () => {
      execFileSync("ssh-keygen", ["-H", "-f", at("known_hosts")], { stdio: "ignore" });
      expect(readFileSync(at("known_hosts"), "utf8")).toMatch(/^\|1\|/);
      expect(await logIn()).toEqual(loggedIn);
      known("# lab", `other,[127.0.0.?]:* ${sshd.hostKeys.ed25519} a comment`);
      expect(await logIn()).toEqual(loggedIn);
      known(`lab ${sshd.hostKeys.ed25519}`);
      expect(await logIn(["HostKeyAlias lab"])).toEqual(loggedIn);
    });

    test("that are unknown are refused, with the fingerprint that ssh would show", async () => {
      known(`other ${sshd.hostKeys.ed25519}`, `*,!${spelled()},!127.0.0.1 ${sshd.hostKeys.ed25519}`);
      const { code, message } = await refusal(logIn());
      expect(code).toBe("ERR_TUTTI_HOST_KEY");
      expect(message).toContain("cannot start on far: its host key is not known");
      expect(message).toContain(String(execFileSync("ssh-keygen", ["-lf", at("host_ed25519")])).split(" ")[1]);
      expect(message).toContain(`ssh -F ${at("config")} far `);
    });

    test("that have changed are always refused, and the command in the message mends that", async () => {
      known("# lab", `${spelled()} ${strangeKey}`);
      const { message } = await refusal(logIn(["StrictHostKeyChecking no"]));
      expect(message).toContain(`has changed`);
      expect(message).toContain(`${at("known_hosts")}, line 2`);
      await promisify(execFile)("sh", ["-c", message.split("\n").at(-1)]);
      expect(await logIn()).toEqual(loggedIn);
    });

    test("that are revoked are refused", async () => {
      known(`${spelled()} ${sshd.hostKeys.ed25519}`, `@revoked * ${sshd.hostKeys.ed25519}`);
      expect((await refusal(logIn())).message).toMatch(/is revoked \(.*line 2\)/);
      known(`${spelled()} ${sshd.hostKeys.ed25519}`);
      expect((await refusal(logIn([`RevokedHostKeys ${at("host_ed25519.pub")}`]))).message).toContain("--rsh ssh");
    });

    test("are learnt under accept-new, in a form that ssh reads", async () => {
      known();
      expect(await logIn(["StrictHostKeyChecking accept-new", "HashKnownHosts yes"])).toEqual(loggedIn);
      const found = execFileSync("ssh-keygen", ["-F", spelled(), "-f", at("known_hosts")], { encoding: "utf8" });
      expect(found).toMatch(/^\|1\|/m);
      expect(found).toContain(sshd.hostKeys.ed25519);
    });

    test.each(["none", "/dev/null/known"])("are not recorded anywhere if the user's file is %s", async (file) => {
      known();
      const files = [`UserKnownHostsFile ${file}`, `GlobalKnownHostsFile ${at("known_hosts")}`];
      expect(await logIn(["StrictHostKeyChecking accept-new", ...files])).toEqual(loggedIn);
      expect(readFileSync(at("known_hosts"), "utf8")).toBe("\n");
    });
  });

  describe("keys", () => {
    test("that the host does not take are answered with the command that mends that", async () => {
      expect((await refusal(logIn([], { identity: "id_strange" }))).message).toContain("ssh-copy-id");
      expect((await refusal(logIn([], { identity: "id_locked" }))).message).toContain(`ssh-add ${at("id_locked")}`);
    });

    test("come from the agent, the configured one ahead of six wrong ones", async () => {
      const agent = spawn("ssh-agent", ["-D", "-a", at("agent")]);
      onTestFinished(() => void agent.kill());
      await once(agent.stdout, "data");
      const wrong = [1, 2, 3, 4, 5, 6].map((index) => at(`id_wrong${index}`));
      for (const path of wrong) makeKey(path);
      execFileSync("ssh-add", ["-q", ...wrong, at("id")], { env: { ...process.env, SSH_AUTH_SOCK: at("agent") } });
      writeFileSync(at("only_public.pub"), readFileSync(at("id.pub")));
      expect(await logIn([`IdentityAgent ${at("agent")}`], { identity: "only_public" })).toEqual(loggedIn);
    });

    test("come from files when the agent is gone", async () => {
      expect(await logIn([`IdentityAgent ${at("no-agent")}`])).toEqual(loggedIn);
    });
  });

  describe("routes", () => {
    test("hosts behind two jump hosts share the connections to them", async () => {
      const before = sshd.connections;
      const hosts = await logIn(["Host far*", "ProxyJump gate1,gate2"], { hosts: "far1\nfar2\nfar3" });
      expect(hosts.map(({ name }) => name)).toEqual(["far1", "far2", "far3"]);
      expect(sshd.connections - before).toBe(5);
    });

    test("a jump host's key is checked too", async () => {
      const { message } = await refusal(logIn(["Host far", "ProxyJump gate", "Host gate", "HostKeyAlias gate"]));
      expect(message).toContain("far: jump host gate: its host key is not known");
    });

    test("jump hosts in a circle are refused", async () => {
      const { message } = await refusal(logIn(["Host far", "ProxyJump gate", "Host gate", "ProxyJump far"]));
      expect(message).toContain("in a circle");
    });

    test("ProxyCommand carries the connection", async () => {
      const before = sshd.connections;
      expect(await logIn(["Host far", `ProxyCommand ssh -F ${at("config")} -W %h:%p gate`])).toEqual(loggedIn);
      expect(sshd.connections - before).toBe(2);
    });

    test("--rsh hands the login to ssh, whose complaints are passed on", async () => {
      expect(await logIn([], { rsh: "ssh -o 'Compression no'" })).toEqual(loggedIn);
      const { message } = await refusal(logIn([], { rsh: "ssh", identity: "id_strange" }));
      expect(message).toMatch(/ssh exited with status 255.*Permission denied/s);
      expect((await refusal(logIn([], { rsh: at("no-such-rsh") }))).message).toContain("could not be run");
    });
  });

  describe("faults", () => {
    test("of several hosts are reported together", async () => {
      const { server, port } = await listen();
      await once(server.close(), "close");
      const hosts = `far\nshut1 port=${port}\nshut2 port=${port}`;
      const { message } = await refusal(logIn([], { hosts }));
      expect(message).toContain(`cannot start on shut1, shut2: nothing listens on port ${port}`);
    });

    test("a silent host is given up, and does not matter if it would get no rank", async () => {
      const { server, port } = await listen();
      onTestFinished(() => void server.close());
      const mute = `mute port=${port}`;
      expect((await refusal(logIn([], { hosts: mute, loginTimeout: 1 }))).message).toContain("no answer to the login");
      expect(await logIn([], { hosts: `far\n${mute}`, ranks: availableParallelism() })).toEqual(loggedIn);
    });

    test("a Node that is missing or too old is named", async () => {
      writeFileSync(join(sshd.home, "old node"), "#!/bin/sh\necho v20.18.3\n", { mode: 0o755 });
      const old = await refusal(logIn([], { remoteNode: "~/old node" }));
      expect(old).toMatchObject({ code: "ERR_TUTTI_NO_NODE", message: expect.stringContaining("is v20.18.3") });
      expect((await refusal(logIn([], { remoteNode: "/no/node" }))).message).toContain("/no/node was not found");
    });
  });
});
