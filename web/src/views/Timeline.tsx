import type { ComponentChildren } from "preact";
import type { JobDetail, State } from "../api/types";
import { absolute, between, reasonText } from "../format";
import { useCell } from "../live/cell";
import { seconds } from "../live/live";
import { Icon } from "../ui/Icon";
import { Card } from "../ui/layout";
import { Elapsed } from "../ui/values";

interface SpanProps {
  job: JobDetail;
  label: string;
  state: State;
  from: string;
  to: string | null;
  children?: ComponentChildren;
}

/** A stretch of the job's life, drawn to the scale of the whole. */
function Span({ job, label, state, from, to, children }: SpanProps) {
  const whole = Math.max(between(job.created_at, job.finished_at), 0.001);
  const share = (part: number) => `${Math.min(Math.max(part / whole, 0), 1) * 100}%`;
  return (
    <li class={state}>
      <Icon name={state} />
      <span title={absolute(from)}>{label}</span>
      <div class="track">
        <div style={{ left: share(between(job.created_at, from)), width: share(between(from, to)) }} />
      </div>
      <span class="number muted">
        <Elapsed from={from} to={to} />
      </span>
      {children}
    </li>
  );
}

export function Timeline({ job }: { job: JobDetail }) {
  useCell(seconds);
  const firstStart = job.attempts[0]?.started_at ?? job.started_at;
  const lastEnd = job.attempts.at(-1)?.finished_at;
  const pending = job.state === "waiting" || job.state === "queued";
  return (
    <Card title="Timeline">
      <ol class="timeline">
        <Span
          job={job}
          label="Waiting"
          state="waiting"
          from={job.created_at}
          to={firstStart ?? job.finished_at}
        />
        {job.attempts.map(({ number, node, state, reason, error, started_at, finished_at }, at) => (
          <Span
            key={at}
            job={job}
            label={`Attempt ${number}`}
            state={state}
            from={started_at}
            to={finished_at}
          >
            <small>
              {[absolute(started_at), node && `node ${node}`, reason !== "error" && reasonText(reason)]
                .filter(Boolean)
                .join(" · ")}
              {error && (
                <span class="toned clip" title={error}>
                  {error}
                </span>
              )}
            </small>
          </Span>
        ))}
        {job.attempts.length === 0 && firstStart && (
          <Span job={job} label="Working" state={job.state} from={firstStart} to={job.finished_at} />
        )}
        {pending && lastEnd && <Span job={job} label="Waiting" state="waiting" from={lastEnd} to={null} />}
      </ol>
    </Card>
  );
}
