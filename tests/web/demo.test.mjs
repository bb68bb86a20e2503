// The newcomer's first minutes, all through the page.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { it } from "node:test";
import { card, click, connectionIs, field, follow, row, sees, stateIs, suite } from "./support/browser.mjs";
import { demo } from "./support/servers.mjs";

async function startJob(page, kind, args, more) {
  await field(page, "Kind").selectOption(kind);
  for (const [name, value] of Object.entries(args)) await field(page, name).fill(value);
  await more?.();
  await click(page, "Start job");
  await page.waitForURL(/#\/jobs\/\d+$/);
  return page.url();
}

const resultOf = async (page) => JSON.parse(await card(page, "Result").locator("pre").textContent());

suite("The demo", (open) => {
  it("counts primes and files, and still has the results after kill -9", async (t) => {
    const tree = "/usr/include";
    const server = await demo(t, { cwd: tree });
    const page = await open(t, server.url);
    let loads = 0;
    page.on("load", () => ++loads);

    await follow(page, "New job");
    const calculator = await startJob(page, "prime-calculator", { limit: "100000000" }, async () => {
      await field(page, "After a delay").check();
      await field(page, "Delay").fill("1h");
    });
    await stateIs(page, "Waiting");

    await follow(page, "Follow with");
    await page.getByRole("button", { name: /^Remove job/ }).waitFor();
    const checker = await startJob(page, "prime-checker", { number: "99999989" });
    await sees(card(page, "Waiting for"), calculator.split("/").pop());
    await follow(card(page, "Prerequisites"), "prime-calculator");
    await click(page, "Run now");
    await stateIs(page, "Succeeded");
    await sees(card(page, "Progress"), "100%");
    assert.equal((await resultOf(page)).count, 5_761_455);

    await follow(card(page, "Dependants"), "prime-checker");
    await sees(card(page, "Result"), "true");
    const [second, first] = (await server.get("jobs")).jobs;
    assert(Date.parse(second.started_at) >= Date.parse(first.finished_at));

    await follow(page, "New job");
    const counter = await startJob(page, "count-files", { path: "." });
    await stateIs(page, "Succeeded");
    const files = execFileSync("find", [tree, "-type", "f", "-printf", "."]).length;
    assert.equal((await resultOf(page)).count, files);

    // This one is under way when the process dies.
    await follow(page, "New job");
    await startJob(page, "staged", { stages: "100000", stage_ms: "20" });
    await sees(card(page, "Progress"), /\d+ of 100,000/);
    await server.kill();
    await connectionIs(page, "Reconnecting");
    await server.start();
    await connectionIs(page, "Live");
    await sees(card(page, "Timeline"), /died or shut down/);
    await stateIs(page, "Running");
    assert.equal(loads, 0);

    for (const [url, member, value] of [
      [calculator, "count", 5_761_455],
      [checker, "prime", true],
      [counter, "count", files],
    ]) {
      await page.goto(url);
      await page.reload();
      assert.equal((await resultOf(page))[member], value);
    }
  });

  it("shows the sieve's progress as it goes", async (t) => {
    const server = await demo(t);
    const page = await open(t, `${server.url}#/jobs`);
    await connectionIs(page, "Live");
    const shown = page.waitForFunction(() => {
      const percent = Number(document.querySelector("[role=progressbar]")?.getAttribute("aria-valuenow"));
      return percent > 0 && percent < 100;
    });
    // Several, as a busy machine may draw no frame during one.
    await server.api(
      "POST",
      "jobs",
      Array(20).fill({ kind: "prime-calculator", args: { limit: 1_000_000_000 } }),
    );
    await shown;
    await sees(row(page, "Running"), /[\d.]+[KMB]? of [\d.]+[KMB]?/);
  });
});
