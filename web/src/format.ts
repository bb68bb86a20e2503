import type { JobSummary, Needs } from "./api/types";
import { now } from "./live/live";

// The page's words are English, so its numbers are too.
const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const number = (value: number) => whole.format(value);
export const compact = (value: number) => short.format(Math.round(value * 100) / 100);
export const plural = (count: number, noun: string) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** Slow rates are given by the minute or the hour. */
export function rate(perSecond: number): string {
  if (perSecond === 0 || perSecond >= 1) return `${compact(perSecond)}/s`;
  return perSecond >= 1 / 60 ? `${Math.round(perSecond * 60)}/min` : `${compact(perSecond * 3600)}/h`;
}

export function bytes(size: number): string {
  const power = Math.min(Math.floor(Math.log10(size || 1) / 3), 4);
  return `${compact(size / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power] ?? ""}`;
}

/** At most two units: "340ms", "2.5s", "3m 20s", "2d 4h". */
export function duration(seconds: number): string {
  if (seconds < 0.01) return `${+(Math.max(seconds, 0) * 1000).toFixed(1)}ms`;
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)}ms`;
  if (seconds < 10) return `${+seconds.toFixed(1)}s`;
  const total = Math.round(seconds);
  const pair = (size: number, unit: string, smallSize: number, smallUnit: string) => {
    const rest = Math.floor((total % size) / smallSize);
    return `${Math.floor(total / size)}${unit}${rest ? ` ${rest}${smallUnit}` : ""}`;
  };
  if (total < 60) return `${total}s`;
  if (total < 3600) return pair(60, "m", 1, "s");
  return total < 86400 ? pair(3600, "h", 60, "m") : pair(86400, "d", 3600, "h");
}

/** Seconds from one time to another, or to now. */
export function between(from: string, to: string | null): number {
  return ((to === null ? now() : Date.parse(to)) - Date.parse(from)) / 1000;
}

export function relative(time: string): string {
  const age = Math.trunc(between(time, null));
  if (age === 0) return "now";
  return age > 0 ? `${duration(age).replace(/ .*/, "")} ago` : `in ${duration(-age)}`;
}

function dateFormat(timeZone?: string) {
  return new Intl.DateTimeFormat("en-GB", {
    weekday: "short",
    day: "numeric",
    month: "short",
    year: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
    timeZoneName: "short",
    timeZone,
  });
}
const localDate = dateFormat();

/** In the browser's zone, unless given another that the browser knows. Names the zone either way. */
export function absolute(time: string, zone?: string | null): string {
  try {
    return (zone ? dateFormat(zone) : localDate).format(new Date(time));
  } catch {
    return zone ? absolute(time) : time;
  }
}

/** One of a job's `waiting_for`, with its times in the browser's zone. */
export const waitText = (text: string) =>
  text.replace(/(?<=^its [a-z ]+, )\d{4}-[\d-]+T[\d:.]+Z/, (time) => absolute(time));

export const jobTitle = (job: Pick<JobSummary, "name" | "kind">) => job.name ?? job.kind;

export const needsText: Record<Needs, string> = {
  success: "on success",
  failure: "on failure",
  any_end: "on any end",
};

const reasons: Partial<Record<string, string>> = {
  error: "The handler threw an error",
  timeout: "The attempt ran out of time",
  deadline: "The deadline passed",
  stop_requested: "Cancelled on request",
  prerequisite: "A prerequisite failed, was cancelled or is gone",
  not_needed: "It waited for a failure that did not happen",
  replaced: "A newer job replaced it",
  interrupted: "Its process died or shut down",
  parked: "Parked after crashing its process repeatedly",
  invalid_arguments: "The handler cannot read the arguments",
  invalid_result: "The result cannot be stored",
  step_failed: "A step failed",
  snoozed: "The handler asked to run later",
};

export const reasonText = (reason: string | null) => (reason === null ? null : (reasons[reason] ?? reason));
