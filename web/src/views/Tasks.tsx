import type { Task } from "../api/types";
import { plural } from "../format";
import { useResource } from "../live/resource";
import { Empty, Loaded, Page } from "../ui/layout";
import { ProgressBar, StateBadge } from "../ui/values";

export function TasksLink() {
  const tasks = useResource<{ tasks: Task[] }>("tasks", { gapMs: 1_000 }).data?.tasks ?? [];
  return (
    <a class="button" href="#/tasks">
      {plural(tasks.length, "in-memory task")}
    </a>
  );
}

function Row({ name, pool, state, progress }: Task) {
  return (
    <tr>
      <td class="main">
        <span class="title clip">{name}</span>
        <small class="clip">{progress.last_item}</small>
      </td>
      <td class="state">
        <StateBadge state={state} />
      </td>
      <td class="status">{state === "running" && <ProgressBar progress={progress} state={state} />}</td>
      <td class="pool muted clip">{pool || "default"}</td>
    </tr>
  );
}

export function Tasks() {
  const resource = useResource<{ tasks: Task[] }>("tasks");
  return (
    <Page title="In-memory tasks" parent="Jobs">
      <div class="card">
        <Loaded from={resource}>
          {({ tasks }) =>
            tasks.length === 0 ? (
              <Empty icon="jobs" title="No named task is at work">
                Tasks that this process submits with a name appear here until they end. They are not stored.
              </Empty>
            ) : (
              <table class="rows">
                <thead>
                  <tr>
                    <th class="main">Task</th>
                    <th class="state">State</th>
                    <th>Progress</th>
                    <th class="pool">Pool</th>
                  </tr>
                </thead>
                <tbody>
                  {tasks.map((task) => (
                    <Row key={task.id} {...task} />
                  ))}
                </tbody>
              </table>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
