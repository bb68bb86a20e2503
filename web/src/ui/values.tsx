// Small displays of one value.
import { useMemo, useState } from "preact/hooks";
import { pretty } from "../api/json";
import type { Progress, State } from "../api/types";
import { absolute, between, capital, compact, duration, number, rate, relative } from "../format";
import { useCell } from "../live/cell";
import { seconds } from "../live/live";
import { Icon } from "./Icon";

export function StateBadge({ state, stopping }: { state: State; stopping?: boolean }) {
  return (
    <span class={`badge ${state}`}>
      <Icon name={state} />
      {stopping ? "Stopping" : capital(state)}
    </span>
  );
}

export function Time({ at }: { at: string }) {
  useCell(seconds);
  // The full date is worked out on demand: a busy list shows hundreds of new times a second.
  return (
    <time dateTime={at} onPointerEnter={(event) => (event.currentTarget.title = absolute(at))}>
      {relative(at)}
    </time>
  );
}

/** Counts on while `to` is null. */
export function Elapsed({ from, to }: { from: string; to: string | null }) {
  useCell(seconds);
  const elapsed = between(from, to);
  return <>{to === null && elapsed < 10 ? `${Math.max(Math.floor(elapsed), 0)}s` : duration(elapsed)}</>;
}

/** A null `percent` shows activity of unknown length. */
export function Bar({
  percent,
  label,
  tone = "running",
}: {
  percent: number | null;
  label: string;
  tone?: string;
}) {
  return (
    <div class={`bar ${tone}`} role="progressbar" aria-label={label} aria-valuenow={percent ?? undefined}>
      <div style={percent === null ? undefined : { transform: `scaleX(${Math.min(percent, 100) / 100})` }} />
    </div>
  );
}

export function ProgressBar({ progress, state, full }: { progress: Progress; state: State; full?: boolean }) {
  const { done, total, percent, rate: speed, remaining_seconds: remaining, stalled } = progress;
  const moving = state === "running" && !stalled;
  const count = full ? number : compact;
  const parts = [
    total === null ? done > 0 && `${count(done)} done` : `${count(done)} of ${count(total)}`,
    moving && speed ? rate(speed) : null,
    moving && remaining ? `${duration(Math.ceil(remaining))} left` : null,
  ];
  return (
    <div class="progress">
      {(percent !== null || state === "running") && (
        <Bar percent={percent} label="Progress" tone={stalled ? "waiting" : state} />
      )}
      <div class="figures">
        {percent !== null && <b>{Math.floor(percent)}%</b>}
        {stalled && <b class="toned waiting">Stalled</b>}
        {progress.unresponsive && <b class="toned failed">Unresponsive</b>}
        <span>{parts.filter(Boolean).join(" · ")}</span>
      </div>
    </div>
  );
}

const shownChars = 20_000;
const token = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null)/;

/** Coloured JSON. A long value is cut until asked for. */
export function JsonText({ value }: { value: unknown }) {
  const [whole, showWhole] = useState(false);
  const text = pretty(value);
  const coloured = useMemo(
    () =>
      text
        .slice(0, shownChars)
        .split(token)
        .map((part, at) => {
          if (at % 2 === 0) return part;
          return (
            <span class={part.endsWith(":") ? "key" : part.startsWith('"') ? "string" : "literal"}>
              {part}
            </span>
          );
        }),
    [text],
  );
  return (
    <>
      <pre class="code" tabIndex={0}>
        {whole ? text : coloured}
      </pre>
      {!whole && text.length > shownChars && (
        <footer>
          <button onClick={() => showWhole(true)}>Show all {number(text.length)} characters</button>
        </footer>
      )}
    </>
  );
}
