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

let cleanUp;
const server = await serve({ after: (action) => (cleanUp = action) }, "bench_page");
const browser = await launch();
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await size(server);
  await latency(server, page, "idle");
  await server.enqueue("flood", 0);
  await smoothness(server, page, "empty page", "about:blank");
  await smoothness(server, page, "overview", server.url);
  await smoothness(server, page, "jobs", `${server.url}#/jobs`);
  await latency(server, page, "under that load");
} finally {
  await browser.close();
  await cleanUp();
}
