// Strokes on a 16 by 16 grid.
const ring = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2";
const paths = {
  overview: "M1.5 8.5h3l2-5.5 3 10 2-4.5h3",
  jobs: "M2.5 4h.01M2.5 8h.01M2.5 12h.01M6 4h8M6 8h8M6 12h8",
  triggers: "M9 1.5 3 9h4.5L7 14.5 13 7H8.5z",
  events: "M3.5 14V2.5h9l-2 3 2 3h-9",
  pools: "M8 2 2 5l6 3 6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
  nodes: "M2.5 2.5h11V7h-11zM2.5 9h11v4.5h-11zM5 4.75h.01M5 11.25h.01",
  workflow: "M1.5 6h4v4h-4zM10.5 2h4v4h-4zM10.5 10h4v4h-4zM5.5 8H8M10.5 4H8v8h2.5",
  plus: "M8 3v10M3 8h10",
  close: "m4 4 8 8M12 4l-8 8",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5 14 14",
  play: "M4.5 3v10l8-5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  retry: "M13 8a5 5 0 1 1-1.5-3.5L13 6M13 2.5V6H9.5",
  delete: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9",
  copy: "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
  download: "M8 2.5v8M4.5 7.5 8 11l3.5-3.5M3 13.5h10",
  warning: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5h.01",
  light:
    "M8 5.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  dark: "M13.5 9.5a5.75 5.75 0 1 1-7-7 5 5 0 0 0 7 7",
  keys: "M1.5 4h13v8.5h-13zM4.5 7h.01M8 7h.01M11.5 7h.01M5.5 10h5",
  waiting: `${ring}M8 5v3l2 1.5`,
  queued: `${ring}M5.5 8h.01M8 8h.01M10.5 8h.01`,
  running: `${ring}M7 6v4l3-2z`,
  succeeded: `${ring}M5.5 8.2l1.7 1.7 3.3-3.6`,
  failed: `${ring}M6 6l4 4M10 6l-4 4`,
  cancelled: `${ring}M3.8 12.2l8.4-8.4`,
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
