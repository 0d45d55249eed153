// A real `tutti serve`, and a client for it.
import { createHash } from "node:crypto";
import { type CommandOptions, startTutti } from "./index.ts";

export type Server = Awaited<ReturnType<typeof startServer>>;

export async function startServer(data: string, args: readonly string[] = ["-n", "2"], options?: CommandOptions) {
  const { child, result, sees } = startTutti(["serve", "--data", data, "--port", "0", ...args], options);
  const [link, url, token] = /(http\S+)\/#token=(\S+)/.exec(await sees(/token=\S+\n/))!;

  /** `{ status, body }`. A Buffer goes as it is, and anything else as JSON. */
  async function call(method: string, path: string, body?: unknown, headers = {}) {
    const response = await fetch(`${url}/api/${path}`, {
      method,
      headers: { Authorization: `Bearer ${token}`, ...headers },
      body: Buffer.isBuffer(body) ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
    return { status: response.status, body: isJson ? JSON.parse(text) : text };
  }

  async function succeed(...request: Parameters<typeof call>) {
    const { status, body } = await call(...request);
    if (status >= 400) throw new Error(`${request[0]} ${request[1]} gave ${status}: ${body.error}`);
    return body;
  }

  /** Gives the reference that a job takes. */
  async function upload(name: string, contents: string | Buffer) {
    const query = new URLSearchParams({ name, sha256: createHash("sha256").update(contents).digest("hex") });
    return `uploads/${(await succeed("POST", `uploads?${query}`, Buffer.from(contents))).id}`;
  }

  const submit = (command: string, options: object, client = "") =>
    succeed("POST", "jobs", { command, options }, { "Tutti-Client": client });
  const ended = ({ id }: { id: string }) => succeed("GET", `jobs/${id}?wait=100`);
  const run = (command: string, options: object) => succeed("POST", "jobs?wait=100", { command, options });

  async function capture(name: string, contents: string | Buffer, options = {}) {
    const dataset = `datasets/${name}`;
    const job = await run("capture", { file: await upload(`${name}.csv`, contents), dataset, ...options });
    if (job.state !== "done") throw new Error(job.error);
    return dataset;
  }

  function stop(signal: NodeJS.Signals = "SIGTERM") {
    child.kill(signal);
    return result;
  }

  const get = (path: string) => succeed("GET", path);
  return { link, url, token, call, get, succeed, upload, submit, ended, run, capture, stop };
}
