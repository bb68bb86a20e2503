import { useLayoutEffect, useState } from "preact/hooks";
import { fetchText } from "../api/api";
import { parseAnswer } from "../api/json";
import { isPassing } from "../client/request";
import { changes, pings } from "./live";

export interface Pace {
  /** The least time between two loads. */
  gapMs?: number;
  /** The answer changes with time alone, so it is also loaded when the server pings. */
  ages?: boolean;
}

/**
 * Calls `load` now and after each change, one call at a time, until the returned function is called.
 * A slow server gets as much rest as it took, and a hidden tab asks for nothing. A `load` that gives
 * false is tried again.
 */
export function keepLoading(load: () => Promise<boolean>, { gapMs = 0, ages }: Pace = {}): () => void {
  let stale = false;
  let busy = false;
  let stopped = false;

  async function run() {
    busy = true;
    do {
      stale = false;
      const began = performance.now();
      const loaded = await load();
      stale ||= !loaded;
      const restMs = loaded ? Math.min(performance.now() - began, 2_000) : 1_000;
      await new Promise((wake) => setTimeout(wake, Math.max(gapMs, restMs)));
    } while (stale && !stopped && !document.hidden);
    busy = false;
  }
  function reload() {
    stale = true;
    if (!busy && !document.hidden) void run();
  }

  const subscriptions = (ages ? [changes, pings] : [changes]).map((source) => source.subscribe(reload));
  void run();
  return () => {
    stopped = true;
    for (const end of subscriptions) end();
  };
}

export interface Resource<T> {
  data?: T;
  /** The route that gave the data. */
  route?: string;
  error?: Error;
}

/**
 * The live answer to a GET; a null route asks for nothing. The last answer stays through an outage, and
 * until that of a new route has come.
 */
export function useResource<T>(route: string | null, { gapMs, ages }: Pace = {}): Resource<T> {
  const [resource, setResource] = useState<Resource<T>>({});
  useLayoutEffect(() => {
    if (route === null) {
      setResource({});
      return;
    }
    let current = true;
    let shown: string | undefined;
    const stop = keepLoading(
      async () => {
        try {
          const { text } = await fetchText(route);
          if (current && text !== shown) setResource({ data: parseAnswer(text) as T, route });
          shown = text;
          return true;
        } catch (error) {
          const keep = isPassing(error) && shown !== undefined;
          if (current) setResource((old) => ({ ...(keep && old), error: error as Error }));
          shown = keep ? "" : undefined;
          return !isPassing(error);
        }
      },
      { gapMs, ages },
    );
    return () => {
      current = false;
      stop();
    };
  }, [route, gapMs, ages]);
  return resource;
}
