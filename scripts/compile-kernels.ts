// Turns each `src/kernels/assembly/NAME.ts` into `src/kernels/compiled/NAME.ts`: its WebAssembly, with the types of
// its exports. Code that several kernels share lives in folders below `assembly/`.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

const SOURCES = "src/kernels/assembly";
const COMPILED = "src/kernels/compiled";
const FLAGS = "-O3 --noAssert --runtime stub --importMemory --noExportMemory --enable simd --bindings raw".split(" ");

async function sourceWithImports(path: string): Promise<string> {
  const source = await readFile(path, "utf8");
  const imports = [...source.matchAll(/from "(\.[^"]+)"/g)].map(([, name]) => join(dirname(path), `${name}.ts`));
  return [source, ...(await Promise.all(imports.map(sourceWithImports)))].join("");
}

async function compile(path: string): Promise<string> {
  const { main } = await import("assemblyscript/asc");
  const outputs = new Map<string, string | Uint8Array>();
  const { error, stderr } = await main([path, "-o", "out.wasm", "-t", "out.wat", ...FLAGS], {
    writeFile: (name, contents) => void outputs.set(name, contents),
  });
  if (error) throw new Error(`${path} does not compile:\n${stderr}`);
  if (String(outputs.get("out.wat")).includes("\n (data")) {
    throw new Error(`${path} has static data, which would overwrite that of other kernels in the same arena`);
  }
  const signatures = [...String(outputs.get("out.d.ts")).matchAll(/export function (.+;)/g)].map(([, text]) => text);
  return `import { Kernel } from "../arena.ts";
export interface Exports {\n  ${signatures.join("\n  ")}\n}
export default new Kernel<Exports>("${Buffer.from(outputs.get("out.wasm")!).toString("base64")}");\n`;
}

export async function compileKernels(): Promise<void> {
  await mkdir(COMPILED, { recursive: true });
  for (const name of (await readdir(SOURCES)).filter((entry) => entry.endsWith(".ts"))) {
    const source = join(SOURCES, name);
    const target = join(COMPILED, name);
    const inputs = FLAGS.join(" ") + (await sourceWithImports(source));
    const stamp = `// Generated from ${source}, ${createHash("sha256").update(inputs).digest("hex")}\n`;
    if (existsSync(target) && (await readFile(target, "utf8")).startsWith(stamp)) continue;
    await writeFile(target, stamp + (await compile(source)));
  }
}
