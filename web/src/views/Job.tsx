import { apiUrl, hasStatus, path, query, send, useRole } from "../api/api";
import { isObject } from "../api/json";
import type { Edge, JobDetail, Workflow as Steps } from "../api/types";
import { absolute, bytes, capital, jobTitle, needsText, reasonText, waitText } from "../format";
import { useResource } from "../live/resource";
import { go, jobLink, jobsLink, triggerLink } from "../route";
import { Action } from "../ui/actions";
import { Icon } from "../ui/Icon";
import { Card, Empty, Facts, Loaded, Page } from "../ui/layout";
import { Elapsed, JsonText, ProgressBar, StateBadge, Time } from "../ui/values";
import { Log } from "./Log";
import { Timeline } from "./Timeline";
import { Workflow } from "./Workflow";

function Actions({ job }: { job: JobDetail }) {
  const role = useRole();
  if (role === "viewer") return null;
  const operator = role === "operator";
  const route = path`jobs/${job.id}`;
  const post = (verb: string) => () => send("POST", `${route}/${verb}`);
  const retriable = job.done && job.state !== "succeeded" && job.role !== "tracked";
  return (
    <>
      {operator && job.state === "waiting" && job.due_at && (
        <Action icon="play" label="Run now" run={post("run")} />
      )}
      {operator && retriable && <Action icon="retry" label="Retry" run={post("retry")} />}
      {!job.done && <Action icon="cancelled" label="Cancel" run={post("cancel")} />}
      <a class="button" href={`#/new${query({ after: job.id })}`} title="Start a job that waits for this one">
        <Icon name="plus" />
        Follow with
      </a>
      {job.role !== "tracked" && (
        <a class="button" href={`#/new${query({ from: job.id })}`} title="Start a job with these arguments">
          <Icon name="copy" />
          Duplicate
        </a>
      )}
      {operator && job.state !== "running" && (
        <Action
          icon="delete"
          label="Delete"
          confirm={{ question: `Delete job ${job.id}?`, detail: "Its result, log and files go for good." }}
          run={async () => {
            await send("DELETE", route);
            go("#/jobs");
            return `Deleted job ${job.id}.`;
          }}
        />
      )}
    </>
  );
}

function Standing({ job }: { job: JobDetail }) {
  const { progress, state } = job;
  const started = state === "running" || progress.done > 0;
  const tone = state === "cancelled" ? state : "failed";
  return (
    <>
      {job.waiting_for.length > 0 && (
        <section class="notice waiting" aria-label="Waiting for">
          <Icon name="waiting" />
          <div>
            <strong>Waiting for</strong>
            {job.waiting_for.map((text) => (
              <p key={text}>{capital(waitText(text))}</p>
            ))}
          </div>
          {job.due_at && <Time at={job.due_at} />}
        </section>
      )}
      {(job.error ?? (job.done && job.reason)) && (
        <section class={`notice ${tone}`} aria-label="Error">
          <Icon name={tone} />
          <div>
            <strong>{job.done ? reasonText(job.reason) : "The last attempt failed"}</strong>
            {job.error && <pre>{job.error}</pre>}
          </div>
        </section>
      )}
      {started && (
        <section class="card body headline" aria-label="Progress">
          <ProgressBar progress={progress} state={state} full />
          <Facts
            of={{
              "Last item": progress.last_item,
              Heartbeat: state === "running" && progress.heartbeat_at && <Time at={progress.heartbeat_at} />,
            }}
          />
        </section>
      )}
    </>
  );
}

