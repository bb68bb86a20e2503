// Turns a workflow's steps into boxes and lines.
import { Graph, layout } from "@dagrejs/dagre";
import type { JobSummary, Needs, Step } from "../api/types";

/** One step, or many alike. */
export interface Box {
  id: string;
  first: JobSummary;
  jobs: JobSummary[];
}

/** From, to, and on what condition. */
export type Line = [string, string, Needs];

export const boxSize = { width: 168, height: 54 };
const mostAlike = 8;

/** A wide fan of steps with one kind, the same prerequisites and the same dependants becomes one box. */
export function toBoxes(steps: Step[]): { boxes: Box[]; lines: Line[] } {
  const dependants = new Map<string, string[]>(steps.map(({ job }) => [job.id, []]));
  for (const { job, after } of steps) for (const { id } of after) dependants.get(id)?.push(job.id);

  const alike = new Map<string, JobSummary[]>();
  for (const { job, after } of steps) {
    const key = JSON.stringify([job.kind, after, dependants.get(job.id)]);
    const jobs = alike.get(key) ?? [];
    jobs.push(job);
    alike.set(key, jobs);
  }
  const boxes = [...alike.values()]
    .flatMap((jobs) => (jobs.length > mostAlike ? [jobs] : jobs.map((job) => [job])))
    .flatMap((jobs) => (jobs[0] ? [{ id: jobs[0].id, first: jobs[0], jobs }] : []));

  // The lines of a box's first step stand for those of the others.
  const drawn = new Set(boxes.map(({ id }) => id));
  const lines = steps.flatMap(({ job, after }) =>
    after
      .filter(({ id }) => drawn.has(id) && drawn.has(job.id))
      .map(({ id, needs }): Line => [id, job.id, needs]),
  );
  return { boxes, lines };
}

interface Point {
  x: number;
  y: number;
}

/** Leaves and meets each point level. */
function curve(points: Point[]): string {
  const segment = ({ x, y }: Point, from?: Point) =>
    from ? `C${(from.x + x) / 2} ${from.y} ${(from.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
  return points.map((point, at) => segment(point, points[at - 1])).join("");
}

/** Gives the size of the drawing, each box's corner and each line's SVG path. */
export function arrange(ids: string[], lines: Line[]) {
  const graph = new Graph();
  const size = { rankdir: "LR", nodesep: 14, ranksep: 40, marginx: 16, marginy: 20, width: 0, height: 0 };
  graph.setGraph(size);
  for (const id of ids) graph.setNode(id, { ...boxSize });
  for (const [from, to] of lines) graph.setEdge(from, to, {});
  layout(graph);

  const side = (id: string, direction: number): Point => {
    const { x, y } = graph.node(id) as Point;
    return { x: x + (direction * boxSize.width) / 2, y };
  };
  const paths = lines.map(([from, to]) => {
    // Dagre's points alternate between the gaps and the columns that a line crosses; keep the columns.
    const crossed = (graph.edge(from, to) as { points: Point[] }).points
      .slice(1, -1)
      .filter((_point, at) => at % 2 === 1)
      .flatMap(({ x, y }) => [-1, 1].map((direction) => ({ x: x + (direction * boxSize.width) / 2, y })));
    return curve([side(from, 1), ...crossed, side(to, -1)]);
  });
  const corners = ids.map((id) => ({ left: side(id, -1).x, top: side(id, -1).y - boxSize.height / 2 }));
  return { width: size.width, height: size.height, corners, paths };
}
