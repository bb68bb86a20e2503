import { useState } from "preact/hooks";
import { query } from "../api/api";
import type { JobPage, JobSummary, Needs } from "../api/types";
import { jobTitle, needsText } from "../format";
import { useResource } from "../live/resource";
import { Icon } from "../ui/Icon";
import { Loaded } from "../ui/layout";
import { StateBadge } from "../ui/values";
import { Input, Menu } from "./fields";

export interface Prerequisite {
  id: string;
  title: string;
  needs: Needs;
}

export const prerequisite = (job: JobSummary): Prerequisite => ({
  id: job.id,
  title: jobTitle(job),
  needs: "success",
});

export function Prerequisites({
  value,
  onChange,
}: {
  value: Prerequisite[];
  onChange: (value: Prerequisite[]) => void;
}) {
  const [search, setSearch] = useState("");
  // Slow, so that the choices hold still under the pointer.
  const route = `jobs${query({ q: search.trim().replace(/^#/, ""), limit: "5" })}`;
  const found = useResource<JobPage>(route, { gapMs: 30_000 });
  const choices = found.data?.jobs.filter((job) => !value.some(({ id }) => id === job.id)) ?? [];

  function add(job?: JobSummary) {
    if (job) onChange([...value, prerequisite(job)]);
    setSearch("");
  }
  function addOnEnter(event: KeyboardEvent) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    const text = search.trim().replace(/^#/, "");
    // The choices may still be those of earlier keystrokes.
    const job = choices.find(({ id }) => id === text) ?? choices.find(({ name }) => name?.startsWith(text));
    if (text && job) add(job);
  }

  return (
    <div class="body">
      {value.map((each, at) => (
        <div key={each.id} class="chosen">
          <span class="clip">
            {each.title} <span class="muted">#{each.id}</span>
          </span>
          <Menu
            aria-label={`Condition on job ${each.id}`}
            options={Object.entries(needsText)}
            value={each.needs}
            onChange={(needs) => onChange(value.with(at, { ...each, needs: needs as Needs }))}
          />
          <button
            type="button"
            class="plain"
            aria-label={`Remove job ${each.id}`}
            onClick={() => onChange(value.toSpliced(at, 1))}
          >
            <Icon name="close" />
          </button>
        </div>
      ))}
      <Input
        label="Wait for a job"
        placeholder="An id, or the start of a name"
        value={search}
        onChange={setSearch}
        onKeyDown={addOnEnter}
      />
      <Loaded from={found}>
        {() => (
          <div class="suggestions">
            {choices.map((job) => (
              <button
                key={job.id}
                type="button"
                aria-label={`Wait for job ${job.id}`}
                onClick={() => add(job)}
              >
                <Icon name="plus" />
                <span class="clip">
                  {jobTitle(job)} <span class="muted">#{job.id}</span>
                </span>
                <StateBadge state={job.state} />
              </button>
            ))}
            {choices.length === 0 && search && <p class="muted">No job matches.</p>}
          </div>
        )}
      </Loaded>
    </div>
  );
}
