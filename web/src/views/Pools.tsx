import { useState } from "preact/hooks";
import { path, send, useRole } from "../api/api";
import type { ClusterNode, Pool } from "../api/types";
import { capital, number, plural } from "../format";
import { Form, Input, useFields } from "../forms/fields";
import { useResource } from "../live/resource";
import { jobsLink } from "../route";
import { Action, Dialog } from "../ui/actions";
import { Icon } from "../ui/Icon";
import { Empty, Loaded, Page } from "../ui/layout";
import { Bar } from "../ui/values";

/** Each pool follows its parent, which plain order does not give: "io-bulk" sorts before "io.mail". */
function asTree(pools: Pool[]): { pool: Pool; ancestors: Pool[] }[] {
  const keyed = pools.map((pool) => ({ pool, key: pool.name.replaceAll(".", "\0") }));
  let above: Pool[] = [];
  return keyed
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ pool }) => {
      const ancestors = above.filter(({ name }) => pool.name.startsWith(`${name}.`));
      above = [...ancestors, pool];
      return { pool, ancestors };
    });
}

function Resize({ pool, close }: { pool: Pool; close: () => void }) {
  const [values, bind] = useFields({ limit: String(pool.limit) });
  async function put(limit: number | null) {
    await send("PUT", path`pools/${pool.name}`, { limit });
    close();
  }
  const others = (
    <>
      <Action label="Use the program's limit" run={() => put(null)} />
      <button type="button" onClick={close}>
        Go back
      </button>
    </>
  );
  return (
    <Dialog title={`Resize ${pool.name}`} onClose={close}>
      <Form submit="Resize" onSubmit={() => put(Number(values.limit))} others={others}>
        <Input
          label="Limit on each node"
          type="number"
          min={1}
          hint="It is stored, and outlasts a restart."
          required
          {...bind("limit")}
        />
      </Form>
    </Dialog>
  );
}

function Row({ pool, ancestors, nodes }: { pool: Pool; ancestors: Pool[]; nodes: number }) {
  const operator = useRole() === "operator";
  const [resizing, setResizing] = useState(false);
  const { name, limit, paused, running, queued, cluster } = pool;
  const capacity = Math.min(limit * nodes, cluster.concurrency || Infinity);
  const heldBy = ancestors.find((ancestor) => ancestor.paused);
  const limits = [
    nodes > 1 && `${number(limit)} on each of ${plural(nodes, "node")}`,
    cluster.concurrency && `at most ${number(cluster.concurrency)} on all nodes`,
    cluster.rate && `${plural(cluster.rate, "start")} in ${cluster.period ?? "1s"}`,
  ];
  const toggle = paused ? "resume" : "pause";
  return (
    <tr>
      <td class="main">
        <div
          class={ancestors.length > 0 ? "branch" : undefined}
          style={{ marginLeft: Math.max(ancestors.length - 1, 0) * 20 }}
        >
          <a class="title clip" href={jobsLink({ pool: name })}>
            {name}
          </a>
        </div>
      </td>
      <td class="state">
        {(paused || heldBy) && (
          <span class="badge waiting" title={heldBy && `${heldBy.name} is paused`}>
            <Icon name="pause" />
            {paused ? "Paused" : "Held"}
          </span>
        )}
      </td>
      <td class="status">
        <div class="progress">
          <Bar
            label={`Use of ${name}`}
            percent={(100 * running) / (capacity || 1)}
            tone={running >= capacity ? "waiting" : "running"}
          />
          <div class="figures">
            <b>
              {number(running)} of {number(capacity)}
            </b>
            <span>{limits.filter(Boolean).join(" · ")}</span>
          </div>
        </div>
      </td>
      <td class="number queue">
        {queued > 0 ? (
          <a href={jobsLink({ pool: name, state: "queued" })}>{number(queued)} queued</a>
        ) : (
          <span class="zero">none queued</span>
        )}
      </td>
      <td class="buttons wide">
        {operator && (
          <div class="actions">
            <Action label={capital(toggle)} run={() => send("POST", path`pools/${name}/${toggle}`)} />
            <button onClick={() => setResizing(true)}>Resize</button>
            {resizing && <Resize pool={pool} close={() => setResizing(false)} />}
          </div>
        )}
      </td>
    </tr>
  );
}

export function Pools() {
  const resource = useResource<{ pools: Pool[] }>("pools");
  const nodes = useResource<{ nodes: ClusterNode[] }>("nodes", { gapMs: 2_000 }).data?.nodes ?? [];
  const working = Math.max(nodes.filter(({ kinds }) => kinds.length > 0).length, 1);
  return (
    <Page title="Pools">
      <div class="card">
        <Loaded from={resource}>
          {({ pools }) =>
            pools.length === 0 ? (
              <Empty icon="pools" title="No pools">
                They appear once a node has started.
              </Empty>
            ) : (
              <table class="rows">
                <thead>
                  <tr>
                    <th class="main">Pool</th>
                    <th class="state" aria-label="State" />
                    <th>Running jobs against the limit</th>
                    <th class="number queue">Queue</th>
                    <th class="buttons wide" aria-label="Actions" />
                  </tr>
                </thead>
                <tbody>
                  {asTree(pools).map((branch) => (
                    <Row key={branch.pool.name} {...branch} nodes={working} />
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
