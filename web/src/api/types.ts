// What the dashboard reads of src/http/openapi.json, beyond the browser module's types.
import type { Job, JobOptions, JobSummary, Needs, Progress, State } from "../client/taskwell";

export type { JobOptions, JobSummary, Needs, Progress, State };

export const states: State[] = ["waiting", "queued", "running", "succeeded", "failed", "cancelled"];

export type Counts = Record<State, number>;

export interface Totals {
  attempts: number;
  wait_seconds: number;
  run_seconds: number;
}

export interface Session {
  name: string | null;
  role: "operator" | "viewer" | "user";
  version: string;
  zone: string | null;
  now: string;
}

export interface Attempt {
  number: number;
  node: string | null;
  state: State;
  reason: string | null;
  error: string | null;
  started_at: string;
  finished_at: string | null;
}

export interface Edge {
  id: string;
  needs: Needs;
  kind: string | null;
  name: string | null;
  state: State | null;
}

export interface JobDetail extends Job {
  progress_value: unknown;
  event: string | null;
  event_payload: unknown;
  options: JobOptions;
  attempts: Attempt[];
  prerequisites: Edge[];
  dependants: Edge[];
}

export interface JobPage {
  jobs: JobSummary[];
  next: string | null;
}

export interface Step {
  job: JobSummary;
  after: { id: string; needs: Needs }[];
}

export interface Workflow {
  /** Running from the first step's start, while the job itself waits for its steps. */
  job: JobSummary;
  counts: Counts;
  /** The first 1,000. */
  steps: Step[];
}

export interface Firing {
  outcome: "ran" | "missed" | "overlapped" | "paused";
  scheduled_at: string;
  count: number;
  job: string | null;
  state: State | null;
}

export interface Trigger {
  name: string;
  kind: string;
  args: unknown;
  schedule: string | null;
  zone: string | null;
  on_event: string[];
  on_success: string[];
  on_failure: string[];
  on_end: string[];
  after_previous: string | null;
  missed: string;
  overlap: string | null;
  description: string;
  paused: boolean;
  held_by: string | null;
  while_declared: boolean;
  unfinished: number;
  next_runs: string[];
  recent: Firing[];
}

export interface SchedulePreview {
  description: string;
  zone: string | null;
  next: string[];
}

/** An end user sees only the first three members. */
export interface Kind {
  name: string;
  description: string | null;
  example: unknown;
  declared?: boolean;
  nodes?: number;
  counts?: Counts;
  totals?: Totals;
}

export interface Pool {
  name: string;
  limit: number;
  paused: boolean;
  cluster: { concurrency?: number; rate?: number; period?: string };
  running: number;
  queued: number;
}

export interface ClusterNode {
  id: string;
  host: string;
  pid: number;
  version: string;
  kinds: string[];
  started_at: string;
  heartbeat_at: string;
  running: number;
  claimed: number;
  self: boolean;
}

export interface Task {
  id: string;
  name: string;
  pool: string;
  state: State;
  progress: Progress;
}

export interface Concern {
  type: "failing_kind" | "unhandled_kind" | "stalled_job" | "late_trigger" | "paused_pool" | "unhealthy";
  subject: string;
  text: string;
}

export interface Overview {
  counts: Counts;
  drain_seconds: number | null;
  history: Record<"time" | "succeeded" | "failed" | "queued", number[]> & { wait_seconds: (number | null)[] };
  attention: Concern[];
}
