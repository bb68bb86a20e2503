// The overview, workflows, triggers, events, pools and nodes; themes, keyboard and phones.
import assert from "node:assert/strict";
import { hostname } from "node:os";
import { it } from "node:test";
import { card, click, confirm, field, follow, row, sees, stateIs, suite, until } from "./support/browser.mjs";
import { demo, endless } from "./support/servers.mjs";

suite("The dashboard", (open) => {
  it("gives an overview with counts, charts and what needs attention", async (t) => {
    const server = await demo(t);
    const page = await open(t, server.url);
    await sees(page, "All is well");
    await until(async () => (await server.get("overview")).history.time.length > 0);
    await server.api("POST", "jobs", Array(1234).fill({ kind: "one-shot" }));
    await server.api(
      "POST",
      "jobs",
      Array(12).fill({ kind: "echo", args: { fail: "no luck" }, max_attempts: 1 }),
    );
    await server.enqueue("staged", endless, { name: "long one" });

    await page.getByRole("link", { name: "Succeeded 1,234" }).waitFor();
    await sees(card(page, "Running now"), "long one");
    await sees(row(card(page, "Kinds"), "one-shot"), "1,234");
    for (const title of ["Throughput", "Failures"]) await sees(card(page, title), /[1-9][\d.]*\/(s|min|h)/);
    await sees(card(page, "Waiting time"), /\dm?s/);
    await sees(card(page, "Backlog"), /to drain|none is finishing/);
    assert.equal(await page.locator("canvas").count(), 4);
    await follow(card(page, "Needs attention"), "echo");
    await sees(row(page, "Failed"), "no luck");
  });

  it("draws a workflow, which colours as it runs", async (t) => {
    const server = await demo(t);
    const parts = Array.from({ length: 20 }, (_, at) => ({
      name: `part ${at}`,
      kind: "one-shot",
      after: ["fetch"],
    }));
    const { id } = await server.api("POST", "workflows", {
      name: "nightly",
      flag: "go",
      steps: [
        { name: "fetch", kind: "one-shot" },
        ...parts,
        { name: "merge", kind: "staged", args: endless, after: parts.map(({ name }) => name) },
        { name: "check", kind: "echo", args: { fail: "bad sum" }, max_attempts: 1, after: ["fetch"] },
      ],
    });
    const page = await open(t, `${server.url}#/jobs/${id}`);
    const step = (name) => card(page, "Steps").getByRole("link", { name });
    const colour = (name) => step(name).evaluate((element) => getComputedStyle(element).backgroundColor);
    await step("fetch Waiting").waitFor();
    const atFirst = await colour("fetch");

    await server.api("PUT", "flags/go", true);
    for (const name of ["fetch Succeeded", "20 × one-shot 20 ended", "merge Running", "check Failed"])
      await step(name).waitFor();
    assert.equal(
      new Set([atFirst, await colour("fetch"), await colour("merge"), await colour("check")]).size,
      4,
    );
    await stateIs(page, "Running");
    assert.equal(await page.locator(".graph > svg > path").count(), 3);
    assert((await step("fetch").boundingBox()).x < (await step("merge").boundingBox()).x);
    await step("check").click();
    await sees(card(page, "Error"), "bad sum");
    await follow(card(page, "Details"), `#${id}`);
    await page.getByRole("heading", { name: "nightly" }).waitFor();
  });

  it("lists the urgent steps of a workflow too large to draw, wherever they are in it", async (t) => {
    const server = await demo(t);
    const steps = Array.from({ length: 1_500 }, (_, at) => ({ name: `part ${at}`, kind: "one-shot" }));
    steps.push({ name: "the last", kind: "echo", args: { fail: "bad sum" }, max_attempts: 1 });
    const { id } = await server.api("POST", "workflows", { steps });
    const page = await open(t, `${server.url}#/jobs/${id}`);
    await sees(card(page, "Steps"), "With 1,501 steps");
    await sees(row(card(page, "Steps"), "the last"), "bad sum");
  });

  it("previews a schedule as one types, and runs, pauses, edits and deletes its trigger", async (t) => {
    const server = await demo(t);
    const page = await open(t, `${server.url}#/triggers`);
    await sees(page, "No triggers");
    await follow(page, "New trigger");
    await field(page, "Name").fill("new year");
    await field(page, "Kind").selectOption("one-shot");
    const preview = page.getByRole("group", { name: "Preview" });
    await field(page, "Schedule").fill("0 77 31 12 *");
    await sees(preview, /77/);
    await field(page, "Schedule").fill("0 17 31 12 *");
    await field(page, "Time zone").fill("Asia/Tokyo");
    await sees(preview, /31 Dec \d+, 17:00:00 GMT\+9/);
    await click(page, "Create trigger");
    await sees(card(page, "Next runs"), /31 Dec \d+, 08:00:00 UTC/);

    // Saving keeps what the editor does not show.
    const defined = await server.get("triggers/new%20year");
    await server.api("PUT", "triggers/new%20year", { ...defined, max_unfinished: 7 });
    await page.reload();
    await field(page, "Time zone").fill("Asia/Kolkata");
    await click(page, "Save");
    await sees(card(page, "Next runs"), /31 Dec \d+, 11:30:00 UTC/);
    const saved = await server.get("triggers/new%20year");
    assert.equal(saved.max_unfinished, 7);

    await follow(page, "Triggers");
    const trigger = row(page, "new year");
    await sees(trigger, saved.description);
    await click(trigger, "Run now");
    await trigger.getByRole("link", { name: /^Succeeded, / }).waitFor();
    await click(trigger, "Pause");
    await sees(trigger, "Paused");
    await click(trigger, "Resume");
    await sees(trigger, /^in \d/);
    await click(trigger, "Delete");
    await confirm(page, "Delete");
    await sees(page, "No triggers");
  });

  it("shows a trigger's skips", async (t) => {
    const server = await demo(t);
    await server.api("PUT", "triggers/slow", { kind: "staged", args: endless, schedule: "every 1s" });
    const page = await open(t, `${server.url}#/triggers`);
    await row(page, "slow")
      .getByRole("img", { name: /skipped, as the last job was unfinished/i })
      .first()
      .waitFor();
  });

  it("emits events and sets flags", async (t) => {
    const server = await demo(t);
    const paid = await server.enqueue("one-shot", {}, { event: "order paid" });
    const opened = await server.enqueue("one-shot", {}, { flag: "open" });
    const page = await open(t, `${server.url}#/events`);
    await field(page, "Event").fill("order paid");
    await field(page, "Payload").fill('{"order": 7}');
    await click(page, "Emit");
    await sees(page, "The event reached 1 job or trigger.");
    await server.reaches(paid, "succeeded");
    await field(page, "Flag").fill("open");
    await click(page, "Set flag");
    await server.reaches(opened, "succeeded");
    await click(page, "Clear");
    await sees(card(page, "Flags"), "Not set");
  });

  it("shows pools as a tree, and pauses and resizes them", async (t) => {
    const server = await demo(t);
    const inner = (await server.get("pools")).pools.find(({ name }) => name.includes(".")).name;
    const page = await open(t, `${server.url}#/pools`);
    const link = (name) => page.getByRole("link", { name, exact: true });
    const pool = (name) => page.getByRole("row").filter({ has: link(name) });
    const outer = inner.split(".")[0];
    assert((await link(outer).boundingBox()).x < (await link(inner).boundingBox()).x);

    await click(pool(inner), "Resize");
    await field(page, "Limit on each node").fill("2");
    await confirm(page, "Resize");
    await click(pool(outer), "Pause");
    await sees(pool(inner), "Held");
    await server.api("POST", "jobs", Array(3).fill({ kind: "staged", args: endless, pool: inner }));
    await sees(pool(inner), "3 queued");
    await click(pool(outer), "Resume");
    await sees(pool(inner), "2 of 2");
    await sees(pool(inner), "1 queued");
  });

  it("lists nodes and in-memory tasks", async (t) => {
    const server = await demo(t, { args: [] });
    const page = await open(t, `${server.url}#/nodes`);
    await sees(card(page, hostname()), "prime-calculator");
    await follow(page, "Jobs");
    await follow(page, "in-memory task");
    const task = await until(async () => (await server.get("tasks")).tasks[0]);
    await row(page, task.name).first().waitFor();
  });

  it("follows the system's theme until another is chosen", async (t) => {
    const page = await open(t, (await demo(t)).url, { colorScheme: "dark" });
    const isDark = () =>
      page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128);
    assert(await isDark());
    await click(page, "Use the light theme");
    await page.reload();
    assert(!(await isDark()));
  });

  it("works by keyboard alone", async (t) => {
    const server = await demo(t);
    const id = await server.enqueue("one-shot", {}, { name: "older", delay: "1h" });
    await server.enqueue("one-shot", {}, { name: "newer", delay: "1h" });
    const page = await open(t, server.url);
    const { keyboard } = page;
    await sees(page, "All is well");
    await keyboard.press("?");
    await sees(page.getByRole("dialog"), "Go to pools");
    await keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await keyboard.type("gp");
    await page.getByRole("heading", { name: "Pools" }).waitFor();
    await keyboard.press("/");
    await page.locator("input[type=search]:focus").waitFor();
    await sees(page, "older");
    await keyboard.press("Escape");
    await keyboard.type("jjx");
    assert(await field(page, `Select job ${id}`).isChecked());
    await keyboard.press("Enter");
    await stateIs(page, "Waiting");
    await keyboard.press("Tab");
    await keyboard.press("Tab");
    await keyboard.press("Enter");
    await stateIs(page, "Succeeded");
  });

  it("fits a phone in every view", async (t) => {
    const server = await demo(t, { args: [] });
    const name = "a_long_name_".repeat(15);
    const id = await server.enqueue("echo", { fail: name }, { name, max_attempts: 1 });
    const workflow = await server.enqueue("report");
    await server.api("PUT", `triggers/${name}`, { kind: "echo", schedule: "every 1h" });
    await server.reaches(id, "failed");
    const page = await open(t, server.url, { viewport: { width: 360, height: 740 } });
    const views = [
      "jobs",
      `jobs/${id}`,
      `jobs/${workflow}`,
      "new",
      "tasks",
      "triggers",
      `triggers/${name}`,
      "events",
      "pools",
      "nodes",
      "overview",
    ];
    for (const view of views) {
      await page.goto(`${server.url}#/${view}`);
      await page.locator(".card").first().waitFor();
      await until(async () => (await page.locator(".loading").count()) === 0);
      assert((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360, view);
    }
  });
});
