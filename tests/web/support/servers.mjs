// The programs under test, and what may stand between them and a browser. All on loopback.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import http from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { atEnd, until } from "./browser.mjs";

const bin = process.env.TASKWELL_BIN ?? fileURLToPath(new URL("../../../build/release/bin", import.meta.url));
const cleanEnvironment = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith("TASKWELL_")),
);

export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "taskwell-web-"));
  atEnd(t, () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Gives the child and a function that kills it and waits. */
function run(t, command, args, options) {
  const child = spawn(command, args, { stdio: ["ignore", "pipe", "inherit"], ...options });
  const exited = once(child, "exit");
  const kill = () => (child.kill("SIGKILL"), exited);
  atEnd(t, kill);
  return { child, kill };
}

/** Starts a program that prints its link, with a new store. */
export async function serve(t, program, { args = [], env = {}, cwd } = {}) {
  const folder = scratch(t);
  const server = {
    /** Starts it again on the same port and store. */
    async start() {
      const listen = server.url ? new URL(server.url).host : "127.0.0.1:0";
      const { child, kill } = run(
        t,
        join(bin, program),
        ["--db", join(folder, "jobs.db"), "--listen", listen, ...args],
        {
          cwd: cwd ?? folder,
          env: { ...cleanEnvironment, ...env },
        },
      );
      let output = "";
      child.stdout.on("data", (chunk) => (output += chunk));
      server.kill = kill;
      [server.url] = await until(() => {
        assert.equal(child.exitCode, null, `${program} has exited`);
        return /http:\/\/[\d.:]+\//.exec(output);
      });
    },
    async api(method, path, body) {
      const headers = { "Content-Type": "application/json", Connection: "close" };
      if (env.TASKWELL_TOKEN) headers.Authorization = `Bearer ${env.TASKWELL_TOKEN}`;
      const response = await fetch(`${server.url}api/v1/${path}`, {
        method,
        headers,
        body: JSON.stringify(body),
      });
      const text = await response.text();
      assert(response.ok, `${method} ${path}: ${text}`);
      return text && JSON.parse(text);
    },
    get: (path) => server.api("GET", path),
    /** Gives the new job's id. */
    enqueue: async (kind, args = {}, options = {}) =>
      (await server.api("POST", "jobs", { kind, args, ...options })).id,
    reaches: (id, state) => until(async () => (await server.get(`jobs/${id}`)).state === state),
  };
  await server.start();
  return server;
}

/** The demo without its sample jobs and triggers. */
export const demo = (t, options) => serve(t, "taskwell-demo", { args: ["--bare"], ...options });

/** Arguments of a `staged` job that outlasts any test. */
export const endless = { stages: 100_000, stage_ms: 50 };

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/**
 * A proxy with bad habits, which can be changed while it runs: `lifetimeMs` kills each request at that age,
 * `buffers` passes an answer on only once it is whole, and `loses(request)` drops the answer to a request.
 */
export async function proxy(t, target, habits = {}) {
  const state = { killed: 0, requests: [], down: false, ...habits };
  const server = http.createServer((request, response) => {
    if (state.down) return response.destroy();
    state.requests.push(`${request.method} ${request.url}`);
    const onward = http.request(new URL(request.url, target), {
      method: request.method,
      headers: request.headers,
      agent: false,
    });
    onward.on("error", () => response.destroy());
    onward.on("response", (answer) => {
      answer.on("error", () => response.destroy());
      if (state.loses?.(request)) return response.writeHead(504).end();
      response.writeHead(answer.statusCode, { ...answer.headers, connection: "keep-alive" });
      if (!state.buffers) return answer.pipe(response);
      const chunks = [];
      answer.on("data", (chunk) => chunks.push(chunk)).on("end", () => response.end(Buffer.concat(chunks)));
    });
    request.pipe(onward);
    const timer =
      state.lifetimeMs && setTimeout(() => (++state.killed, response.destroy()), state.lifetimeMs);
    response.on("close", () => (clearTimeout(timer), onward.destroy()));
  });
  state.url = `http://127.0.0.1:${await listen(server)}/`;
  state.cut = () => ((state.down = true), server.closeAllConnections());
  atEnd(t, () => (server.close(), server.closeAllConnections()));
  return state;
}

/** An nginx with nothing but `proxy_pass`, which strips the prefix. Gives the prefix's URL. */
export async function nginx(t, target, prefix) {
  const folder = scratch(t);
  const probe = http.createServer();
  const port = await listen(probe);
  await new Promise((closed) => probe.close(closed));
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (use) => `${use}_temp_path ${use};`,
  );
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
     http {
       access_log off; ${temporary.join(" ")}
       server { listen 127.0.0.1:${port}; location ${prefix} { proxy_pass ${target}; } }
     }`,
  );
  run(t, "nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
  });
  const url = `http://127.0.0.1:${port}${prefix}`;
  await until(() =>
    fetch(`${url}healthz`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  return url;
}
