// The page trusts no data, and shows each caller only what they may do.
import assert from "node:assert/strict";
import { it } from "node:test";
import { card, click, connectionIs, field, row, sees, stateIs, suite } from "./support/browser.mjs";
import { demo, serve } from "./support/servers.mjs";

const markup = `"'><img src=x onerror=alert(1)><b id=bold>/?#%&amp;</b>`;
const env = {
  TASKWELL_TOKEN: "an-operators-token-0123456789",
  TASKWELL_READ_TOKEN: "a-viewers-token-0123456789",
};

suite("The page", (open) => {
  it("shows markup in names, arguments, results, errors and logs as text", async (t) => {
    const server = await demo(t);
    const escaped = encodeURIComponent(markup);
    const named = { name: markup, owner: markup, unique_key: markup, max_attempts: 1 };
    const echoed = await server.enqueue("echo", { [markup]: markup }, named);
    await server.reaches(echoed, "succeeded");
    const failed = await server.enqueue("echo", { fail: markup }, { ...named, after: [echoed] });
    const waiting = await server.enqueue("one-shot", {}, { event: markup });
    const workflow = await server.api("POST", "workflows", { steps: [{ name: markup, kind: "one-shot" }] });
    await server.api("PUT", `triggers/${escaped}`, { kind: "echo", on_event: [markup] });
    await server.api("PUT", `flags/${escaped}`, true);

    const page = await open(t, server.url);
    const inJson = markup.slice(1);
    const places = [
      [`jobs/${echoed}`, inJson, "Arguments", "Result", "Log", "Details", "Dependants"],
      [`jobs/${failed}`, markup, "Error", "Timeline", "Prerequisites"],
      [`jobs/${waiting}`, inJson, "Waiting for"],
      [`jobs/${workflow.id}`, markup, "Steps"],
      [`jobs?owner=${escaped}`, markup, "Stored jobs"],
      [`new?from=${echoed}`, markup, "What to run"],
      [`triggers/${escaped}`, inJson, "Next runs"],
      ["events", markup, "Flags"],
      ["triggers", markup],
    ];
    for (const [view, text, ...cards] of places) {
      await page.goto(`${server.url}#/${view}`);
      await sees(page, text);
      for (const name of cards) await sees(card(page, name), text);
      assert.equal(await page.locator("main img, #bold").count(), 0, view);
    }
    await click(page, "Pause");
    await sees(page, "Paused");
  });

  it("says so when a link leads nowhere", async (t) => {
    const server = await demo(t);
    const page = await open(t, `${server.url}#/nowhere`);
    await sees(page, "There is no such page");
    await page.goto(`${server.url}#/jobs/%`);
    await sees(page, "This job is not here");
    await page.goto(`${server.url}#/jobs?state=runing`);
    await sees(page.getByRole("alert"), "runing");
  });

  it("asks for the token, and keeps the deep link", async (t) => {
    const server = await demo(t, { env });
    const id = await server.enqueue("one-shot");
    const page = await open(t, `${server.url}#/jobs/${id}`);
    await field(page, "Token").fill("wrong");
    await click(page, "Sign in");
    await sees(page, "That token was not accepted.");
    await field(page, "Token").fill(env.TASKWELL_TOKEN);
    await click(page, "Sign in");
    await stateIs(page, "Succeeded");
    assert.equal(page.url(), `${server.url}#/jobs/${id}`);
    assert.equal(await page.evaluate(() => document.cookie), "");
  });

  it("offers no change to a read-only token", async (t) => {
    const server = await demo(t, { env });
    const id = await server.enqueue("one-shot", {}, { delay: "1h" });
    await server.api("PUT", "triggers/hourly", { kind: "echo", schedule: "every 1h" });
    await server.api("PUT", "flags/open", true);
    const page = await open(t, `${server.url}?token=${env.TASKWELL_READ_TOKEN}`);
    await sees(page, "Read-only");
    const views = {
      [`jobs/${id}`]: "Timeline",
      triggers: "runs echo",
      "triggers/hourly": "Definition",
      pools: "none queued",
      events: "open",
    };
    for (const [view, text] of Object.entries(views)) {
      await page.goto(`${server.url}#/${view}`);
      await sees(page, text);
      assert.equal(await page.locator("main :is(button, input, .button)").count(), 0, view);
    }
  });

  it("shows an end user their own jobs, live", async (t) => {
    const shop = await serve(t, "taskwell-example-orders");
    const stranger = await open(t, shop.url);
    await click(stranger, "Place order");
    await sees(stranger, "Accepted");

    const customer = await open(t, shop.url);
    const page = await customer.context().newPage();
    await page.goto(`${shop.url}taskwell/`);
    await connectionIs(page, "Live");
    await sees(page, "No jobs yet");
    assert.deepEqual(
      await page.getByRole("navigation", { name: "Sections" }).getByRole("link").allTextContents(),
      ["Jobs"],
    );
    await click(customer, "Place order");
    await row(page, "purchase-order").waitFor();
    assert.equal(await row(page, "purchase-order").count(), 1);
  });
});
