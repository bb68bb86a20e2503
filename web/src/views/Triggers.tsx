import { path, query, send, useRole } from "../api/api";
import type { Firing, JobSummary, Trigger } from "../api/types";
import { absolute, capital, number } from "../format";
import { useResource } from "../live/resource";
import { go, jobLink, triggerLink } from "../route";
import { Action } from "../ui/actions";
import { Icon } from "../ui/Icon";
import { Empty, Loaded, Page } from "../ui/layout";
import { Time } from "../ui/values";

const skips = {
  missed: "missed",
  overlapped: "skipped, as the last job was unfinished",
  paused: "skipped while paused",
};

export function firingText({ outcome, state, count }: Firing): string {
  if (outcome === "ran") return capital(state ?? "ran; its job is gone");
  return count > 1 ? `${number(count)} ${skips[outcome]}` : capital(skips[outcome]);
}

/** Oldest first. */
function Strip({ recent }: { recent: Firing[] }) {
  if (recent.length === 0) return <span class="muted">No runs yet</span>;
  return (
    <div class="strip">
      {recent.toReversed().map((firing, at) => {
        const label = `${firingText(firing)}, ${absolute(firing.scheduled_at)}`;
        // Twenty tab stops in a row would bury the buttons; the trigger's page lists the same links.
        return firing.job && firing.state ? (
          <a
            key={at}
            class={firing.state}
            href={jobLink(firing.job)}
            title={label}
            aria-label={label}
            tabIndex={-1}
          />
        ) : (
          <span
            key={at}
            class={firing.outcome === "ran" ? "cancelled" : "skip"}
            role="img"
            title={label}
            aria-label={label}
          />
        );
      })}
    </div>
  );
}

export function Held({ trigger }: { trigger: Trigger }) {
  if (!trigger.held_by && !trigger.paused) return null;
  return (
    <span class="badge waiting" title={trigger.held_by ?? undefined}>
      <Icon name="pause" />
      {trigger.paused ? "Paused" : "Held"}
    </span>
  );
}

export function TriggerActions({ trigger: { name, paused }, small }: { trigger: Trigger; small?: boolean }) {
  if (useRole() !== "operator") return null;
  const route = path`triggers/${name}`;
  const toggle = paused ? "resume" : "pause";
  return (
    <>
      <Action
        small={small}
        icon="triggers"
        label="Run now"
        run={async () => `Started job ${(await send<JobSummary>("POST", `${route}/run`)).id}.`}
      />
      <Action
        small={small}
        icon={paused ? "play" : "pause"}
        label={capital(toggle)}
        run={() => send("POST", `${route}/${toggle}`)}
      />
      <Action
        small={small}
        icon="delete"
        label="Delete"
        confirm={{
          question: `Delete the trigger ${name}?`,
          detail: "It creates no more jobs. Those that it has created stay.",
        }}
        run={async () => {
          await send("DELETE", route);
          if (!small) go("#/triggers");
          return `Deleted the trigger ${name}.`;
        }}
      />
    </>
  );
}

function Row({ trigger }: { trigger: Trigger }) {
  const [next] = trigger.next_runs;
  return (
    <tr>
      <td class="main">
        <a class="title clip" href={triggerLink(trigger.name)}>
          {trigger.name}
        </a>
        <small class="clip">runs {trigger.kind}</small>
      </td>
      <td class="status">{capital(trigger.description)}</td>
      <td class="next">
        {trigger.paused || trigger.held_by ? (
          <Held trigger={trigger} />
        ) : next ? (
          <Time at={next} />
        ) : (
          <span class="zero">–</span>
        )}
      </td>
      <td class="recent">
        <Strip recent={trigger.recent} />
      </td>
      <td class="buttons">
        <div class="actions">
          <TriggerActions trigger={trigger} small />
        </div>
      </td>
    </tr>
  );
}

export function Triggers({ cursor }: { cursor?: string }) {
  const page = useResource<{ triggers: Trigger[]; next: string | null }>(
    `triggers${query({ limit: "50", cursor })}`,
  );
  const create = useRole() === "operator" && (
    <a class="button" href="#/new-trigger">
      <Icon name="plus" />
      New trigger
    </a>
  );
  return (
    <Page title="Triggers" actions={create}>
      <div class="card">
        <Loaded from={page}>
          {({ triggers }) =>
            triggers.length === 0 ? (
              <Empty icon="triggers" title="No triggers">
                A trigger creates jobs on a schedule, on an event, or when another kind finishes.
              </Empty>
            ) : (
              <table class="rows triggers">
                <thead>
                  <tr>
                    <th class="main">Trigger</th>
                    <th>Fires</th>
                    <th class="next">Next run</th>
                    <th class="recent">Recent runs</th>
                    <th class="buttons" aria-label="Actions" />
                  </tr>
                </thead>
                <tbody>
                  {triggers.map((trigger) => (
                    <Row key={trigger.name} trigger={trigger} />
                  ))}
                </tbody>
              </table>
            )
          }
        </Loaded>
      </div>
      {page.data?.next && (
        <nav class="actions" aria-label="Pages">
          <a
            class="button"
            href={`#/triggers${query({ cursor: page.data.next })}`}
            onClick={() => scrollTo(0, 0)}
          >
            More triggers
          </a>
        </nav>
      )}
    </Page>
  );
}
