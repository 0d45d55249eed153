// Plain JavaScript, because it runs before anything that could compile TypeScript is installed.
import { execSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { name, dependencies, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/**
 * To install from git, npm runs `npm install` in a temporary clone. Under `--global` that inherits the option, so it
 * fetches no dependencies, and puts a link to the doomed clone where the package is about to be unpacked. This puts a
 * folder back. docs/architecture.md says what package.json must do for it.
 */
function undoGlobalLink() {
  const { _PACOTE_NO_PREPARE_: isGitInstall, npm_config_global_prefix: prefix = "" } = process.env;
  const place = join(prefix, "lib/node_modules", name);
  if (!isGitInstall || !existsSync(place) || !lstatSync(place).isSymbolicLink()) return;
  if (realpathSync(place) !== realpathSync(".")) return;
  unlinkSync(place);
  mkdirSync(place);
}

undoGlobalLink();
if (!Object.keys({ ...dependencies, ...devDependencies }).every((each) => existsSync(`node_modules/${each}`))) {
  console.error("Installing dependencies...");
  execSync("npm ci --include=dev --ignore-scripts --global=false --location=project", { stdio: ["ignore", 2, 2] });
}
