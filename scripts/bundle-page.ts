// Builds the page of `tutti serve` into `dist/page/`, with all that it loads.
import { readdir, readFile, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const SOURCE = "launcher/server/page";

async function licenceOf(folder: string): Promise<string> {
  const file = (await readdir(folder)).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.split("node_modules/").at(-1)}\n\n${await readFile(`${folder}/${file}`, "utf8")}`;
}

export async function bundlePage(): Promise<void> {
  const { metafile } = await build({
    entryPoints: ["main.tsx", "main.css", "index.html", "icon.svg"].map((name) => `${SOURCE}/${name}`),
    outdir: "dist/page",
    bundle: true,
    minify: true,
    format: "esm",
    loader: { ".html": "copy", ".svg": "copy" },
    metafile: true,
    logLevel: "warning",
  });
  const inputs = Object.keys(metafile.outputs["dist/page/main.js"].inputs);
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const licences = await Promise.all([...packages].sort().map(licenceOf));
  await writeFile("dist/page/licences.txt", licences.join("\n\n"));
}
