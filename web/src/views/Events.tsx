import { path, send, useRole } from "../api/api";
import { parseInput } from "../api/json";
import type { Trigger } from "../api/types";
import { number } from "../format";
import { Form, Input, TextArea, useFields } from "../forms/fields";
import { useResource } from "../live/resource";
import { Action, say } from "../ui/actions";
import { Card, Empty, Loaded, Page } from "../ui/layout";

function Emit() {
  const triggers = useResource<{ triggers: Trigger[] }>("triggers", { gapMs: 30_000 }).data?.triggers ?? [];
  const [{ name, payload }, bind] = useFields({ name: "", payload: "" });
  async function emit() {
    const body = parseInput("Payload", payload.trim() || "null");
    const { reached } = await send<{ reached: number }>("POST", path`events/${name.trim()}`, body);
    say(
      reached === 0
        ? "Nothing was waiting for that event."
        : `The event reached ${reached === 1 ? "1 job or trigger" : `${number(reached)} jobs and triggers`}.`,
    );
  }
  return (
    <Card title="Emit an event">
      <div class="body">
        <Form submit="Emit" onSubmit={emit}>
          <Input
            label="Event"
            hint="It reaches the jobs and triggers that wait for it now."
            suggestions={[...new Set(triggers.flatMap(({ on_event }) => on_event))]}
            required
            {...bind("name")}
          />
          <TextArea label="Payload" hint="JSON, optional." {...bind("payload")} />
        </Form>
      </div>
    </Card>
  );
}

const putFlag = (name: string, set: boolean) => send("PUT", path`flags/${name}`, set);

function Flags({ editable }: { editable: boolean }) {
  const resource = useResource<{ flags: { name: string; set: boolean }[] }>("flags");
  const [values, bind] = useFields({ name: "" });
  async function add() {
    await putFlag(values.name.trim(), true);
    bind("name").onChange("");
  }
  return (
    <Card title="Flags">
      <Loaded from={resource}>
        {({ flags }) =>
          flags.length === 0 ? (
            <Empty icon="events" title="No flags">
              A job that names a flag waits until that flag is set.
            </Empty>
          ) : (
            <ul class="list">
              {flags.map(({ name, set }) => (
                <li key={name}>
                  <div>
                    <span class="clip">{name}</span>
                    <span class={`badge ${set ? "succeeded" : "cancelled"}`}>{set ? "Set" : "Not set"}</span>
                    {editable && <Action label={set ? "Clear" : "Set"} run={() => putFlag(name, !set)} />}
                  </div>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      {editable && (
        <footer>
          <Form submit="Set flag" onSubmit={add}>
            <Input label="Flag" required {...bind("name")} />
          </Form>
        </footer>
      )}
    </Card>
  );
}

export function Events() {
  const operator = useRole() === "operator";
  return (
    <Page title="Events and flags">
      <div class="columns even">
        {operator && <Emit />}
        <Flags editable={operator} />
      </div>
    </Page>
  );
}
