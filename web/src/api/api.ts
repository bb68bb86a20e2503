import { type Answer, request, RequestError } from "../client/request";
import { cell, useCell } from "../live/cell";
import { parseAnswer } from "./json";
import type { Session } from "./types";

/** Undefined until the server has answered; null when it wants a token. */
export const session = cell<Session | null | undefined>(undefined);

export const useRole = () => useCell(session)?.role;

export const apiUrl = (path: string) => new URL(`api/v1/${path}`, location.href);

/** A template tag that escapes what it inserts. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Gives "?a=1", without the empty values. */
export function query(values: Record<string, string | null | undefined>): string {
  const pairs = Object.entries(values).flatMap(([key, value]) => (value ? [key + path`=${value}`] : []));
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

export async function fetchText(route: string, init?: RequestInit, patienceMs?: number): Promise<Answer> {
  try {
    return await request(apiUrl(route), init, patienceMs);
  } catch (error) {
    if (hasStatus(error, 401)) session.set(null);
    throw error;
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]) =>
  error instanceof RequestError && statuses.includes(error.status);

export async function get<T>(route: string): Promise<T> {
  return parseAnswer((await fetchText(route)).text) as T;
}

/** A bulk action on millions of jobs takes a while. */
const changePatienceMs = 600_000;

export async function send<T>(method: string, route: string, body?: unknown, headers = {}): Promise<T> {
  const init = {
    method,
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json", ...headers },
  };
  return parseAnswer((await fetchText(route, init, changePatienceMs)).text || "null") as T;
}
