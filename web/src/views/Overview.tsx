import { useState } from "preact/hooks";
import {
  type Concern,
  type Counts,
  type JobPage,
  type Kind,
  type Overview as Data,
  type State,
  states,
} from "../api/types";
import { capital, compact, duration, number, rate } from "../format";
import { useCell } from "../live/cell";
import { counts as liveCounts } from "../live/live";
import { useResource } from "../live/resource";
import { jobLink, jobsLink, triggerLink } from "../route";
import { Chart } from "../ui/Chart";
import { Icon } from "../ui/Icon";
import { Card, Empty, Loaded, Page } from "../ui/layout";
import { JobTable } from "./JobTable";

function Tiles({ fallback }: { fallback: Counts }) {
  const counts = useCell(liveCounts) ?? fallback;
  return (
    <nav class="card tiles" aria-label="Jobs by state">
      {states.map((state) => (
        <a key={state} class={state} href={jobsLink({ state })}>
          <span>
            <Icon name={state} />
            {capital(state)}
          </span>
          <b>{counts[state] < 10_000_000 ? number(counts[state]) : compact(counts[state])}</b>
        </a>
      ))}
    </nav>
  );
}

const concerns: Record<Concern["type"], [State, (subject: string) => string]> = {
  unhealthy: ["failed", () => "#/nodes"],
  failing_kind: ["failed", (kind) => jobsLink({ kind, state: "failed" })],
  unhandled_kind: ["waiting", (kind) => jobsLink({ kind })],
  stalled_job: ["waiting", jobLink],
  late_trigger: ["waiting", triggerLink],
  paused_pool: ["waiting", () => "#/pools"],
};

function Attention({ items }: { items: Concern[] }) {
  return (
    <Card title="Needs attention" note={items.length > 0 && number(items.length)}>
      {items.length === 0 && (
        <Empty icon="succeeded" title="All is well">
          Failing kinds, stalled jobs and late triggers appear here.
        </Empty>
      )}
      <ul class="list attention">
        {items.map(({ type, subject, text }) => (
          <li key={`${type} ${subject}`}>
            <a class={concerns[type][0]} href={concerns[type][1](subject)}>
              <Icon name="warning" />
              <span>
                {subject && <strong>{type === "stalled_job" ? `#${subject}` : subject}</strong>}
                {text}
              </span>
            </a>
          </li>
        ))}
      </ul>
    </Card>
  );
}

/** An axis keeps to one unit. */
const perSecond = (value: number) => `${compact(value)}/s`;

function Charts({ counts, history, drain_seconds: drain }: Data) {
  const { time, succeeded, failed, queued, wait_seconds: waits } = history;
  const since = time.findIndex((at) => at > (time.at(-1) ?? 0) - 60);
  const lastMinute = (values: (number | null)[], format: (value: number) => string) => {
    const known = values.slice(since).filter((value) => value !== null);
    const mean = known.reduce((sum, value) => sum + value, 0) / known.length;
    return { time, values, format, headline: known.length > 0 ? format(mean) : "–", note: "last minute" };
  };
  const toDrain = drain === null ? "none is finishing" : `${duration(Math.ceil(drain))} to drain`;
  return (
    <div class="charts">
      <Chart title="Throughput" tone="succeeded" {...lastMinute(succeeded, rate)} tick={perSecond} />
      <Chart title="Failures" tone="failed" {...lastMinute(failed, rate)} tick={perSecond} />
      <Chart title="Waiting time" tone="waiting" leastTop={0.01} {...lastMinute(waits, duration)} />
      <Chart
        title="Backlog"
        tone="queued"
        time={time}
        values={queued}
        format={compact}
        leastTop={4}
        headline={compact(counts.queued)}
        note={counts.queued === 0 ? "nothing to drain" : toDrain}
      />
    </div>
  );
}

const runningShown = 4;

function Running() {
  const running = useResource<JobPage>(`jobs?state=running&limit=${runningShown}`);
  return (
    <Card title="Running now" actions={<a href={jobsLink({ state: "running" })}>See all</a>}>
      <Loaded from={running}>
        {({ jobs }) =>
          jobs.length > 0 ? (
            <JobTable jobs={jobs} brief />
          ) : (
            <Empty icon="running" title="Nothing is running">
              Jobs appear here with their progress as they start.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function KindRow({ name, description, declared, nodes, counts, totals }: Kind) {
  const mean = (sum = 0) => (totals?.attempts ? duration(sum / totals.attempts) : "–");
  return (
    <tr>
      <td class="main">
        <a class="title" href={jobsLink({ kind: name })} title={description ?? undefined}>
          {name}
        </a>
        {declared && nodes === 0 && <span class="badge waiting">No node</span>}
      </td>
      {states.map((state) => (
        <td key={state} class="number">
          {counts?.[state] ? (
            <a class={state === "failed" ? "toned failed" : "quiet"} href={jobsLink({ kind: name, state })}>
              {number(counts[state])}
            </a>
          ) : (
            <span class="zero">0</span>
          )}
        </td>
      ))}
      <td class="number muted">{mean(totals?.wait_seconds)}</td>
      <td class="number muted">{mean(totals?.run_seconds)}</td>
    </tr>
  );
}

const kindsShown = 50;

/** Keeps their order. */
function busiest(kinds: Kind[]): Kind[] {
  const jobs = ({ counts }: Kind) => states.reduce((sum, state) => sum + (counts?.[state] ?? 0), 0);
  const chosen = new Set(kinds.toSorted((a, b) => jobs(b) - jobs(a)).slice(0, kindsShown));
  return kinds.filter((kind) => chosen.has(kind));
}

function Kinds() {
  const [all, showAll] = useState(false);
  const kinds = useResource<{ kinds: Kind[] }>("kinds", { gapMs: 1_000 }).data?.kinds ?? [];
  if (kinds.length === 0) return null;
  const shown = all ? kinds : busiest(kinds);
  return (
    <Card title="Kinds" note={shown.length < kinds.length && `The ${kindsShown} with the most jobs`}>
      <div class="scroll">
        <table class="dense">
          <thead>
            <tr>
              <th>Kind</th>
              {[...states.map(capital), "Mean wait", "Mean run"].map((heading) => (
                <th key={heading} class="number">
                  {heading}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((kind) => (
              <KindRow key={kind.name} {...kind} />
            ))}
          </tbody>
        </table>
      </div>
      {shown.length < kinds.length && (
        <footer>
          <button onClick={() => showAll(true)}>Show all {number(kinds.length)} kinds</button>
        </footer>
      )}
    </Card>
  );
}

export function Overview() {
  const overview = useResource<Data>("overview", { gapMs: 1_000, ages: true });
  return (
    <Page title="Overview">
      <Loaded from={overview}>
        {(data) => (
          <>
            <Tiles fallback={data.counts} />
            <Charts {...data} />
            <div class="columns steady">
              <Running />
              <Attention items={data.attention} />
            </div>
            <Kinds />
          </>
        )}
      </Loaded>
    </Page>
  );
}
