// Ubuntu's Chromium is a snap, which a container cannot run. With none on the system, fetch Playwright's.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { systemChromium } from "./support/browser.mjs";

if (systemChromium) {
  console.log(`Using ${systemChromium}`);
} else {
  const playwright = fileURLToPath(new URL("../../web/node_modules/.bin/playwright-core", import.meta.url));
  execFileSync(playwright, ["install", "--only-shell", "chromium"], { stdio: "inherit" });
}
