// The part of a form that says what to run: a kind and its arguments.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useRole } from "../api/api";
import { isNumber, isObject, parseInput, pretty } from "../api/json";
import type { Kind } from "../api/types";
import { useResource } from "../live/resource";
import { Card, Empty, Loaded, Problem } from "../ui/layout";
import { asOptions, type Binding, Choice, Input, Select, TextArea } from "./fields";

interface Argument {
  name: string;
  type: "text" | "lines" | "number" | "boolean" | "json";
  text: string;
}

/** A field for each member, or JSON text. */
type Draft = Argument[] | string;

function toArgument([name, value]: [string, unknown]): Argument {
  if (typeof value === "string") return { name, type: /[\r\n]/.test(value) ? "lines" : "text", text: value };
  const type = isNumber(value) ? "number" : typeof value === "boolean" ? "boolean" : "json";
  return { name, type, text: pretty(value) };
}

const toDraft = (args: unknown): Draft =>
  isObject(args) ? Object.entries(args).map(toArgument) : pretty(args);

function readArgument({ name, type, text }: Argument): unknown {
  if (type === "text" || type === "lines") return text;
  if (type !== "number") return parseInput(name, text);
  if (text === "") throw new Error(`${name}: enter a number.`);
  // A number field allows forms that JSON does not, such as 007 and .5.
  return /^-?\d+$/.test(text) ? parseInput(name, BigInt(text).toString()) : Number(text);
}

function readDraft(draft: Draft): unknown {
  if (typeof draft === "string") return parseInput("Arguments", draft.trim() || "{}");
  return Object.fromEntries(draft.map((argument) => [argument.name, readArgument(argument)]));
}

function ArgumentField({ name, type, ...binding }: Binding & Omit<Argument, "text">) {
  if (type === "boolean") return <Select label={name} options={asOptions(["true", "false"])} {...binding} />;
  if (type === "number") return <Input label={name} type="number" step="any" required {...binding} />;
  if (type === "text") return <Input label={name} {...binding} />;
  return <TextArea label={name} hint={type === "json" ? "JSON" : null} {...binding} />;
}

export interface Work {
  kind: string;
  args: unknown;
}

/** Gives the card, and a function that reads it or throws what is wrong. */
export function useWork(kinds: Kind[], initial: Partial<Work>): [ComponentChildren, () => Work] {
  const find = (name: string) => kinds.find((each) => each.name === name);
  const exampleOf = (name: string) => find(name)?.example ?? {};
  const [kind, setKind] = useState(initial.kind ?? kinds[0]?.name ?? "");
  const [draft, setDraft] = useState(() =>
    toDraft(initial.args === undefined ? exampleOf(kind) : initial.args),
  );
  const [problem, setProblem] = useState("");

  function edit(next: Draft) {
    setDraft(next);
    setProblem("");
  }
  function chooseKind(name: string) {
    setKind(name);
    edit(toDraft(exampleOf(name)));
  }
  function chooseMode(mode: string) {
    try {
      const args = readDraft(draft);
      if (mode === "form" && !isObject(args)) throw new Error("Only a JSON object can be shown as a form.");
      edit(mode === "form" ? toDraft(args) : pretty(args));
    } catch (error) {
      setProblem((error as Error).message);
    }
  }

  const modes = (
    <Choice
      label="Enter arguments as"
      options={[
        ["form", "Form"],
        ["json", "JSON"],
      ]}
      value={typeof draft === "string" ? "json" : "form"}
      onChange={chooseMode}
    />
  );
  const card = (
    <Card title="What to run" actions={modes}>
      <div class="body">
        <Select
          label="Kind"
          hint={find(kind)?.description}
          options={asOptions(kinds.map(({ name }) => name))}
          value={kind}
          onChange={chooseKind}
        />
        {typeof draft === "string" ? (
          <TextArea label="Arguments" value={draft} onChange={edit} />
        ) : draft.length === 0 ? (
          <p class="muted">This kind's example has no arguments. To give some, choose JSON.</p>
        ) : (
          <div class="fields arguments">
            {draft.map((argument, at) => (
              <ArgumentField
                key={argument.name}
                name={argument.name}
                type={argument.type}
                value={argument.text}
                onChange={(text) => edit(draft.with(at, { ...argument, text }))}
              />
            ))}
          </div>
        )}
        {problem && <Problem>{problem}</Problem>}
      </div>
    </Card>
  );
  return [card, () => ({ kind, args: readDraft(draft) })];
}

/** Shows a form once the kinds that can be started are known. */
export function WithKinds({ children }: { children: (kinds: Kind[]) => ComponentChildren }) {
  const resource = useResource<{ kinds: Kind[] }>("kinds", { gapMs: 10_000 });
  if (useRole() === "viewer") return <Empty icon="cancelled" title="This token is read-only" />;
  const kinds = resource.data?.kinds.filter(({ declared }) => declared !== false) ?? [];
  return (
    <Loaded from={resource}>
      {() =>
        kinds.length > 0 ? (
          children(kinds)
        ) : (
          <Empty icon="jobs" title="There is no kind to start">
            Kinds appear once a node has a handler for them.
          </Empty>
        )
      }
    </Loaded>
  );
}
