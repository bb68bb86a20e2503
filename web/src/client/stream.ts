/** Gets each event's JSON text, and null whenever the stream is not delivering. */
export type StreamListener = (data: string | null) => void;

/** The server sends a snapshot at once, so a longer wait means that a proxy holds events back. */
const firstEventMs = 5_000;
/** The server pings after 5 s of silence. */
const silenceMs = 12_000;

/** Keeps an event stream open until the returned function is called. */
export function keepStream(url: URL, listener: StreamListener): () => void {
  let source: EventSource;
  let timer: number;
  let failures = 0;

  function after(ms: number, action: () => void) {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  }
  function reopen(ms: number) {
    source.close();
    after(ms, open);
    listener(null);
  }
  function open() {
    source = new EventSource(url);
    source.onerror = () => reopen(Math.min(250 * 2 ** failures++, 3_000));
    after(firstEventMs, () => reopen(silenceMs));
    for (const type of ["snapshot", "update", "ping"]) {
      source.addEventListener(type, (event: MessageEvent<string>) => {
        failures = 0;
        after(silenceMs, () => reopen(0));
        listener(event.data);
      });
    }
  }

  open();
  return () => {
    clearTimeout(timer);
    source.close();
  };
}

/**
 * Like `keepStream`, but only while this tab is visible and no other holds a stream. A browser has six
 * connections to a host for all its tabs, and streams that took them all would block even the polls.
 */
export function keepStreamInTurn(url: URL, listener: StreamListener): () => void {
  let turn = new AbortController();

  function update(): void {
    turn.abort();
    if (document.hidden) return listener(null);
    const { signal } = (turn = new AbortController());
    const hold = () =>
      new Promise<void>((release): void => {
        if (signal.aborted) return release();
        signal.addEventListener("abort", keepStream(url, listener));
        signal.addEventListener("abort", () => release());
      });
    // Only secure contexts have locks.
    if (isSecureContext) navigator.locks.request("taskwell-stream", { signal }, hold).catch(() => null);
    else void hold();
  }

  document.addEventListener("visibilitychange", update);
  update();
  return () => {
    document.removeEventListener("visibilitychange", update);
    turn.abort();
  };
}
