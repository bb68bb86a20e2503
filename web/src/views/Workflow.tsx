import { useMemo } from "preact/hooks";
import { query } from "../api/api";
import { type JobPage, type State, states, type Workflow as Data } from "../api/types";
import { capital, jobTitle, needsText, number } from "../format";
import { type Resource, useResource } from "../live/resource";
import { jobLink, jobsLink } from "../route";
import { Icon } from "../ui/Icon";
import { Card, Loaded } from "../ui/layout";
import { Bar, Elapsed } from "../ui/values";
import { arrange, type Box, boxSize, type Line, toBoxes } from "./graph";
import { JobTable } from "./JobTable";

/** Past these, a drawing takes seconds to lay out and cannot be read. */
const most = { boxes: 150, lines: 400 };

const byUrgency: State[] = ["failed", "running", "queued", "waiting", "cancelled", "succeeded"];
const stateOf = ({ jobs }: Box) =>
  byUrgency.find((state) => jobs.some((job) => job.state === state)) ?? "waiting";

function StepBox({
  box,
  workflow,
  corner,
}: {
  box: Box;
  workflow: string;
  corner?: { left: number; top: number };
}) {
  const { first, jobs } = box;
  const state = stateOf(box);
  const many = jobs.length > 1;
  const ended = jobs.filter(({ done }) => done).length;
  const title = many ? `${number(jobs.length)} × ${first.kind}` : jobTitle(first);
  return (
    <a
      class={`step ${state}`}
      href={many ? jobsLink({ workflow, kind: first.kind }) : jobLink(first.id)}
      title={first.error ?? title}
      style={{ ...corner, ...boxSize }}
    >
      <Icon name={state} />
      <strong class="clip">{title}</strong>
      <small class="clip">
        {many ? `${number(ended)} ended` : capital(state)}
        {!many && first.started_at && (first.done || state === "running") && (
          <>
            {" · "}
            <Elapsed from={first.started_at} to={first.finished_at} />
          </>
        )}
      </small>
      {state === "running" && (
        <Bar label={title} percent={many ? (100 * ended) / jobs.length : first.progress.percent} />
      )}
    </a>
  );
}

function Drawing({ id, boxes, lines }: { id: string; boxes: Box[]; lines: Line[] }) {
  // The layout is worked out again only when steps are added.
  const shape = JSON.stringify([boxes.map((box) => box.id), lines]);
  const { width, height, corners, paths } = useMemo(
    () => arrange(...(JSON.parse(shape) as [string[], Line[]])),
    [shape],
  );
  const stateById = new Map(boxes.map((box) => [box.id, stateOf(box)]));
  return (
    <div class="scroll canvas">
      <div class="graph" style={{ width, height }}>
        <svg width={width} height={height} aria-hidden="true">
          {lines.map(([from, to, needs], at) => (
            <path key={`${from} ${to}`} d={paths[at]} class={`${stateById.get(from) ?? ""} on-${needs}`}>
              <title>{needsText[needs]}</title>
            </path>
          ))}
        </svg>
        {boxes.map((box, at) => (
          <StepBox key={box.id} box={box} workflow={id} corner={corners[at]} />
        ))}
      </div>
    </div>
  );
}

/** Asked for apart, since the workflow's own answer has only its first steps. */
function StepsIn({ id, state }: { id: string; state: State }) {
  const page = useResource<JobPage>(`jobs${query({ workflow: id, state, limit: "10" })}`).data;
  if (page?.jobs.length) return <JobTable jobs={page.jobs} />;
  return page?.next ? (
    <p class="body">
      <a href={jobsLink({ workflow: id, state })}>Find the {state} steps</a>
    </p>
  ) : null;
}

function Steps({ id, steps, counts }: Data & { id: string }) {
  const { boxes, lines } = useMemo(() => toBoxes(steps), [steps]);
  if (boxes.length === 0) return <p class="body muted">It has no steps yet.</p>;
  const total = states.reduce((sum, state) => sum + counts[state], 0);
  if (steps.length >= total && boxes.length <= most.boxes && lines.length <= most.lines)
    return <Drawing id={id} boxes={boxes} lines={lines} />;
  const urgent = byUrgency.filter((state) => counts[state] > 0).slice(0, 2);
  return (
    <>
      <p class="body muted">
        With {number(total)} steps, this workflow is too large to draw. The most urgent are listed here.
      </p>
      {urgent.map((state) => (
        <StepsIn key={state} id={id} state={state} />
      ))}
    </>
  );
}

export function Workflow({ id, from }: { id: string; from: Resource<Data> }) {
  const counts = from.data?.counts;
  const summary =
    counts && states.filter((state) => counts[state] > 0).map((state) => `${number(counts[state])} ${state}`);
  return (
    <Card
      title="Steps"
      note={summary?.join(" · ")}
      actions={<a href={jobsLink({ workflow: id })}>As a list</a>}
    >
      <Loaded from={from}>{(data) => <Steps id={id} {...data} />}</Loaded>
    </Card>
  );
}
