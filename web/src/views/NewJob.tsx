import { useMemo, useState } from "preact/hooks";
import { path, send, useRole } from "../api/api";
import type { JobDetail, JobOptions, Kind, Pool } from "../api/types";
import { idempotencyKey } from "../client/request";
import {
  asOptions,
  type Binding,
  Choice,
  Form,
  Input,
  optional,
  type Options,
  Select,
  useFields,
} from "../forms/fields";
import { prerequisite, Prerequisites } from "../forms/Prerequisites";
import { createTrigger, ScheduleFields } from "../forms/schedule";
import { useWork, WithKinds } from "../forms/work";
import { useResource } from "../live/resource";
import { go, jobLink, type Route, triggerLink } from "../route";
import { Card, Loaded, Page } from "../ui/layout";

const starts: Options = [
  ["now", "Now"],
  ["delay", "After a delay"],
  ["at", "At a time"],
  ["repeat", "Repeating"],
];

function moreOptions({ options }: Partial<JobDetail> = {}) {
  const { pool = "", priority = "", timeout = "", max_attempts = "", event = "", flag = "" } = options ?? {};
  return { pool, priority: String(priority), timeout, max_attempts: String(max_attempts), event, flag };
}

function MoreOptions({ bind }: { bind: (key: keyof ReturnType<typeof moreOptions>) => Binding }) {
  const pools = useResource<{ pools: Pool[] }>("pools", { gapMs: 10_000 }).data?.pools ?? [];
  const own = "The kind's own";
  return (
    <details class="card">
      <summary>More options</summary>
      <div class="body fields">
        <Select
          label="Pool"
          options={[["", own], ...asOptions(pools.map(({ name }) => name))]}
          {...bind("pool")}
        />
        <Input
          label="Priority"
          type="number"
          placeholder="0"
          hint="Higher goes first."
          {...bind("priority")}
        />
        <Input label="Timeout" placeholder={own} hint="For each attempt, such as 90s." {...bind("timeout")} />
        <Input label="Most attempts" type="number" min={1} placeholder={own} {...bind("max_attempts")} />
        <Input label="Wait for an event" {...bind("event")} />
        <Input label="Wait for a flag" {...bind("flag")} />
      </div>
    </details>
  );
}

interface JobFormProps {
  kinds: Kind[];
  kind?: string;
  /** The job to copy. */
  original?: JobDetail;
  /** The job to wait for. */
  previous?: JobDetail;
}

function JobForm({ kinds, kind, original, previous }: JobFormProps) {
  const operator = useRole() === "operator";
  const [workCard, readWork] = useWork(kinds, original ?? { kind });
  const [after, setAfter] = useState(() => (previous ? [prerequisite(previous)] : []));
  const [values, bind] = useFields({
    ...{ name: original?.name ?? "", start: "now", delay: "", at: "", schedule: "", zone: "" },
    ...moreOptions(operator ? original : undefined),
  });
  const repeats = values.start === "repeat";
  // Sending the same form again after a lost answer makes no second job.
  const keys = useMemo(() => new Map<string, object>(), []);

  async function submit() {
    const whole = (text: string) => (text === "" ? undefined : Number(text));
    const options: JobOptions = {
      pool: optional(values.pool),
      priority: whole(values.priority),
      timeout: optional(values.timeout),
      max_attempts: whole(values.max_attempts),
      event: optional(values.event),
      flag: optional(values.flag),
    };
    if (repeats) {
      const name = values.name.trim();
      await createTrigger(name, {
        ...readWork(),
        schedule: values.schedule.trim(),
        zone: optional(values.zone),
        job: options,
      });
      go(triggerLink(name));
      return;
    }
    const job = {
      ...readWork(),
      ...options,
      name: optional(values.name),
      delay: values.start === "delay" ? values.delay.trim() : undefined,
      at: values.start === "at" ? new Date(values.at).toISOString() : undefined,
      after: after.map(({ id, needs }) => ({ id, needs })),
    };
    const text = JSON.stringify(job);
    if (!keys.has(text)) keys.set(text, idempotencyKey());
    go(jobLink((await send<JobDetail>("POST", "jobs", job, keys.get(text))).id));
  }

  return (
    <Form submit={repeats ? "Create trigger" : "Start job"} onSubmit={submit}>
      {workCard}
      <Card title="When">
        <div class="body">
          <Choice label="Start" options={operator ? starts : starts.slice(0, -1)} {...bind("start")} />
          {values.start === "delay" && (
            <Input label="Delay" hint="Such as 90s, 15m or 2h." required {...bind("delay")} />
          )}
          {values.start === "at" && (
            <Input
              label="Start time"
              type="datetime-local"
              step={1}
              hint={`In this browser's time zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`}
              required
              {...bind("at")}
            />
          )}
          {repeats && <ScheduleFields schedule={bind("schedule")} zone={bind("zone")} required />}
          <Input
            label="Name"
            hint={
              repeats ? "Of the trigger that creates these jobs." : "Optional. Jobs can be searched by name."
            }
            required={repeats}
            {...bind("name")}
          />
        </div>
      </Card>
      {!repeats && (
        <details class="card" open={!!previous}>
          <summary>Prerequisites {after.length > 0 && <span class="muted">{after.length}</span>}</summary>
          <Prerequisites value={after} onChange={setAfter} />
        </details>
      )}
      {operator && <MoreOptions bind={bind} />}
    </Form>
  );
}

export function NewJob({ params: { kind, from, after } }: Pick<Route, "params">) {
  const id = from ?? after;
  const other = useResource<JobDetail>(id ? path`jobs/${id}` : null, { gapMs: 3_600_000 });
  return (
    <Page title="New job">
      <WithKinds>
        {(kinds) =>
          id ? (
            <Loaded from={other}>
              {(job) => (
                <JobForm kinds={kinds} kind={kind} {...(from ? { original: job } : { previous: job })} />
              )}
            </Loaded>
          ) : (
            <JobForm kinds={kinds} kind={kind} />
          )
        }
      </WithKinds>
    </Page>
  );
}
