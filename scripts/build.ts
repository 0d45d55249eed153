import { spawnSync } from "node:child_process";
import { rm } from "node:fs/promises";
import { bundle } from "./bundle.ts";
import { bundlePage } from "./bundle-page.ts";
import { compileKernels } from "./compile-kernels.ts";
import { generateParsers } from "./generate-parsers.ts";

await rm("dist", { recursive: true, force: true });
await compileKernels();
await generateParsers();
await Promise.all([bundle(), bundlePage()]);
process.exitCode = spawnSync("tsc", ["--project", "scripts/tsconfig.types.json"], { stdio: "inherit" }).status ?? 1;
