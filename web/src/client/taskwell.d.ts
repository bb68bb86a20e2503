// Taskwell's browser module. No request that it makes needs to outlive a proxy's patience.

export type State = "waiting" | "queued" | "running" | "succeeded" | "failed" | "cancelled";
export type Needs = "success" | "failure" | "any_end";

export interface Progress {
  done: number;
  /** Null while unknown. */
  total: number | null;
  /** From 0 to 100; null while the total is unknown. */
  percent: number | null;
  last_item: string | null;
  /** Items a second. */
  rate: number | null;
  remaining_seconds: number | null;
  /** The last sign of life. */
  heartbeat_at: string | null;
  stalled: boolean;
  /** It ignores a request to stop. */
  unresponsive: boolean;
}

/** A job without its payloads. Times are RFC 3339. */
export interface JobSummary {
  id: string;
  role: "job" | "workflow" | "tracked";
  kind: string;
  name: string | null;
  state: State;
  /** It has ended. */
  done: boolean;
  /** 0 before the first. */
  attempt: number;
  reason: string | null;
  /** While it waits for a retry, that of its last attempt. */
  error: string | null;
  progress: Progress;
  /** In plain words. */
  waiting_for: string[];
  /** It runs and has been asked to stop. */
  stopping: boolean;
  pool: string | null;
  priority: number;
  owner: string | null;
  unique_key: string | null;
  triggered_by: string | null;
  trigger: string | null;
  scheduled_at: string | null;
  source: string | null;
  workflow: string | null;
  parent: string | null;
  node: string | null;
  created_at: string;
  due_at: string | null;
  started_at: string | null;
  finished_at: string | null;
}

export interface Job<Result = unknown> extends JobSummary {
  args: unknown;
  /** A job that failed or was stopped may have a partial one. */
  result: Result | null;
  files: { name: string; size: number }[];
}

/** Durations are text such as "90s". An end user may give those up to `on_duplicate`. */
export interface JobOptions {
  name?: string;
  at?: string;
  delay?: string;
  after?: (string | { id: string; needs: Needs })[];
  unique_key?: string;
  on_duplicate?: "keep" | "replace";
  pool?: string;
  priority?: number;
  event?: string;
  flag?: string;
  fire_on?: string;
  timeout?: string;
  deadline?: string;
  max_attempts?: number;
  backoff?: { first?: string; factor?: number; cap?: string; jitter?: number };
  concurrency_key?: string;
  concurrency_limit?: number;
  owner?: string;
}

export interface WatchOptions {
  /** Sees the job as it is now, then each time it has changed. The last state is always seen. */
  onProgress?: (progress: Progress, job: JobSummary) => void;
  /** Stops the watching, not the job. */
  signal?: AbortSignal;
}

export interface RunOptions extends JobOptions, WatchOptions {
  /** Called once the job is stored. Keep its id, and a reloaded page can `watch` it. */
  onStart?: (job: Job) => void;
}

/** The server refused a request, or with status 0, could not be reached. */
export class RequestError extends Error {
  constructor(status: number, message: string);
  readonly status: number;
}

/** The job failed or was cancelled. */
export class JobError extends Error {
  constructor(job: Job);
  readonly job: Job;
}

/** Stores a job. A request whose answer is lost is repeated, and still makes one job. */
export function start(kind: string, args?: unknown, options?: JobOptions): Promise<Job>;

/**
 * Follows a job through any outage and resolves with it once it has ended, in whichever state.
 * Rejects if there is no such job or the caller may not see it.
 */
export function watch<Result = unknown>(id: string, options?: WatchOptions): Promise<Job<Result>>;

/** Asks a job to stop. Rejects with status 409 if it has already succeeded or failed. */
export function cancel(id: string): Promise<Job>;

/** Starts a job and resolves with its result. Rejects with a JobError unless it succeeds. */
export function run<Result = unknown>(kind: string, args?: unknown, options?: RunOptions): Promise<Result>;

/** Where to download one of a job's `files`. */
export function fileUrl(id: string, name: string): string;

/** Gives `[##########----------]  50%`, or while the total is unknown, a moving mark and the count. */
export function progressBar(progress: Pick<Progress, "done" | "percent">, width?: number): string;

export interface ConnectOptions {
  /** Where Taskwell is mounted, such as "/jobs/". By default, the folder that this module came from. */
  url?: string;
  /** Sent with each request. A stream cannot carry them, so such a client polls. */
  headers?: Record<string, string>;
}

export interface Client {
  start: typeof start;
  watch: typeof watch;
  cancel: typeof cancel;
  run: typeof run;
  fileUrl: typeof fileUrl;
}

/** For a page that bundles this module, or whose login is not a cookie. */
export function connect(options?: ConnectOptions): Client;
