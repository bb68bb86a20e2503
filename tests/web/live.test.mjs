// The page stays true to the server whatever stands between them.
import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { click, connectionIs, follow, row, sees, stateIs, suite } from "./support/browser.mjs";
import { demo, endless, nginx, proxy } from "./support/servers.mjs";

async function tenTabsWork(server, first, statuses) {
  const tabs = [first];
  while (tabs.length < 10) {
    tabs.push(await first.context().newPage());
    await tabs.at(-1).goto(first.url());
  }
  const id = await server.enqueue("one-shot", {}, { name: "for all to see", delay: "1h" });
  for (const tab of tabs) {
    await sees(row(tab, "for all to see"), "Waiting");
    await connectionIs(tab, statuses);
  }
  // The tab that opened the stream goes, and the last one acts.
  await tabs.shift().close();
  const last = tabs.pop();
  await last.goto(`${server.url}#/jobs/${id}`);
  await click(last, "Run now");
  for (const tab of tabs) await sees(row(tab, "for all to see"), "Succeeded");
}

suite("Live updates", (open) => {
  it("are pushed: an idle page asks for nothing", async (t) => {
    const server = await demo(t);
    const between = await proxy(t, server.url);
    const page = await open(t, `${between.url}#/triggers`);
    await connectionIs(page, "Live");
    // Longer than a poll's period. A page that polled would never have such a quiet spell.
    for (let tries = 0, seen = -1; seen !== between.requests.length; ++tries) {
      assert(tries < 20, between.requests.join("\n"));
      seen = between.requests.length;
      await sleep(1_500);
    }
    await server.api("PUT", "triggers/pushed", { kind: "echo" });
    await sees(page, "pushed");
  });

  it("reach ten tabs of one browser", async (t) => {
    const server = await demo(t);
    await tenTabsWork(server, await open(t, `${server.url}#/jobs`), "Live");
  });

  it("reach ten tabs of a browser without shared workers", async (t) => {
    const server = await demo(t);
    const page = await open(t, `${server.url}#/jobs`, { script: "delete window.SharedWorker" });
    await tenTabsWork(server, page, /Live|Polling/);
  });

  it("pass a default nginx under a prefix, as do the sign-in and changes", async (t) => {
    const token = "an-operators-token-0123456789";
    const server = await demo(t, { env: { TASKWELL_TOKEN: token } });
    const url = await nginx(t, server.url, "/admin/jobs/");
    const page = await open(t, `${url}?token=${token}#/jobs`);
    await connectionIs(page, "Live");
    assert.equal(page.url(), `${url}#/jobs`);
    await server.enqueue("staged", endless, { name: "behind nginx" });
    await follow(page, "behind nginx");
    await stateIs(page, "Running");
    await click(page, "Cancel");
    await stateIs(page, "Cancelled");
    assert.equal(await page.locator(".connection").textContent(), "Live");
  });

  it("say that they are cut, and converge afterwards", async (t) => {
    const server = await demo(t);
    const between = await proxy(t, server.url);
    const ended = await server.enqueue("staged", endless, { name: "ends unseen" });
    const deleted = await server.enqueue("one-shot", {}, { name: "goes unseen", delay: "1h" });
    const page = await open(t, `${between.url}#/jobs`);
    await connectionIs(page, "Live");
    await sees(row(page, "ends unseen"), "Running");

    between.cut();
    await connectionIs(page, "Reconnecting");
    await sees(page, "this page may be out of date");
    await server.api("POST", `jobs/${ended}/cancel`);
    await server.api("DELETE", `jobs/${deleted}`);
    await server.reaches(await server.enqueue("one-shot", {}, { name: "comes unseen" }), "succeeded");
    await sees(row(page, "ends unseen"), "Running");

    between.down = false;
    await connectionIs(page, "Live");
    await sees(row(page, "ends unseen"), "Cancelled");
    await sees(row(page, "comes unseen"), "Succeeded");
    await page.getByRole("link", { name: "Cancelled 1" }).waitFor();
    assert.equal(await row(page, "goes unseen").count(), 0);
  });

  it("give way to polls behind a proxy that holds streams back", async (t) => {
    const server = await demo(t);
    const page = await open(t, `${(await proxy(t, server.url, { buffers: true })).url}#/jobs`);
    await connectionIs(page, "Polling");
    await server.enqueue("one-shot", {}, { name: "polled" });
    await sees(row(page, "polled"), "Succeeded");
  });
});
