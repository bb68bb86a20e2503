// The browser module, and the example page that uses it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { click, field, follow, sees, suite, until } from "./support/browser.mjs";
import { demo, endless, proxy, serve } from "./support/servers.mjs";

/** Runs `use(module, value)` in a page. */
async function withModule(page, use, value) {
  const module = await page.evaluateHandle(() => import("/taskwell.js"));
  return module.evaluate(use, value);
}

async function runStaged({ run }) {
  const seen = [];
  await run(
    "staged",
    { stages: 8, stage_ms: 150 },
    { onProgress: ({ percent }, job) => seen.push([percent ?? 0, job.state]) },
  );
  return seen;
}

function assertEndsExactly(seen) {
  const percents = seen.map(([percent]) => percent);
  assert.deepEqual(
    percents,
    [...percents].sort((a, b) => a - b),
  );
  assert.deepEqual(seen.at(-1), [100, "succeeded"]);
}

suite("The browser module", (open) => {
  // Any document of the server's origin that holds no stream of its own.
  const blank = (t, url, options) => open(t, `${url}healthz`, options);

  it("takes an order to its receipt, over a reload, through a proxy that kills every request after 2 s", async (t) => {
    const shop = await serve(t, "taskwell-example-orders");
    const between = await proxy(t, shop.url, { lifetimeMs: 2_000 });
    const page = await open(t, between.url);
    await field(page, "Item").fill("Oak shelf");
    await click(page, "Place order");
    await sees(page, /Accepted|is complete/);
    await page.reload();
    await sees(page, /^Order .* is complete/);
    await sees(page, "[####################] 100%");
    assert((await page.getByRole("listitem").count()) > 0);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      follow(page, "Download the receipt"),
    ]);
    assert.match(readFileSync(await download.path(), "utf8"), /Oak shelf/);

    // A job that waits for as long as it takes to outlive two streams.
    const state = page.evaluate(async () => {
      const { start, watch } = await import("/taskwell/taskwell.js");
      window.order = await start("purchase-order", { item: "Lamp", quantity: 1 }, { delay: "1h" });
      return (await watch(window.order.id)).state;
    });
    const killed = between.killed;
    await until(() => between.killed >= killed + 2);
    await page.evaluate(async () => (await import("/taskwell/taskwell.js")).cancel(window.order.id));
    assert.equal(await state, "cancelled");
  });

  it("resolves with the result, or rejects with the cause", async (t) => {
    const page = await blank(t, (await demo(t)).url);
    assertEndsExactly(await withModule(page, runStaged));
    const outcomes = await withModule(
      page,
      ({ run, watch, cancel }, endless) => {
        const leave = new AbortController();
        const calls = [
          run("echo", { answer: 42 }),
          run("echo", { fail: "no luck" }, { max_attempts: 1 }),
          run("stagd"),
          run("staged", endless, { onStart: ({ id }) => cancel(id) }),
          run("staged", endless, { signal: leave.signal, onProgress: () => leave.abort() }),
          watch("999999"),
          watch("not an id"),
        ];
        return Promise.all(
          calls.map((call) =>
            call.catch((error) => `${error.name} ${error.job?.state ?? error.status}: ${error.message}`),
          ),
        );
      },
      endless,
    );
    assert.deepEqual(outcomes.shift(), { answer: 42 });
    const expected = [
      /^JobError failed: no luck/,
      /^RequestError 4\d\d: .*"staged"/,
      /^JobError cancelled/,
      /^AbortError/,
      /^RequestError 404/,
      /^RequestError 404/,
    ];
    outcomes.forEach((outcome, at) => assert.match(outcome, expected[at]));
  });

  it("polls where a proxy holds streams back", async (t) => {
    const between = await proxy(t, (await demo(t)).url, { buffers: true });
    assertEndsExactly(await withModule(await blank(t, between.url), runStaged));
  });

  it("makes one job when the answer to its request is lost", async (t) => {
    const server = await demo(t);
    let posts = 0;
    const between = await proxy(t, server.url, { loses: ({ method }) => method === "POST" && ++posts <= 2 });
    await withModule(await blank(t, between.url), ({ run }) => run("one-shot"));
    assert.equal(posts, 3);
    assert.equal((await server.get("jobs")).jobs.length, 1);
  });

  it("follows jobs in ten tabs, and 250 in one", async (t) => {
    const server = await demo(t);
    const { ids } = await server.api("POST", "jobs", Array(250).fill({ kind: "one-shot", flag: "go" }));
    const context = (await blank(t, server.url)).context();
    const watching = [];
    for (let at = 0; at < 10; ++at) {
      const tab = await context.newPage();
      await tab.goto(`${server.url}healthz`);
      const watchAll = ({ watch }, ids) =>
        Promise.all(
          ids.map(async (id) => (await watch(id, { onProgress: () => (window.seen = true) })).state),
        );
      watching.push(withModule(tab, watchAll, at === 9 ? ids : [ids[at]]));
      await tab.waitForFunction(() => window.seen);
    }
    await server.api("PUT", "flags/go", true);
    assert.deepEqual((await Promise.all(watching)).flat(), Array(259).fill("succeeded"));
  });

  it("sends a bearer token when given one", async (t) => {
    const token = "an-operators-token-0123456789";
    const page = await blank(t, (await demo(t, { env: { TASKWELL_TOKEN: token } })).url);
    const outcomes = await withModule(
      page,
      async ({ connect, run }, token) => [
        await run("echo", { n: 1 }).catch(({ status }) => status),
        await connect({ url: "/", headers: { Authorization: `Bearer ${token}` } }).run("echo", { n: 2 }),
      ],
      token,
    );
    assert.deepEqual(outcomes, [401, { n: 2 }]);
  });

  it("draws a text progress bar, and exports what its types declare", async (t) => {
    const server = await demo(t);
    const page = await blank(t, server.url);
    const bars = await withModule(page, ({ progressBar }) =>
      [0, 50, 99.9, 100, null].map((percent) => progressBar({ done: 12, percent }, 10)),
    );
    assert.deepEqual(bars, [
      "[----------]   0%",
      "[#####-----]  50%",
      "[#########-]  99%",
      "[##########] 100%",
      "[--#-------] 12",
    ]);
    const types = await (await fetch(`${server.url}taskwell.d.ts`)).text();
    const declared = [...types.matchAll(/^export (?:function|class) (\w+)/gm)].map(([, name]) => name);
    assert.deepEqual(await withModule(page, (module) => Object.keys(module)), declared.sort());
  });
});
