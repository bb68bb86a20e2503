import { get, hasStatus, path, query, send, session } from "../api/api";
import type { SchedulePreview } from "../api/types";
import { absolute } from "../format";
import { useResource } from "../live/resource";
import { Time } from "../ui/values";
import { type Binding, Input } from "./fields";

const examples = ["every 10m", "0 3 * * *", "30 9 * * MON-FRI", "systemd: Sat 22:00"];
const zones = ["UTC", ...Intl.supportedValuesOf("timeZone")];

export function Firings({ times, zone }: { times: string[]; zone?: string | null }) {
  return (
    <ol class="firings">
      {times.map((time) => (
        <li key={time}>
          {absolute(time, zone)} <Time at={time} />
        </li>
      ))}
    </ol>
  );
}

/** Schedule text and its zone, with the firings that they give as one types. */
export function ScheduleFields({
  schedule,
  zone,
  required,
}: {
  schedule: Binding;
  zone: Binding;
  required?: boolean;
}) {
  const text = schedule.value.trim();
  const route = text ? `schedules/preview${query({ schedule: text, zone: zone.value.trim() })}` : null;
  const { data, error } = useResource<SchedulePreview>(route, { gapMs: 5_000 });
  return (
    <>
      <div class="fields">
        <Input label="Schedule" class="mono" required={required} {...schedule} />
        <Input
          label="Time zone"
          placeholder={session.get()?.zone ?? "The server's"}
          suggestions={zones}
          {...zone}
        />
      </div>
      <div class="preview" role="group" aria-label="Preview">
        {data ? (
          <>
            <strong aria-live="polite">{data.description}</strong>
            {data.next.length > 0 ? (
              <Firings times={data.next} zone={data.zone} />
            ) : (
              <p>It has no firing ahead.</p>
            )}
          </>
        ) : error ? (
          <p class="toned failed lines" aria-live="polite">
            {error.message}
          </p>
        ) : (
          <div class="chips">
            <span class="muted">For example</span>
            {examples.map((example) => (
              <button
                key={example}
                type="button"
                class="chip mono"
                onClick={() => schedule.onChange(example)}
              >
                {example}
              </button>
            ))}
          </div>
        )}
      </div>
    </>
  );
}

/** Refuses a name that is taken, which a plain PUT would overwrite. */
export async function createTrigger(name: string, definition: object) {
  const route = path`triggers/${name}`;
  try {
    await get(route);
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    return void (await send("PUT", route, definition));
  }
  throw new Error(`There is already a trigger named "${name}". Choose another name, or edit that one.`);
}
