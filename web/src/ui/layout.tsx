import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Resource } from "../live/resource";
import { Icon, type IconName } from "./Icon";

interface Titled {
  title: string;
  /** Beside the title. */
  note?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

/** `parent` is the name of the section above. */
export function Page({ title, note, actions, children, parent }: Titled & { parent?: "Jobs" | "Triggers" }) {
  useLayoutEffect(() => {
    document.title = `${title} · Taskwell`;
  }, [title]);
  return (
    <>
      <header class="page-head">
        {parent && (
          <a class="crumb" href={`#/${parent.toLowerCase()}`}>
            {parent}
          </a>
        )}
        <h1>{title}</h1>
        {note}
        <div class="actions">{actions}</div>
      </header>
      {children}
    </>
  );
}

export function Card({ title, note, actions, children }: Titled) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {note && <span class="muted">{note}</span>}
        <div class="actions">{actions}</div>
      </header>
      {children}
    </section>
  );
}

export function Empty({ icon, title, children }: Titled & { icon: IconName }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Problem({ children }: { children: string }) {
  return (
    <p class="notice failed" role="alert">
      <Icon name="warning" />
      <span>{children}</span>
    </p>
  );
}

/** Shows a resource's data, or else why there is none. */
export function Loaded<T>({
  from,
  children,
}: {
  from: Resource<T>;
  children: (data: T) => ComponentChildren;
}) {
  if (from.data !== undefined) return <>{children(from.data)}</>;
  return from.error ? <Problem>{from.error.message}</Problem> : <p class="loading">Loading…</p>;
}

/** Labelled values, without those that are missing. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(of).map(
        ([label, value]) =>
          value != null &&
          value !== false && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
