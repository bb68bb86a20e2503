import type { JobSummary } from "../api/types";
import { jobTitle, reasonText, waitText } from "../format";
import { jobLink } from "../route";
import { Icon } from "../ui/Icon";
import { Elapsed, ProgressBar, StateBadge, Time } from "../ui/values";

export interface Selection {
  ids: ReadonlySet<string>;
  toggle: (ids: string[], selected: boolean) => void;
}

/** The one thing most worth knowing about a job in its state. */
function Status({ job }: { job: JobSummary }) {
  if (job.state === "running" || (job.role === "workflow" && !job.done && job.progress.percent))
    return <ProgressBar progress={job.progress} state="running" />;
  const waits = job.waiting_for.map(waitText).join("; ");
  const text = job.done ? (job.error ?? reasonText(job.reason)) : waits && `For ${waits}`;
  if (!text) return null;
  return <div class={job.state === "failed" ? "clip toned failed" : "clip muted"}>{text.slice(0, 300)}</div>;
}

function Row({ job, brief, selection }: { job: JobSummary; brief?: boolean; selection?: Selection }) {
  const selected = selection?.ids.has(job.id);
  const about = [
    `#${job.id}`,
    job.name !== null && job.name !== job.kind && job.kind,
    job.attempt > 1 && `attempt ${job.attempt}`,
  ];
  return (
    <tr class={selected ? "selected" : undefined}>
      {selection && (
        <td class="pick">
          <input
            type="checkbox"
            aria-label={`Select job ${job.id}`}
            checked={selected}
            onChange={() => selection.toggle([job.id], !selected)}
          />
        </td>
      )}
      <td class="main">
        <a class="title clip" href={jobLink(job.id)}>
          {jobTitle(job)}
          {job.role === "workflow" && <Icon name="workflow" />}
        </a>
        <small class="clip">{about.filter(Boolean).join(" · ")}</small>
      </td>
      {!brief && (
        <td class="state">
          <StateBadge state={job.state} stopping={job.stopping} />
        </td>
      )}
      <td class="status">
        <Status job={job} />
      </td>
      {!brief && <td class="pool muted clip">{job.pool}</td>}
      <td class="number time muted">
        {job.started_at && (job.done || job.state === "running") && (
          <Elapsed from={job.started_at} to={job.finished_at} />
        )}
      </td>
      {!brief && (
        <td class="number time muted">
          <Time at={job.created_at} />
        </td>
      )}
    </tr>
  );
}

/** A brief one is for running jobs. */
export function JobTable({
  jobs,
  brief,
  selection,
}: {
  jobs: JobSummary[];
  brief?: boolean;
  selection?: Selection;
}) {
  const chosen = jobs.filter(({ id }) => selection?.ids.has(id)).length;
  return (
    <table class={brief ? "rows brief" : "rows"}>
      {!brief && (
        <thead>
          <tr>
            {selection && (
              <th class="pick">
                <input
                  type="checkbox"
                  aria-label="Select all on this page"
                  checked={chosen === jobs.length}
                  indeterminate={chosen > 0 && chosen < jobs.length}
                  onChange={() =>
                    selection.toggle(
                      jobs.map(({ id }) => id),
                      chosen < jobs.length,
                    )
                  }
                />
              </th>
            )}
            <th class="main">Job</th>
            <th class="state">State</th>
            <th>Progress</th>
            <th class="pool">Pool</th>
            <th class="number time">Duration</th>
            <th class="number time">Created</th>
          </tr>
        </thead>
      )}
      <tbody>
        {jobs.map((job) => (
          <Row key={job.id} job={job} brief={brief} selection={selection} />
        ))}
      </tbody>
    </table>
  );
}
