import type { Counts } from "../api/types";

/** What a tab needs of a stream event; null says that the stream is down. Views fetch the rest. */
export type Pulse = { now?: string; stats?: { counts: Counts } | null } | null;

export function toPulse(data: string | null): Pulse {
  if (data === null) return null;
  const { now, stats } = JSON.parse(data) as NonNullable<Pulse>;
  return { now, stats };
}

/** One for each place where Taskwell is mounted, and each query of its stream. */
export const pulseChannel = (search: string) =>
  new BroadcastChannel(new URL(`pulse${search}`, location.href).href);
