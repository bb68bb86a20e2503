// The list of jobs, one job, and the form for a new one.
import assert from "node:assert/strict";
import { it } from "node:test";
import { card, click, confirm, field, follow, row, sees, stateIs, suite, until } from "./support/browser.mjs";
import { demo, endless } from "./support/servers.mjs";

const rowCount = (page, count) => until(async () => (await page.locator("tbody tr").count()) === count);
const waitingJobs = (count) =>
  Array.from({ length: count }, (_, at) => ({ kind: "one-shot", name: `later ${at}`, delay: "1h" }));

suite("Jobs", (open) => {
  it("are filtered, searched and paged, by links that can be shared", async (t) => {
    const server = await demo(t);
    const page = await open(t, `${server.url}#/jobs`);
    await sees(page, "No jobs yet");
    await server.api("POST", "jobs", waitingJobs(60));
    const id = await server.enqueue("staged", endless, { name: "import & export" });
    await sees(row(page, "import & export"), /\/(s|min) · .* left/);

    await follow(page, "Waiting 60");
    await row(page, "import & export").waitFor({ state: "detached" });
    await follow(page, "Older");
    await rowCount(page, 10);
    await page.reload();
    await rowCount(page, 10);

    await follow(page, "All");
    for (const text of ["import &", `#${id}`]) {
      await field(page, "Search").fill("nothing like it");
      await sees(page, "No job matches");
      await field(page, "Search").fill("");
      await field(page, "Search").pressSequentially(text);
      await rowCount(page, 1);
      await sees(page, "import & export");
    }
    await field(page, "Search").fill("");
    await field(page, "Kind").selectOption("one-shot");
    await rowCount(page, 50);
    assert.match(page.url(), /#\/jobs\?kind=one-shot$/);
  });

  it("are found in one click behind more jobs than a request searches", async (t) => {
    const server = await demo(t);
    await server.reaches(await server.enqueue("one-shot", {}, { name: "needle", pool: "cpu" }), "succeeded");
    await server.api("POST", "jobs", Array(35_000).fill({ kind: "one-shot" }));
    const page = await open(t, `${server.url}#/jobs?pool=cpu`);
    await click(page, "Search the older ones");
    await sees(row(page, "needle"), "Succeeded");
  });

  it("are cancelled, retried and deleted in bulk, and selected rows keep their places", async (t) => {
    const server = await demo(t);
    const { ids } = await server.api("POST", "jobs", waitingJobs(60));
    const other = await server.enqueue("echo", {}, { delay: "1h" });
    const page = await open(t, `${server.url}#/jobs?kind=one-shot`);
    await field(page, `Select job ${ids[59]}`).check();
    await field(page, `Select job ${ids[58]}`).check();
    await server.enqueue("one-shot", {}, { name: "newcomer", delay: "1h" });
    await server.api("POST", `jobs/${ids[57]}/cancel`);
    await sees(row(page, "later 57"), "Cancelled");
    assert.equal(await row(page, "newcomer").count(), 0);

    await click(page, "Cancel");
    await sees(page, "Cancelled 2 jobs.");
    await sees(page, "newcomer");
    await field(page, `Select job ${ids[59]}`).check();
    await click(page, "Retry");
    await sees(page, "Retried 1 job.");
    await server.api("POST", "jobs/cancel", { kind: "one-shot" });
    await until(async () => (await server.get("jobs?kind=one-shot")).jobs.every(({ done }) => done));

    await field(page, "Select all on this page").check();
    await click(page, "Select every job that matches the filter");
    await click(page, "Delete");
    await confirm(page, "Delete");
    await sees(page, "Deleted 61 jobs.");
    assert.deepEqual(
      (await server.get("jobs")).jobs.map(({ id }) => id),
      [other],
    );
  });

  it("show live progress and log, and can be cancelled, retried and deleted", async (t) => {
    const server = await demo(t);
    const id = await server.enqueue("staged", endless);
    const page = await open(t, `${server.url}#/jobs/${id}`);
    await sees(card(page, "Progress"), /stage \d+/);
    await sees(card(page, "Progress"), "Heartbeat");
    await sees(card(page, "Arguments"), "100000");
    const log = card(page, "Log").locator("pre");
    const before = await log.textContent();
    await until(async () => (await log.textContent()).length > before.length);

    await click(page, "Cancel");
    await stateIs(page, "Cancelled");
    const whole = await (await fetch(`${server.url}api/v1/jobs/${id}/log`)).text();
    await until(async () => (await log.textContent()) === whole);

    await click(page, "Retry");
    await stateIs(page, "Running");
    await click(page, "Cancel");
    await click(page, "Delete");
    await confirm(page, "Go back");
    await server.get(`jobs/${id}`);
    await click(page, "Delete");
    await confirm(page, "Delete");
    await sees(page, "No jobs yet");
    await page.goBack();
    await sees(page, "This job is not here");
  });

  it("show each attempt, the error, and who started them", async (t) => {
    const server = await demo(t);
    const id = await server.enqueue(
      "flaky",
      { failures: 5 },
      { max_attempts: 2, backoff: { first: "10ms" } },
    );
    const page = await open(t, `${server.url}#/jobs/${id}`);
    await stateIs(page, "Failed");
    const job = await server.get(`jobs/${id}`);
    await sees(card(page, "Error"), job.error);
    await sees(card(page, "Details"), job.triggered_by);
    for (const { number, error } of job.attempts) {
      await sees(
        card(page, "Timeline")
          .getByRole("listitem")
          .filter({ hasText: `Attempt ${number}` }),
        error,
      );
    }
    assert.equal(job.attempts.length, 2);
  });

  it("are made from the form, with a start time in the browser's zone and a prerequisite", async (t) => {
    const server = await demo(t);
    const first = await server.enqueue("one-shot", {}, { name: "first", delay: "1h" });
    const page = await open(t, `${server.url}#/new?kind=staged`, { timezoneId: "Asia/Tokyo" });
    const { example } = (await server.get("kinds")).kinds.find(({ name }) => name === "staged");
    assert.equal(await field(page, "stages").inputValue(), String(example.stages));
    await field(page, "stages").fill("007");
    await field(page, "Name").fill("second");
    await field(page, "At a time").check();
    await field(page, "Start time").fill("2099-01-01T09:00");
    await page.getByText("Prerequisites").click();
    await click(page, `Wait for job ${first}`);
    await field(page, `Condition on job ${first}`).selectOption("any_end");
    await page.getByText("More options").click();
    await field(page, "Timeout").fill("soon");
    await click(page, "Start job");
    await sees(page.getByRole("alert"), /soon/);
    await field(page, "Timeout").fill("90s");
    await click(page, "Start job");
    await stateIs(page, "Waiting");

    const job = await server.get(`jobs/${page.url().split("/").pop()}`);
    assert.equal(job.name, "second");
    assert.deepEqual(job.args, { ...example, stages: 7 });
    assert.equal(Date.parse(job.options.at), Date.UTC(2099, 0, 1));
    assert.deepEqual(
      job.prerequisites.map(({ id, needs }) => [id, needs]),
      [[first, "any_end"]],
    );
  });

  it("take raw JSON, and keep a 64-bit integer exact", async (t) => {
    const server = await demo(t);
    const page = await open(t, `${server.url}#/new?kind=echo`);
    await field(page, "JSON").check();
    await field(page, "Arguments").fill("{id: 1}");
    await click(page, "Start job");
    await sees(page.getByRole("alert"), /^Arguments: .*position 1/);
    await field(page, "Arguments").fill('{"id": 9007199254740993, "tags": ["a"]}');
    await field(page, "Form").check();
    assert.equal(await field(page, "id").inputValue(), "9007199254740993");
    await click(page, "Start job");
    await sees(card(page, "Result"), "9007199254740993");
    await follow(page, "Duplicate");
    assert.equal(await field(page, "id").inputValue(), "9007199254740993");
  });

  it("repeat through a trigger, which never overwrites another", async (t) => {
    const server = await demo(t);
    await server.api("PUT", "triggers/taken", { kind: "echo" });
    const page = await open(t, `${server.url}#/new?kind=one-shot`);
    await field(page, "Repeating").check();
    await field(page, "Schedule").fill("every 1h");
    await field(page, "Name").fill("taken");
    await click(page, "Create trigger");
    await sees(page.getByRole("alert"), "already a trigger");
    await field(page, "Name").fill("hourly");
    await click(page, "Create trigger");
    await page.waitForURL(/#\/triggers\/hourly$/);
    assert.equal((await server.get("triggers/taken")).kind, "echo");
    assert.equal((await server.get("triggers/hourly")).next_runs.length, 5);
  });
});
