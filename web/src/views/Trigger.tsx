import { path, send, useRole } from "../api/api";
import type { Firing, Kind, Trigger as Data } from "../api/types";
import { absolute, capital } from "../format";
import { Form, Input, optional, type Options, Select, useFields } from "../forms/fields";
import { createTrigger, Firings, ScheduleFields } from "../forms/schedule";
import { useWork, WithKinds } from "../forms/work";
import { useResource } from "../live/resource";
import { go, jobLink, jobsLink, triggerLink } from "../route";
import { say } from "../ui/actions";
import { Icon } from "../ui/Icon";
import { Card, Facts, Loaded, Page } from "../ui/layout";
import { JsonText, StateBadge } from "../ui/values";
import { firingText, Held, TriggerActions } from "./Triggers";

const overlaps: Options = [
  ["", "Skip scheduled runs, allow others"],
  ["skip", "Skip the run"],
  ["allow", "Run beside it"],
  ["queue_one", "Queue one run"],
  ["cancel_previous", "Cancel it"],
];
const misses: Options = [
  ["run_once", "Run once"],
  ["skip", "Skip them"],
  ["catch_up", "Catch up"],
];
const lists = ["on_event", "on_success", "on_failure", "on_end"] as const;

/** A stored schedule ends by naming its zone, which would override the field for that. */
function withoutZone(schedule: string, zone?: string | null): string {
  const [text = "", ...zones] = schedule.split(" in ");
  return zones.length === 1 && zones[0] === zone ? text : schedule;
}

function Editor({ kinds, trigger }: { kinds: Kind[]; trigger?: Data }) {
  const [workCard, readWork] = useWork(kinds, trigger ?? {});
  const listText = (key: (typeof lists)[number]) => trigger?.[key].join(", ") ?? "";
  const [values, bind] = useFields({
    name: trigger?.name ?? "",
    schedule: withoutZone(trigger?.schedule ?? "", trigger?.zone),
    zone: trigger?.zone ?? "",
    on_event: listText("on_event"),
    on_success: listText("on_success"),
    on_failure: listText("on_failure"),
    on_end: listText("on_end"),
    after_previous: trigger?.after_previous ?? "",
    overlap: trigger?.overlap ?? "",
    missed: trigger?.missed ?? "run_once",
  });

  async function submit() {
    // A list that was not touched keeps names that have commas in them.
    const edited = lists.filter((key) => values[key] !== listText(key));
    const definition = {
      ...trigger,
      ...readWork(),
      ...Object.fromEntries(
        edited.map((key) => [key, values[key].split(",").flatMap((name) => optional(name) ?? [])]),
      ),
      schedule: optional(values.schedule),
      zone: optional(values.zone),
      after_previous: optional(values.after_previous),
      overlap: optional(values.overlap),
      missed: values.missed,
    };
    if (trigger) {
      await send("PUT", path`triggers/${trigger.name}`, definition);
      say(`Saved the trigger ${trigger.name}.`);
    } else {
      await createTrigger(values.name.trim(), definition);
      go(triggerLink(values.name.trim()));
    }
  }

  const names = kinds.map(({ name }) => name);
  return (
    <Form submit={trigger ? "Save" : "Create trigger"} onSubmit={submit}>
      <Card title="When">
        <div class="body">
          {!trigger && <Input label="Name" required {...bind("name")} />}
          <ScheduleFields schedule={bind("schedule")} zone={bind("zone")} />
          <div class="fields">
            <Select label="While the last job is unfinished" options={overlaps} {...bind("overlap")} />
            <Select label="After missed runs" options={misses} {...bind("missed")} />
          </div>
        </div>
      </Card>
      <details class="card" open={lists.some(listText) || !!trigger?.after_previous}>
        <summary>On events and other jobs</summary>
        <div class="body fields">
          <Input label="On these events" hint="Put commas between names." {...bind("on_event")} />
          <Input label="After its last job, wait" hint="Such as 90s." {...bind("after_previous")} />
          <Input label="When these kinds succeed" suggestions={names} {...bind("on_success")} />
          <Input label="When these kinds fail" suggestions={names} {...bind("on_failure")} />
          <Input label="When these kinds end in any way" suggestions={names} {...bind("on_end")} />
        </div>
      </details>
      {workCard}
      {trigger?.while_declared && (
        <p class="muted">A running program declares this trigger, and may define it again.</p>
      )}
    </Form>
  );
}

function Run({ firing }: { firing: Firing }) {
  const time = <span class="clip">{absolute(firing.scheduled_at)}</span>;
  return (
    <li>
      {firing.job && firing.state ? (
        <a href={jobLink(firing.job)}>
          {time}
          <StateBadge state={firing.state} />
        </a>
      ) : (
        <div class="muted skipped">
          {time}
          {firingText(firing)}
        </div>
      )}
    </li>
  );
}

function Details({ trigger }: { trigger: Data }) {
  const operator = useRole() === "operator";
  return (
    <>
      {trigger.held_by && !trigger.paused && (
        <p class="notice waiting">
          <Icon name="pause" />
          {capital(trigger.held_by)}
        </p>
      )}
      <div class="columns">
        {operator ? (
          <WithKinds>{(kinds) => <Editor kinds={kinds} trigger={trigger} />}</WithKinds>
        ) : (
          <Card title="Definition">
            <Facts
              of={{
                Kind: trigger.kind,
                Schedule: trigger.schedule,
                "Time zone": trigger.zone,
                Overlap: trigger.overlap,
                Missed: trigger.missed,
              }}
            />
            <JsonText value={trigger.args} />
          </Card>
        )}
        <div class="stack">
          <Card title="Next runs">
            <div class="body">
              <p>{capital(trigger.description)}</p>
              {trigger.next_runs.length > 0 && <Firings times={trigger.next_runs} />}
            </div>
          </Card>
          <Card title="Recent runs" actions={<a href={jobsLink({ trigger: trigger.name })}>All its jobs</a>}>
            {trigger.recent.length === 0 && <p class="body muted">No runs yet.</p>}
            <ul class="list">
              {trigger.recent.map((firing, at) => (
                <Run key={firing.job ?? at} firing={firing} />
              ))}
            </ul>
          </Card>
        </div>
      </div>
    </>
  );
}

export function Trigger({ name }: { name: string }) {
  const resource = useResource<Data>(path`triggers/${name}`);
  const { data } = resource;
  return (
    <Page
      title={name}
      parent="Triggers"
      note={data && <Held trigger={data} />}
      actions={data && <TriggerActions trigger={data} />}
    >
      <Loaded from={resource}>{(trigger) => <Details trigger={trigger} />}</Loaded>
    </Page>
  );
}

export function NewTrigger() {
  return (
    <Page title="New trigger" parent="Triggers">
      <WithKinds>{(kinds) => <Editor kinds={kinds} />}</WithKinds>
    </Page>
  );
}
