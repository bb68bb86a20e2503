import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { get, query, send, useRole } from "../api/api";
import { type JobPage, type Kind, type Pool, states } from "../api/types";
import { capital, compact, number, plural } from "../format";
import { asOptions, Menu } from "../forms/fields";
import { useCell } from "../live/cell";
import { counts as liveCounts } from "../live/live";
import { useResource } from "../live/resource";
import { go, jobsLink, replace, type Route } from "../route";
import { Action } from "../ui/actions";
import { Icon } from "../ui/Icon";
import { Empty, Loaded, Page } from "../ui/layout";
import { JobTable, type Selection } from "./JobTable";
import { TasksLink } from "./Tasks";

type Filter = Route["params"];

const filterKeys = ["state", "kind", "pool", "q", "owner", "trigger", "workflow"];

function StateTabs({ filter, kinds }: { filter: Filter; kinds: Kind[] }) {
  const all = useCell(liveCounts);
  // The server counts by kind and state only.
  const counted = Object.keys(filter).every((key) => key === "state" || key === "kind");
  const counts = !counted ? null : filter.kind ? kinds.find(({ name }) => name === filter.kind)?.counts : all;
  return (
    <nav class="tabs" aria-label="State">
      {[undefined, ...states].map((state) => (
        <a key={state} href={jobsLink({ ...filter, state })} aria-current={state === filter.state}>
          {capital(state ?? "all")}
          {state && counts && <span>{compact(counts[state])}</span>}
        </a>
      ))}
    </nav>
  );
}

function Filters({ filter, params, kinds }: { filter: Filter; params: Filter; kinds: Kind[] }) {
  const pools = useResource<{ pools: Pool[] }>(useRole() === "user" ? null : "pools", { gapMs: 10_000 }).data
    ?.pools;
  const bind = (key: string) => ({
    value: params[key] ?? "",
    onChange: (value: string) => replace(jobsLink({ ...filter, [key]: value })),
  });
  const names = (items: { name: string }[]) => asOptions(items.map(({ name }) => name));
  return (
    <>
      <label class="search">
        <Icon name="search" />
        <input
          type="search"
          aria-label="Search"
          placeholder="An id, or the start of a name"
          value={params.q ?? ""}
          onInput={(event) => bind("q").onChange(event.currentTarget.value)}
        />
      </label>
      <Menu aria-label="Kind" options={[["", "All kinds"], ...names(kinds)]} {...bind("kind")} />
      {pools && <Menu aria-label="Pool" options={[["", "All pools"], ...names(pools)]} {...bind("pool")} />}
      {["owner", "trigger", "workflow"].map(
        (key) =>
          filter[key] && (
            <a key={key} class="chip" title="Remove this filter" href={jobsLink({ ...filter, [key]: "" })}>
              {key}: {filter[key]}
              <Icon name="close" />
            </a>
          ),
      )}
    </>
  );
}

const bulkActions = [
  { verb: "retry", past: "Retried", icon: "retry", detail: "Those that failed or were cancelled run again." },
  {
    verb: "cancel",
    past: "Cancelled",
    icon: "cancelled",
    detail: "Those that are running are asked to stop.",
  },
  {
    verb: "delete",
    past: "Deleted",
    icon: "delete",
    detail: "Their results, logs and files go for good. Running jobs, and those that others need, stay.",
  },
] as const;

function BulkBar({
  ids,
  filter,
  more,
  clear,
}: {
  ids: string[];
  filter: Filter;
  more: boolean;
  clear: () => void;
}) {
  const [everything, setEverything] = useState(false);
  const filtered = Object.keys(filter).length > 0;
  const every = filtered ? "every job that matches the filter" : "every job in the store";
  const subject = everything ? every : plural(ids.length, "job");
  const body = !everything ? { ids } : filtered ? filter : { all: true };
  return (
    <div class="bulk" role="group" aria-label="Selection">
      <strong>{everything ? capital(every) : `${number(ids.length)} selected`}</strong>
      {more && !everything && (
        <button class="link" onClick={() => setEverything(true)}>
          Select {every}
        </button>
      )}
      <div class="actions">
        {bulkActions.map(({ verb, past, icon, detail }) => (
          <Action
            key={verb}
            icon={icon}
            label={capital(verb)}
            confirm={
              everything || verb === "delete"
                ? { question: `${capital(verb)} ${subject}?`, detail }
                : undefined
            }
            run={async () => {
              const { count } = await send<{ count: number }>("POST", `jobs/${verb}`, body);
              clear();
              return `${past} ${plural(count, "job")}.`;
            }}
          />
        ))}
        <button class="plain" aria-label="Clear the selection" onClick={clear}>
          <Icon name="close" />
        </button>
      </div>
    </div>
  );
}

