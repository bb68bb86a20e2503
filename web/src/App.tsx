import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { session } from "./api/api";
import type { Session } from "./api/types";
import { capital } from "./format";
import { useCell } from "./live/cell";
import { connection } from "./live/live";
import { type Route, route } from "./route";
import { sections, Shortcuts, shortcutsShown } from "./Shortcuts";
import { theme, toggleTheme } from "./theme";
import { Toast } from "./ui/actions";
import { Icon } from "./ui/Icon";
import { Empty, Page, Problem } from "./ui/layout";
import { Events } from "./views/Events";
import { Job } from "./views/Job";
import { Jobs } from "./views/Jobs";
import { NewJob } from "./views/NewJob";
import { Nodes } from "./views/Nodes";
import { Overview } from "./views/Overview";
import { Pools } from "./views/Pools";
import { Tasks } from "./views/Tasks";
import { NewTrigger, Trigger } from "./views/Trigger";
import { Triggers } from "./views/Triggers";

function View({ section, item, params }: Route) {
  const [error] = useErrorBoundary() as [Error | undefined, unknown];
  if (error) return <Problem>{`This view could not be shown: ${error.message}`}</Problem>;
  switch (section) {
    case "overview":
      return <Overview />;
    case "jobs":
      return item ? <Job id={item} /> : <Jobs params={params} />;
    case "tasks":
      return <Tasks />;
    case "new":
      return <NewJob key={JSON.stringify(params)} params={params} />;
    case "triggers":
      return item ? <Trigger name={item} /> : <Triggers cursor={params.cursor} />;
    case "new-trigger":
      return <NewTrigger />;
    case "events":
      return <Events />;
    case "pools":
      return <Pools />;
    case "nodes":
      return <Nodes />;
    default:
      return (
        <Page title="Not found">
          <Empty icon="search" title="There is no such page">
            <a href="#/">Go to the start</a>
          </Empty>
        </Page>
      );
  }
}

function Connection() {
  const status = useCell(connection);
  const title = status === "polling" ? "No stream gets through, so the page asks each second." : undefined;
  return (
    <span class={`connection ${status}`} role="status" title={title}>
      {capital(status)}
    </span>
  );
}

function Outage() {
  if (useCell(connection) !== "reconnecting") return null;
  return (
    <p class="outage waiting">
      <Icon name="warning" />
      The server cannot be reached, so this page may be out of date. Reconnecting…
    </p>
  );
}

const brand = (
  <a class="brand" href="#/">
    <img src="icon.svg" alt="" width="24" height="24" />
    Taskwell
  </a>
);

const sectionOf: Partial<Record<string, string>> = { tasks: "jobs", "new-trigger": "triggers" };

function Sidebar({ caller, section }: { caller: Session; section: string }) {
  const other = useCell(theme) === "dark" ? "light" : "dark";
  return (
    <header class="sidebar">
      {brand}
      {caller.role === "viewer" ? (
        <span class="chip new-job">Read-only</span>
      ) : (
        <a class="button primary new-job" href="#/new">
          <Icon name="plus" />
          New job
        </a>
      )}
      <nav aria-label="Sections">
        {sections(caller).map(({ name }) => (
          <a key={name} href={`#/${name}`} aria-current={name === (sectionOf[section] ?? section) && "page"}>
            <Icon name={name} />
            {capital(name)}
          </a>
        ))}
      </nav>
      <div
        class="tools"
        title={`Taskwell ${caller.version}${caller.name ? `, signed in as ${caller.name}` : ""}`}
      >
        <Connection />
        <button
          class="plain wide-only"
          aria-label="Keyboard shortcuts"
          onClick={() => shortcutsShown.set(true)}
        >
          <Icon name="keys" />
        </button>
        <button class="plain" aria-label={`Use the ${other} theme`} onClick={toggleTheme}>
          <Icon name={other} />
        </button>
      </div>
    </header>
  );
}

function Dashboard({ caller }: { caller: Session }) {
  const current = useCell(route);
  const section = current.section || (caller.role === "user" ? "jobs" : "overview");
  const place = `${section}/${current.item}`;
  const main = useRef<HTMLElement>(null);
  // As a page load would, so that keyboards and screen readers start at the new view.
  useLayoutEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [place]);
  return (
    <>
      <Sidebar caller={caller} section={section} />
      <main ref={main} tabIndex={-1}>
        <Outage />
        <View key={place} {...current} section={section} />
      </main>
      <Shortcuts caller={caller} />
      <Toast />
    </>
  );
}

function SignIn() {
  // The browser carries the fragment over the server's redirect, so a deep link survives.
  return (
    <form class="card sign-in" action={`./${location.hash}`}>
      {brand}
      <h1>Sign in</h1>
      <p class="muted">Open the link that the server printed when it started, or paste its token.</p>
      {new URLSearchParams(location.search).has("token") && <Problem>That token was not accepted.</Problem>}
      <label class="field">
        Token
        <input name="token" type="password" required autofocus />
      </label>
      <button class="primary">Sign in</button>
    </form>
  );
}

export function App() {
  const caller = useCell(session);
  if (caller === null) return <SignIn />;
  return caller ? <Dashboard caller={caller} /> : <Outage />;
}
