// Routes live in the fragment, so links work wherever the page is mounted.
import { path, query } from "./api/api";
import { cell } from "./live/cell";

export interface Route {
  section: string;
  /** A job's id or a trigger's name, or empty. */
  item: string;
  params: Partial<Record<string, string>>;
}

function read(): Route {
  const [, section = "", item = "", search] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const params = Object.fromEntries(new URLSearchParams(search));
  try {
    return { section, item: decodeURIComponent(item), params };
  } catch {
    return { section, item, params };
  }
}

export const route = cell(read());
addEventListener("hashchange", () => route.set(read()));

export function go(link: string) {
  location.hash = link;
}

/** Like `go`, without a new entry in the history. */
export function replace(link: string) {
  location.replace(link);
  route.set(read());
}

export const jobLink = (id: string) => path`#/jobs/${id}`;
export const jobsLink = (filter: Route["params"]) => `#/jobs${query(filter)}`;
export const triggerLink = (name: string) => path`#/triggers/${name}`;
