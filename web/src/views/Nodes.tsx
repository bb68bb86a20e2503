import type { ClusterNode } from "../api/types";
import { number } from "../format";
import { useResource } from "../live/resource";
import { jobsLink } from "../route";
import { Card, Empty, Facts, Loaded, Page } from "../ui/layout";
import { Elapsed, Time } from "../ui/values";

function NodeCard({
  id,
  host,
  pid,
  version,
  kinds,
  started_at,
  heartbeat_at,
  running,
  claimed,
  self,
}: ClusterNode) {
  return (
    <Card
      title={host}
      note={`node ${id}`}
      actions={self && <span class="badge running">Serves this page</span>}
    >
      <Facts
        of={{
          Running: number(running),
          "About to start": number(Math.max(claimed - running, 0)),
          Heartbeat: <Time at={heartbeat_at} />,
          "Up for": <Elapsed from={started_at} to={null} />,
          Process: pid,
          Version: version || null,
        }}
      />
      <footer class="chips">
        {kinds.length === 0 && <span class="muted">It handles no kinds.</span>}
        {kinds.map((kind) => (
          <a key={kind} class="chip" href={jobsLink({ kind })}>
            {kind}
          </a>
        ))}
      </footer>
    </Card>
  );
}

export function Nodes() {
  const resource = useResource<{ nodes: ClusterNode[] }>("nodes", { ages: true });
  return (
    <Page title="Nodes">
      <Loaded from={resource}>
        {({ nodes }) =>
          nodes.length === 0 ? (
            <div class="card">
              <Empty icon="nodes" title="No node is at work">
                Jobs wait in the store until a process starts its scheduler.
              </Empty>
            </div>
          ) : (
            <div class="columns even">
              {nodes.map((node) => (
                <NodeCard key={node.id} {...node} />
              ))}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
