import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import type { State } from "../api/types";
import { now } from "../live/live";
import { theme } from "../theme";

interface ChartProps {
  title: string;
  /** Unix seconds. */
  time: number[];
  values: (number | null)[];
  tone: State;
  format: (value: number) => string;
  /** For the axis, if not `format`. */
  tick?: (value: number) => string;
  /** Shown while the pointer is elsewhere. */
  headline: string;
  note: string;
  /** The top of the scale when all values are small. */
  leastTop?: number;
}

const height = 132;
const leastSpanSeconds = 120;
const clock = (seconds: number) => new Date(seconds * 1000).toLocaleTimeString("en-GB");

function timeSpan(times: ArrayLike<number>): [number, number] {
  const end = times[times.length - 1] ?? now() / 1000;
  return [Math.min(times[0] ?? end, end - leastSpanSeconds), end];
}

function makePlot(
  element: HTMLElement,
  format: ChartProps["format"],
  leastTop: number,
  point: (at: number | null) => void,
) {
  // A canvas cannot read the style sheet, so the element carries its colours.
  const line = () => getComputedStyle(element).color;
  const axis: uPlot.Axis = {
    stroke: () => getComputedStyle(element).outlineColor,
    font: `11px ${getComputedStyle(element).fontFamily}`,
    ticks: { show: false },
    grid: { stroke: () => getComputedStyle(element).borderColor, width: 1 },
  };
  const options: uPlot.Options = {
    width: element.clientWidth,
    height,
    padding: [8, 20, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, sync: { key: "overview" }, points: { size: 6, fill: line } },
    scales: {
      x: { range: (plot) => timeSpan(plot.data[0]) },
      y: { range: (_plot, _min, max) => [0, Math.max(max * 1.1, leastTop)] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: 56,
        grid: { show: false },
        incrs: [60, 120, 300, 600],
        values: (_plot, ticks) => ticks.map((tick) => clock(tick).slice(0, 5)),
      },
      {
        ...axis,
        size: 58,
        space: 26,
        values: (_plot, ticks) => ticks.map((tick) => (tick ? format(tick) : "0")),
      },
    ],
    series: [
      {},
      {
        stroke: line,
        fill: () => line().replace(")", ", 0.12)"),
        width: 1.5,
        spanGaps: true,
        points: { show: false },
      },
    ],
    hooks: { setCursor: [(plot) => point(plot.cursor.idx ?? null)] },
  };
  return new uPlot(options, [[], []], element);
}

export function Chart({
  title,
  time,
  values,
  tone,
  format,
  tick = format,
  headline,
  note,
  leastTop = 1,
}: ChartProps) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const [pointed, point] = useState<number | null>(null);

  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const made = (plot.current = makePlot(element, tick, leastTop, point));
    const sizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height }));
    sizes.observe(element);
    const unsubscribe = theme.subscribe(() => made.redraw());
    return () => {
      unsubscribe();
      sizes.disconnect();
      made.destroy();
    };
  }, [tick, leastTop]);
  useLayoutEffect(() => plot.current?.setData([time, values]), [time, values]);

  const [at, value] = pointed === null ? [] : [time[pointed], values[pointed]];
  return (
    <section class="card chart" aria-label={title}>
      <h2>{title}</h2>
      <p>
        <b>{at === undefined ? headline : value == null ? "–" : format(value)}</b>
        <span class="muted">{at === undefined ? note : `at ${clock(at)}`}</span>
      </p>
      <div ref={box} class={`plot ${tone}`} role="img" aria-label={`${title} over the last minutes`} />
    </section>
  );
}
