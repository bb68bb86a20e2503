import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { after, before, describe } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

const { chromium } = createRequire(new URL("../../../web/", import.meta.url))("playwright-core");

/** A guard against hangs, not a measure of speed. */
const patienceMs = Number(process.env.TASKWELL_PATIENCE_MS ?? 90_000);

export const systemChromium =
  process.env.CHROMIUM ??
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);

export function launch() {
  const args = ["gpu", "quic", "background-networking", "component-update", "sync"].map(
    (what) => `--disable-${what}`,
  );
  return chromium.launch({ executablePath: systemChromium, args });
}

/**
 * A suite with one browser. `define` gets `open(t, url, options)`, which gives a page in a profile of its
 * own, and fails the test on any uncaught error or breach of the content security policy there.
 */
export function suite(name, define) {
  describe(name, () => {
    let browser;
    before(async () => (browser = await launch()));
    after(() => browser.close());
    define(async (t, url, { script, ...options } = {}) => {
      const context = await browser.newContext({
        timezoneId: "UTC",
        locale: "en-US",
        reducedMotion: "reduce",
        ...options,
      });
      context.setDefaultTimeout(patienceMs);
      const faults = [];
      context.on("weberror", (error) => faults.push(error.error().stack));
      context.on(
        "console",
        (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()),
      );
      atEnd(t, async () => {
        await context.close();
        assert.deepEqual(faults, []);
      });
      if (script) await context.addInitScript(script);
      const page = await context.newPage();
      await page.goto(url);
      return page;
    });
  });
}

const cleanUps = new WeakMap();

/** Like `t.after`, but last in, first out, and one that throws does not keep the others from running. */
export function atEnd(t, cleanUp) {
  if (!cleanUps.has(t)) {
    cleanUps.set(t, []);
    t.after(async () => {
      const errors = [];
      for (const each of cleanUps.get(t))
        await Promise.resolve()
          .then(each)
          .catch((error) => errors.push(error));
      if (errors.length > 0) throw errors[0];
    });
  }
  cleanUps.get(t).unshift(cleanUp);
}

/** Waits until `check` gives something truthy, and gives that. */
export async function until(check) {
  const deadline = performance.now() + patienceMs;
  for (;;) {
    const value = await check();
    if (value) return value;
    assert(performance.now() < deadline, `Never true: ${check}`);
    await sleep(25);
  }
}

// Parts of the dashboard, found as a person or a screen reader would find them.

export const sees = (scope, text) => scope.getByText(text).first().waitFor();
export const click = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
export const follow = (scope, name) => scope.getByRole("link", { name }).first().click();
export const field = (scope, label) => scope.getByLabel(label, { exact: true });
export const card = (page, name) => page.getByRole("region", { name, exact: true });
export const row = (page, text) => page.getByRole("row").filter({ hasText: text });
export const confirm = (page, name) => click(page.getByRole("dialog"), name);
export const stateIs = (page, state) => sees(page.locator(".page-head .badge"), state);
export const connectionIs = (page, status) =>
  page.locator(".connection").getByText(status, { exact: true }).waitFor();
