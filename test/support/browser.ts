import { spawnSync } from "node:child_process";
import { chromium } from "playwright-core";

/** Empty if there is none. */
export const chromiumPath = spawnSync("sh", ["-c", "command -v chromium || command -v chromium-browser"], {
  encoding: "utf8",
}).stdout.trim();

export function startBrowser() {
  return chromium.launch({ executablePath: chromiumPath, args: ["--disable-gpu", "--disable-quic"] });
}
