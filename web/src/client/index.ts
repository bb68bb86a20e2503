// Implements taskwell.d.ts, which has the contracts.
import { idempotencyKey, isPassing, request, RequestError } from "./request";
import type * as Api from "./taskwell";
import { Watcher } from "./watcher";

export { RequestError };

export class JobError extends Error implements Api.JobError {
  override name = "JobError";
  constructor(readonly job: Api.Job) {
    super(job.error ?? `Job ${job.id} ${job.state === "failed" ? "failed" : "was cancelled"}.`);
  }
}

/** Repeats a request while its failure may pass. */
async function persist<T>(send: () => Promise<T>, tries: number, signal?: AbortSignal): Promise<T> {
  for (let tried = 1; ; ++tried) {
    signal?.throwIfAborted();
    try {
      return await send();
    } catch (error) {
      if (tried >= tries || !isPassing(error)) throw error;
      await new Promise((wake) => setTimeout(wake, Math.min(125 * 2 ** tried, 4_000)));
    }
  }
}

/** Resolves once the job has ended. */
function follow(watcher: Watcher, id: string, { onProgress, signal }: Api.WatchOptions): Promise<unknown> {
  // One bad id would have the server refuse the request that all watched jobs share.
  if (!/^[1-9]\d{0,17}$/.test(id)) throw new RequestError(404, `There is no job ${JSON.stringify(id)}.`);
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    let seen = "";
    const settle = (outcome: (value: unknown) => void, value: unknown) => {
      stop();
      signal?.removeEventListener("abort", abort);
      outcome(value);
    };
    const abort = () => settle(reject, signal?.reason);
    const stop = watcher.add({
      id,
      fail: (error) => settle(reject, error),
      see(job) {
        const text = JSON.stringify(job);
        if (text === seen) return;
        seen = text;
        try {
          onProgress?.(job.progress, job);
        } catch (error) {
          reportError(error);
        }
        if (job.done) settle(resolve, job);
      },
    });
    signal?.addEventListener("abort", abort);
  });
}

export const connect: typeof Api.connect = ({ url, headers } = {}) => {
  const mount = url === undefined ? import.meta.url : new URL(url.replace(/\/?$/, "/"), location.href);
  const api = new URL("api/v1/", mount);
  const jobPath = (id: string) => `jobs/${encodeURIComponent(id)}`;

  async function call<T>(method: string, path: string, body?: unknown, more = {}): Promise<T> {
    const answer = await request(new URL(path, api), {
      method,
      body: JSON.stringify(body),
      headers: { "Content-Type": "application/json", ...headers, ...more },
    });
    return JSON.parse(answer.text) as T;
  }

  const watcher = new Watcher(
    async (ids) => (await call<{ jobs: Api.JobSummary[] }>("GET", `jobs?ids=${ids.join()}`)).jobs,
    headers ? null : new URL("stream", api),
  );

  const client: Api.Client = {
    start(kind, args = {}, options = {}) {
      const key = idempotencyKey();
      return persist(() => call("POST", "jobs", { ...options, kind, args }, key), 6);
    },
    async watch(id: string | number, options = {}) {
      await follow(watcher, String(id), options);
      return persist(() => call("GET", jobPath(String(id))), Infinity, options.signal);
    },
    cancel: (id) => persist(() => call("POST", `${jobPath(id)}/cancel`), 6),
    async run(kind, args, { onStart, onProgress, signal, ...options } = {}) {
      signal?.throwIfAborted();
      const started = await client.start(kind, args, options);
      onStart?.(started);
      const job = await client.watch(started.id, { onProgress, signal });
      if (job.state !== "succeeded") throw new JobError(job);
      return job.result as never;
    },
    fileUrl: (id, name) => new URL(`${jobPath(id)}/files/${encodeURIComponent(name)}`, api).href,
  };
  return client;
};

export const { start, watch, cancel, run, fileUrl } = connect();

export const progressBar: typeof Api.progressBar = ({ done, percent }, width = 20) => {
  if (percent === null) return `[${"#".padStart((done % width) + 1, "-").padEnd(width, "-")}] ${done}`;
  const filled = "#".repeat(Math.floor((width * percent) / 100));
  return `[${filled.padEnd(width, "-")}] ${String(Math.floor(percent)).padStart(3)}%`;
};
