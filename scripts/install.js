// Plain JavaScript, because it runs before anything that could compile TypeScript is installed.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const { dependencies, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const wanted = Object.keys({ ...dependencies, ...devDependencies });

if (!wanted.every((name) => existsSync(`node_modules/${name}`))) {
  console.error("Installing dependencies...");
  execSync("npm ci --include=dev --ignore-scripts", { stdio: ["ignore", 2, 2] });
}
