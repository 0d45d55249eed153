import { join } from "node:path";
import { expect, test } from "vitest";
import { followManual } from "../docs/reader.ts";
import { hotels } from "../server/tables.ts";
import { TestCluster, whyNoCluster } from "../support/cluster.ts";
import { command, useFolder } from "../support/index.ts";
import { startServer } from "../support/server.ts";

const folder = useFolder();

test("the manual's calls to the API work", async () => {
  const server = await startServer(join(folder.path, "data"));
  try {
    await followManual("server", { folder: folder.path, env: { SERVER: server.url, TOKEN: server.token } });
  } finally {
    await server.stop();
  }
});

test.skipIf(whyNoCluster())("a client on a third host mines over TLS, on hosts that cannot see the data", async () => {
  const cluster = await TestCluster.start({ hosts: 3 });
  try {
    const certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=desk -keyout key.pem -out cert.pem";
    await cluster.run("desk", certify.split(" "));
    const token = "a-token-of-my-own";
    const options = "-H pc1:1,pc2:2 --listen 0.0.0.0 --tls-cert cert.pem --tls-key key.pem".split(" ");
    const server = cluster.spawn("desk", [process.execPath, command, "serve", ...options], {
      env: { TUTTI_TOKEN: token },
    });
    const said = await new Promise((resolve) => [server.stdout, server.stderr].map((out) => out.once("data", resolve)));
    expect(String(said)).toContain(`https://desk:7420/#token=${token}`);

    async function call(path: string, body?: string | object) {
      const curl = ["curl", "-sSk", "-H", `Authorization: Bearer ${token}`, ...(body ? ["--data-binary", "@-"] : [])];
      const input = typeof body === "string" ? body : JSON.stringify(body);
      const { stdout } = await cluster.run("pc3", [...curl, `https://${cluster.address("desk")}:7420/api/${path}`], {
        input,
      });
      return path.endsWith("result") ? stdout : JSON.parse(stdout);
    }
    const run = (name: string, options: object) => call("jobs?wait=100", { command: name, options });
    const count = async () => (await call("datasets/hotels/count", { condition: "stars = 5" })).summary.count;

    const { rows, csv } = hotels(5000);
    const best = rows.filter(({ stars }) => stars === 5).length;
    const capture = { file: `uploads/${(await call("uploads?name=hotels.csv", csv)).id}`, dataset: "datasets/hotels" };
    expect(await run("capture", capture)).toMatchObject({ state: "done" });
    expect(await count()).toBe(best);
    expect((await call("datasets/hotels/count", { condition: "price > 0" })).summary.count).toBe(rows.length);
    await run("capture", { ...capture, append: true });
    expect(await count()).toBe(2 * best);
    const { id } = await run("count", { dataset: capture.dataset, condition: "stars = 5", output: "csv" });
    expect(await call(`jobs/${id}/result`)).toBe(`count\n${2 * best}\n`);
    expect((await call("cluster")).ranks.map(({ host }) => host)).toEqual(["pc1", "pc2", "pc2"]);
  } finally {
    await cluster.stop();
  }
});
