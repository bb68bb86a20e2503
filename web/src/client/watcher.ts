import { isPassing, RequestError } from "./request";
import { keepStreamInTurn } from "./stream";
import type { JobSummary } from "./taskwell";

export interface Follower {
  id: string;
  see: (job: JobSummary) => void;
  fail: (error: unknown) => void;
}

const pollMs = 500;
/** The most ids that the server follows on a stream. */
const idsPerRequest = 200;

/** Follows any number of jobs with one stream, and with short polls while that does not deliver. */
export class Watcher {
  private readonly followers = new Set<Follower>();
  private closeStream?: () => void;
  private streaming = false;
  private polling = false;
  private reopening?: number;

  constructor(
    private readonly list: (ids: string[]) => Promise<JobSummary[]>,
    private readonly streamUrl: URL | null,
  ) {}

  /** Returns a function that ends the following. */
  add(follower: Follower): () => void {
    this.followers.add(follower);
    this.dropStream();
    // Jobs that are added together share one new stream.
    this.reopening = setTimeout(() => this.openStream());
    void this.poll();
    return () => {
      this.followers.delete(follower);
      if (this.followers.size === 0) this.dropStream();
    };
  }

  private ids(): string[] {
    return [...new Set([...this.followers].map(({ id }) => id))];
  }

  private dropStream() {
    clearTimeout(this.reopening);
    this.closeStream?.();
    this.closeStream = undefined;
    this.streaming = false;
  }

  private openStream() {
    const ids = this.ids();
    if (!this.streamUrl || ids.length > idsPerRequest) return;
    const url = new URL(`?feed=false&watch=${ids.join()}`, this.streamUrl);
    this.closeStream = keepStreamInTurn(url, (data) => {
      this.streaming = data !== null;
      if (data === null) return void this.poll();
      const { jobs = [], gone = [] } = JSON.parse(data) as { jobs?: JobSummary[]; gone?: string[] };
      this.deliver(jobs, gone);
    });
  }

  private deliver(jobs: JobSummary[], gone: string[]) {
    const byId = new Map(jobs.map((job) => [job.id, job]));
    for (const { id, see, fail } of [...this.followers]) {
      const job = byId.get(id);
      if (job) see(job);
      else if (gone.includes(id)) fail(new RequestError(404, `There is no job ${id}.`));
    }
  }

  private async poll() {
    if (this.polling) return;
    this.polling = true;
    while (this.followers.size > 0 && !this.streaming) {
      const ids = this.ids();
      for (let at = 0; at < ids.length; at += idsPerRequest)
        await this.pollOnce(ids.slice(at, at + idsPerRequest));
      await new Promise((wake) => setTimeout(wake, pollMs));
    }
    this.polling = false;
  }

  private async pollOnce(ids: string[]) {
    try {
      const jobs = await this.list(ids);
      const found = new Set(jobs.map(({ id }) => id));
      // What the stream has sent meanwhile is newer.
      if (!this.streaming)
        this.deliver(
          jobs,
          ids.filter((id) => !found.has(id)),
        );
    } catch (error) {
      if (isPassing(error) || (error instanceof RequestError && error.status === 429)) return;
      for (const { id, fail } of [...this.followers]) if (ids.includes(id)) fail(error);
    }
  }
}