function Details({ job }: { job: JobDetail }) {
  const role = useRole();
  const link = (href: (value: string) => string, value: string | null, prefix = "") =>
    value && <a href={href(value)}>{prefix + value}</a>;
  const date = (time?: string | null) => time && absolute(time);
  return (
    <Card title="Details">
      <Facts
        of={{
          Kind: link((kind) => jobsLink({ kind }), job.kind),
          Pool: link((pool) => jobsLink({ pool }), job.pool),
          "Started by": job.triggered_by ?? "the application",
          Owner: link((owner) => jobsLink({ owner }), job.owner),
          Trigger: role === "user" ? job.trigger : link(triggerLink, job.trigger),
          Event: job.event,
          "Set off by": link(jobLink, job.source, "#"),
          Workflow: job.workflow !== job.id && link(jobLink, job.workflow, "#"),
          Parent: link(jobLink, job.parent, "#"),
          Priority: job.priority !== 0 && job.priority,
          "Unique key": job.unique_key,
          Timeout: job.options.timeout,
          "Most attempts": job.options.max_attempts,
          Deadline: date(job.options.deadline),
          Created: date(job.created_at),
          Planned: date(job.due_at ?? job.scheduled_at),
          Started: date(job.started_at),
          Finished: date(job.finished_at),
          Duration: job.started_at && (job.done || job.state === "running") && (
            <Elapsed from={job.started_at} to={job.finished_at} />
          ),
        }}
      />
    </Card>
  );
}

function Edges({ title, edges }: { title: string; edges: Edge[] }) {
  if (edges.length === 0) return null;
  return (
    <Card title={title}>
      <ul class="list">
        {edges.map(({ id, kind, name, state, needs }) => (
          <li key={id}>
            <a href={jobLink(id)}>
              <span class="clip">
                {name ?? kind ?? "A deleted job"}{" "}
                <span class="muted">
                  #{id} {needs !== "success" && needsText[needs]}
                </span>
              </span>
              {state && <StateBadge state={state} />}
            </a>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Files({ job }: { job: JobDetail }) {
  if (job.files.length === 0) return null;
  return (
    <Card title="Files">
      <ul class="list">
        {job.files.map(({ name, size }) => (
          <li key={name}>
            <a href={apiUrl(path`jobs/${job.id}/files/${name}`).href} download={name}>
              <Icon name="download" />
              <span class="clip">{name}</span>
              <span class="muted">{bytes(size)}</span>
            </a>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Payload({ title, value }: { title: string; value: unknown }) {
  if (value === null || (isObject(value) && Object.keys(value).length === 0)) return null;
  return (
    <Card title={title}>
      <JsonText value={value} />
    </Card>
  );
}

/** A workflow's own job waits for its steps, but to a reader it runs from the first one's start. */
function withSteps(job: JobDetail, workflow?: Steps): JobDetail {
  if (job.done || workflow?.job.state !== "running") return job;
  const starts = workflow.steps.flatMap((step) => step.job.started_at ?? []);
  const [first = null] = starts.toSorted((a, b) => Date.parse(a) - Date.parse(b));
  return { ...job, state: "running", waiting_for: [], started_at: first };
}

export function Job({ id }: { id: string }) {
  const resource = useResource<JobDetail>(path`jobs/${id}`);
  const stored = resource.data;
  const steps = useResource<Steps>(stored?.role === "workflow" ? path`workflows/${id}` : null);
  if (!stored) {
    return (
      <Page title={`Job ${id}`} parent="Jobs">
        {hasStatus(resource.error, 404, 410) ? (
          <div class="card">
            <Empty icon="search" title="This job is not here">
              {resource.error?.message}
            </Empty>
          </div>
        ) : (
          <Loaded from={resource}>{() => null}</Loaded>
        )}
      </Page>
    );
  }
  const job = withSteps(stored, steps.data);
  const note = (
    <>
      <span class="id">#{job.id}</span>
      <StateBadge state={job.state} stopping={job.stopping} />
    </>
  );
  return (
    <Page title={jobTitle(job)} parent="Jobs" note={note} actions={<Actions job={job} />}>
      <Standing job={job} />
      {job.role === "workflow" && <Workflow id={job.id} from={steps} />}
      <div class="columns">
        <div class="stack">
          <Payload title={job.state === "succeeded" ? "Result" : "Partial result"} value={job.result} />
          <Payload title="Latest report" value={job.progress_value} />
          <Payload title="Arguments" value={job.args} />
          <Payload title="Event payload" value={job.event_payload} />
          <Timeline job={job} />
          {job.role !== "workflow" && <Log id={job.id} done={job.done} />}
        </div>
        <div class="stack">
          <Details job={job} />
          <Files job={job} />
          {job.role !== "workflow" && <Edges title="Prerequisites" edges={job.prerequisites} />}
          <Edges title="Dependants" edges={job.dependants} />
        </div>
      </div>
    </Page>
  );
}