/** True for a moment after each call of the function. */
function useMoment(ms: number): [boolean, () => void] {
  const [active, setActive] = useState(false);
  const timer = useRef<number>();
  const renew = () => {
    setActive(true);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setActive(false), ms);
  };
  return [active, renew];
}

function Pager({ filter, cursor, next }: { filter: Filter; cursor?: string; next: string | null }) {
  if (!cursor && !next) return null;
  return (
    <nav class="actions" aria-label="Pages">
      {cursor && (
        <a class="button" href={jobsLink(filter)}>
          Newest
        </a>
      )}
      {next && (
        <a class="button" href={jobsLink({ ...filter, cursor: next })} onClick={() => scrollTo(0, 0)}>
          Older
        </a>
      )}
    </nav>
  );
}

/** Goes to the first page from `cursor` on that has a match, or else to the last. */
async function searchOn(filter: Filter, cursor: string) {
  const place = location.hash;
  while (location.hash === place) {
    const { jobs, next } = await get<JobPage>(`jobs${query({ ...filter, cursor })}`);
    if (jobs.length > 0 || next === null) break;
    cursor = next;
  }
  if (location.hash === place) go(jobsLink({ ...filter, cursor }));
}

function NoJobs({ filter, filtered, next }: { filter: Filter; filtered: boolean; next: string | null }) {
  if (next !== null) {
    return (
      <Empty icon="search" title="No match among the newer jobs">
        <Action label="Search the older ones" run={() => searchOn(filter, next)} />
      </Empty>
    );
  }
  return filtered ? (
    <Empty icon="search" title="No job matches">
      <a href="#/jobs">Clear the filter</a>
    </Empty>
  ) : (
    <Empty icon="jobs" title="No jobs yet">
      They appear here as soon as they are enqueued.
    </Empty>
  );
}

export function Jobs({ params }: { params: Filter }) {
  const role = useRole();
  const filter = Object.fromEntries(
    filterKeys.flatMap((key) => (params[key] ? [[key, params[key]]] : [])),
  ) as Filter;
  // Ids are shown as #12, so people type them that way.
  const asked: Filter = filter.q ? { ...filter, q: filter.q.replace(/^\s*#?(\d+)\s*$/, "$1") } : filter;
  const listRoute = `jobs${query({ ...asked, cursor: params.cursor })}`;
  const kinds =
    useResource<{ kinds: Kind[] }>("kinds", { gapMs: filter.kind ? 0 : 10_000 }).data?.kinds ?? [];

  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());
  const [pinned, setPinned] = useState(false);
  const [pointing, point] = useMoment(1_000);
  const clear = () => setSelected(new Set());
  useLayoutEffect(() => {
    clear();
    setPinned(false);
  }, [listRoute]);

  // Rows that someone is reaching for keep their places, and go on changing where they are.
  const shown = useRef<{ route: string; page?: JobPage }>({ route: listRoute });
  const held =
    (pinned || pointing || selected.size > 0) && shown.current.route === listRoute
      ? shown.current.page
      : undefined;
  const list = useResource<JobPage>(
    held?.jobs.length ? `jobs?ids=${held.jobs.map(({ id }) => id).join()}` : listRoute,
  );
  if (list.route === listRoute) shown.current = { route: listRoute, page: list.data };
  const next = shown.current.page?.next ?? null;

  const selection: Selection = {
    ids: selected,
    toggle: (ids, on) =>
      setSelected((old) => new Set(on ? [...old, ...ids] : [...old].filter((id) => !ids.includes(id)))),
  };
  const hold = (
    <button
      aria-pressed={pinned}
      title="Keep these rows in place while new jobs come"
      onClick={() => setPinned(!pinned)}
    >
      <Icon name="pause" />
      Hold the list
    </button>
  );

  return (
    <Page title="Jobs" actions={[role !== "user" && <TasksLink />, hold]}>
      <StateTabs filter={filter} kinds={kinds} />
      <div class="toolbar">
        {selected.size > 0 ? (
          <BulkBar
            key={selected.size}
            ids={[...selected]}
            filter={asked}
            more={next !== null || !!params.cursor}
            clear={clear}
          />
        ) : (
          <Filters filter={filter} params={params} kinds={kinds} />
        )}
      </div>
      <section class="card" aria-label="Stored jobs" onPointerMove={point} onFocusIn={point}>
        <Loaded from={list}>
          {({ jobs }) =>
            jobs.length > 0 ? (
              <JobTable jobs={jobs} selection={role === "operator" ? selection : undefined} />
            ) : (
              <NoJobs filter={asked} filtered={listRoute !== "jobs"} next={next} />
            )
          }
        </Loaded>
      </section>
      <Pager filter={filter} cursor={params.cursor} next={next} />
    </Page>
  );
}
