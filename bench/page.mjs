// Run by page.sh. The browser draws in software, on the same cores as the server.
import { setTimeout as sleep } from "node:timers/promises";
import { connectionIs, launch } from "../tests/web/support/browser.mjs";
import { serve } from "../tests/web/support/servers.mjs";

const quantile = (values, share) =>
  [...values].sort((a, b) => a - b)[Math.floor((values.length - 1) * share)];
const spread = (values) =>
  [
    ["median", 0.5],
    ["95%", 0.95],
    ["worst", 1],
  ]
    .map(([name, share]) => `${name} ${quantile(values, share).toFixed(0)} ms`)
    .join(", ");
const report = (what, figures) => console.log(`${what.padEnd(44)}${figures}`);

async function size(server) {
  let total = 0;
  for (const file of ["", "icon.svg", "app.js", "app.css", "stream-worker.js", "taskwell.js"]) {
    const { headers } = await fetch(server.url + file, { headers: { "Accept-Encoding": "gzip" } });
    total += Number(headers.get("Content-Length"));
  }
  report("Page and module as sent, gzipped", `${(total / 1000).toFixed(1)} kB (target: under 100)`);
}

/** Runs in the page. Resolves with the time of the first frame that has the text. */
function whenShown(text) {
  window.shown = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector("main").textContent.includes(text)) return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(Date.now()));
    });
    observer.observe(document.body, { subtree: true, childList: true, characterData: true });
  });
}

/** Counts from before the request that makes the change, so it includes the commit. */
async function latency(server, page, label) {
  await page.goto(`${server.url}#/jobs?state=waiting`);
  await connectionIs(page, "Live");
  const times = [];
  for (let round = 0; round < 30; ++round) {
    const name = `${label} ${round}.`;
    await page.evaluate(whenShown, name);
    // Changes come at every phase of the stream's beat.
    await sleep((round * 37) % 150);
    const began = Date.now();
    await server.enqueue("tick", 0, { name, delay: "1h" });
    times.push((await page.evaluate(() => window.shown)) - began);
  }
  report(`Change to screen, ${label}`, `${spread(times)} (target: 200)`);
}

/** Runs in the page. */
async function frameGaps(ms) {
  const frame = () => new Promise(requestAnimationFrame).then(() => performance.now());
  const gaps = [];
  for (let last = await frame(), end = last + ms; last < end; last += gaps.at(-1))
    gaps.push((await frame()) - last);
  return gaps;
}

async function smoothness(server, page, label, url) {
  await page.goto(url);
  await sleep(500);
  const sample = async () => [(await server.get("stats")).totals.succeeded, performance.now()];
  const [before, began] = await sample();
  const gaps = await page.evaluate(frameGaps, 4_000);
  const [after, ended] = await sample();
  const rate = Math.round(((after - before) * 1000) / (ended - began)).toLocaleString("en");
  report(
    `Frames at ${rate} jobs/s, ${label}`,
    `${(gaps.length / 4).toFixed(0)} a second; gaps: ${spread(gaps)}`,
  );
}

async function answerTime(server, path) {
  const times = [];
  let bytes = 0;
  for (let round = 0; round < 5; ++round) {
    const began = performance.now();
    bytes = (await (await fetch(`${server.url}api/v1/${path}`)).arrayBuffer()).byteLength;
    times.push(performance.now() - began);
  }
  report(
    `GET ${path}`,
    `${quantile(times, 0.5).toFixed(0)} ms, ${(bytes / 1000).toFixed(0)} kB (target: 50)`,
  );
}

/** 1,000 kinds and pools, 10 kB of arguments, a workflow of 20,000 steps and 2 MB of log a second, under the flood. */
async function unusual(server, page) {
  await server.reaches(await server.enqueue("widen", 0), "succeeded");
  const args = Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`field ${at}`, "a value"]));
  const jobs = Array.from({ length: 3_000 }, (_, at) => ({ kind: `kind-${at % 1000}`, args }));
  const large = (await server.api("POST", "jobs", jobs)).ids.at(-1);
  await server.reaches(large, "succeeded");
  const steps = Array.from({ length: 20_000 }, (_, at) => ({ name: `part ${at}`, kind: "tick", args: 0 }));
  steps.push({ name: "merge", kind: "chatter", args: 0, after: steps.map(({ name }) => name) });
  const wide = (await server.api("POST", "workflows", { steps })).id;
  const chatty = (await server.get("jobs?kind=chatter")).jobs[0].id;
  await server.reaches(chatty, "running");

  const jobPaths = [large, wide, chatty].map((id) => `jobs/${id}`);
  const others = ["overview", "kinds", "pools", "nodes", "jobs", `jobs/${chatty}/log`, `workflows/${wide}`];
  for (const path of [...others, ...jobPaths, `jobs?workflow=${wide}&state=running`])
    await answerTime(server, path);
  await server.enqueue("flood", 0);
  for (const view of ["overview", "jobs", "pools", "nodes", "new", ...jobPaths]) {
    await page.goto("about:blank");
    const began = performance.now();
    await page.goto(`${server.url}#/${view}`);
    await page.waitForFunction(() => document.querySelector(".card") && !document.querySelector(".loading"));
    const shown = performance.now() - began;
    const gaps = await page.evaluate(frameGaps, 2_000);
    report(
      `#/${view}`,
      `shown in ${shown.toFixed(0)} ms; ${gaps.length / 2} frames a second; gaps: ${spread(gaps)}`,
    );
  }
  await latency(server, page, "with these");
}

async function usual(server, page) {
  await size(server);
  await latency(server, page, "idle");
  await server.enqueue("flood", 0);
  await smoothness(server, page, "empty page", "about:blank");
  await smoothness(server, page, "overview", server.url);
  await smoothness(server, page, "jobs", `${server.url}#/jobs`);
  await latency(server, page, "under that load");
}

const parts = { usual, unusual };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) {
  let cleanUp;
  const server = await serve({ after: (action) => (cleanUp = action) }, "bench_page");
  const browser = await launch();
  try {
    await parts[name](server, await browser.newPage({ viewport: { width: 1440, height: 900 } }));
  } finally {
    await browser.close();
    await cleanUp();
  }
}
