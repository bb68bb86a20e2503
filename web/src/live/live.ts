// The page's link to the server: pushed pulses, and polls only while the stream does not deliver.
import { apiUrl, get, session } from "../api/api";
import type { Counts, Session } from "../api/types";
import { keepStreamInTurn } from "../client/stream";
import { cell } from "./cell";
import { type Pulse, pulseChannel, toPulse } from "./pulse";

export const connection = cell<"connecting" | "live" | "polling" | "reconnecting">("connecting");
/** Null for an end user. */
export const counts = cell<Counts | null>(null);
/** Grows whenever something may have changed. */
export const changes = cell(0);
/** Grows when the server says that nothing has. */
export const pings = cell(0);
/** Grows each second. */
export const seconds = cell(0);

export const refresh = () => changes.set(changes.get() + 1);

let skewMs = 0;
/** By the server's clock. */
export const now = () => Date.now() + skewMs;

function setClock(serverTime: string) {
  const skew = Date.parse(serverTime) - Date.now();
  // Smaller differences are the network's delay, and would make ages jitter.
  if (Math.abs(skew - skewMs) > 1_000) skewMs = skew;
}

function receive(pulse: Pulse) {
  if (pulse === null) {
    if (connection.get() === "live") connection.set("reconnecting");
    return;
  }
  connection.set("live");
  if (pulse.now) setClock(pulse.now);
  if (pulse.stats) counts.set(pulse.stats.counts);
  // A running job can stall, or its rate fall, with no change to the store.
  if (pulse.now || counts.get()?.running) refresh();
  else pings.set(pings.get() + 1);
}

let subscribed = false;

function subscribe({ role }: Session) {
  if (subscribed) return;
  subscribed = true;
  // An end user hears of changes only through the feed of their own jobs.
  const search = `?feed=${String(role === "user")}`;
  if (typeof SharedWorker === "undefined") {
    keepStreamInTurn(apiUrl(`stream${search}`), (data) => receive(toPulse(data)));
  } else {
    pulseChannel(search).onmessage = (event: MessageEvent<Pulse>) => receive(event.data);
    new SharedWorker(`stream-worker.js${search}`);
  }
}

async function signIn() {
  const caller = await get<Session>("session");
  setClock(caller.now);
  session.set(caller);
  subscribe(caller);
}

async function poll() {
  let outcome: "polling" | "reconnecting" = "polling";
  try {
    const role = session.get()?.role;
    if (role && role !== "user") counts.set((await get<{ counts: Counts }>("stats")).counts);
    else await signIn();
    if (!role) return;
    refresh();
  } catch {
    outcome = "reconnecting";
  }
  if (connection.get() !== "live") connection.set(outcome);
}

export async function goLive() {
  setInterval(() => seconds.set(seconds.get() + 1), 1_000);
  document.addEventListener("visibilitychange", refresh);
  await poll();
  for (;;) {
    await new Promise((wake) => setTimeout(wake, 1_000));
    if (connection.get() !== "live" && session.get() !== null && !document.hidden) await poll();
  }
}
