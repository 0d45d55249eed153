// The first JavaScript to run on a host. It reports what the cache lacks, stores that, and then turns into the agent.
// It travels as the text of `starter`, so that function may use nothing else from this file or any other but types.

export interface StarterOrders {
  /** Begins each line that the starter prints, since a shell's start-up files may print too. */
  readonly marker: string;
  readonly cache: string;
  readonly parcels: readonly string[];
  /** Relative to the cache. */
  readonly agent?: string;
  /** The starter ends when the launcher has been silent for this long. */
  readonly patienceSeconds: number;
}

export interface HostFacts {
  readonly cores: number;
  readonly node: string;
  readonly version: string;
  /** Such as `linux-x64`. */
  readonly platform: string;
  readonly cache: string;
}

export type Report =
  | { readonly type: "hello"; readonly facts: HostFacts; readonly missing: readonly string[] }
  | { readonly type: "alive"; readonly time: number }
  | { readonly type: "stored" | "started" }
  | { readonly type: "no-node" | "no-cache"; readonly detail: string };

/** A frame from the launcher is one of these letters, a 32-bit length and a body: ping, batch or go. */
export type FrameKind = "p" | "b" | "g";

export interface Piece {
  readonly path: string;
  readonly length: number;
  readonly executable: boolean;
  readonly link?: string;
}

/** The body of a batch is this as a line of JSON, then the bytes of its pieces, compressed with Brotli. */
export interface BatchHeader {
  readonly parcel: string;
  readonly pieces: readonly Piece[];
  readonly last: boolean;
}

export function starter(orders: StarterOrders, load: NodeJS.Require, importModule: (url: string) => void): void {
  const fs: typeof import("node:fs") = load("node:fs");
  const os: typeof import("node:os") = load("node:os");
  const { dirname, join, resolve }: typeof import("node:path") = load("node:path");
  const DAY_MS = 86_400_000;
  const cache = resolve(orders.cache);
  const draft = join(cache, `${process.pid}-${Math.random().toString(36).slice(2)}.part`);
  // A copy of stdin, so that the agent finds the original untouched.
  const input: import("node:net").Socket = new (load("node:net").Socket)({ fd: 3, writable: false });
  let sizes: Record<string, number> = {};
  let unread: Buffer[] = [];
  let unreadBytes = 0;
  let silentSeconds = 0;
  let lastReport = 0;

  // Methods, because compilers wrap named inner functions in helpers that would not travel.
  const self = {
    report(report: Report): void {
      lastReport = Date.now();
      process.stdout.write(`\n${orders.marker}${JSON.stringify(report)}\n`);
    },
    remove(path: string): void {
      fs.rmSync(path, { recursive: true, force: true });
    },
    /** The rename comes first, so that no job sees half a parcel. */
    discard(folder: string): void {
      try {
        fs.renameSync(folder, `${draft}.old`);
        self.remove(`${draft}.old`);
      } catch {
        // Another job was quicker.
      }
    },
    quit(): void {
      if (fs.existsSync(draft)) self.remove(draft);
      process.exit(1);
    },
    has(parcel: string): boolean {
      const folder = join(cache, parcel);
      const used = fs.statSync(folder, { throwIfNoEntry: false })?.mtimeMs;
      if (used === undefined) return false;
      // A power cut can empty files that were just written, so check a parcel on its first use after a boot.
      if (used < Date.now() - os.uptime() * 1000 && !self.isWhole(folder)) {
        self.discard(folder);
        return false;
      }
      fs.utimesSync(folder, new Date(), new Date());
      return true;
    },
    isWhole(folder: string): boolean {
      try {
        const listed = Object.entries(JSON.parse(fs.readFileSync(join(folder, ".sizes"), "utf8")));
        return listed.every(([path, size]) => fs.statSync(folder + path).size === size);
      } catch {
        return false;
      }
    },
    prune(): void {
      for (const name of fs.readdirSync(cache).filter((entry) => /^[\da-f]{32}$|\.part(\.old)?$/.test(entry))) {
        const used = fs.statSync(join(cache, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
        if (Date.now() - used > (name.includes(".part") ? 1 : 30) * DAY_MS) self.discard(join(cache, name));
      }
    },
    store(batch: Buffer): void {
      let at = batch.indexOf("\n") + 1;
      const { parcel, pieces, last }: BatchHeader = JSON.parse(batch.toString("utf8", 0, at));
      fs.mkdirSync(draft, { recursive: true, mode: 0o700 });
      for (const { path, length, executable, link } of pieces) {
        fs.mkdirSync(dirname(draft + path), { recursive: true });
        if (link === undefined) {
          fs.appendFileSync(draft + path, batch.subarray(at, at + length), { mode: executable ? 0o755 : 0o644 });
          sizes[path] = (sizes[path] ?? 0) + length;
          at += length;
        } else fs.symlinkSync(link, draft + path);
      }
      if (!last) return;
      fs.writeFileSync(join(draft, ".sizes"), JSON.stringify(sizes));
      sizes = {};
      try {
        fs.renameSync(draft, join(cache, parcel));
      } catch (error) {
        // Another job, or a host with the same home, may have stored the same contents meanwhile.
        if (!fs.existsSync(join(cache, parcel))) throw error;
        self.remove(draft);
      }
      self.prune();
      self.report({ type: "stored" });
    },
    become(agent: string): void {
      clearInterval(watch);
      input.destroy();
      process.off("uncaughtException", self.fail);
      process.execArgv = [];
      process.argv[1] = join(cache, agent);
      self.report({ type: "started" });
      // The loader of ES modules takes milliseconds to start.
      if (agent.endsWith(".cjs")) load(process.argv[1]);
      else importModule(load("node:url").pathToFileURL(process.argv[1]).href);
    },
    read(chunk: Buffer): void {
      unread.push(chunk);
      unreadBytes += chunk.length;
      silentSeconds = 0;
      if (Date.now() - lastReport > 1000) self.report({ type: "alive", time: Date.now() });
      while (unreadBytes >= 5) {
        const end = 5 + Buffer.concat(unread, 5).readUInt32LE(1);
        if (unreadBytes < end) return;
        const bytes = Buffer.concat(unread);
        unread = [bytes.subarray(end)];
        unreadBytes -= end;
        const kind = bytes.toString("latin1", 0, 1) as FrameKind;
        if (kind === "p") self.report({ type: "alive", time: Date.now() });
        if (kind === "b") self.store(load("node:zlib").brotliDecompressSync(bytes.subarray(5, end)));
        if (kind === "g") self.become(orders.agent!);
      }
    },
    fail(error: Error): void {
      try {
        self.report({ type: "no-cache", detail: error.message });
      } finally {
        self.quit();
      }
    },
  };

  process.title = "tutti-agent";
  process.on("uncaughtException", self.fail);
  const watch = setInterval(() => ++silentSeconds > orders.patienceSeconds && self.quit(), 1000);
  input.on("data", self.read).on("end", self.quit).on("error", self.quit);
  const { execPath: node, version, platform, arch } = process;
  const facts = { cores: os.availableParallelism(), node, version, platform: `${platform}-${arch}`, cache };
  self.report({ type: "hello", facts, missing: orders.parcels.filter((parcel) => !self.has(parcel)) });
}
