import type { ComponentChildren, JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { refresh } from "../live/live";
import { Problem } from "../ui/layout";

/** Ties a control to one value. */
export interface Binding {
  value: string;
  onChange: (value: string) => void;
}

/** A form's texts, and a function that binds a control to one of them. */
export function useFields<T extends Record<string, string>>(initial: T): [T, (key: keyof T) => Binding] {
  const [values, setValues] = useState(initial);
  const bind = (key: keyof T): Binding => ({
    value: values[key] ?? "",
    onChange: (value) => setValues((old) => ({ ...old, [key]: value })),
  });
  return [values, bind];
}

/** Without surrounding spaces; undefined, which JSON leaves out, when empty. */
export const optional = (text: string) => text.trim() || undefined;

interface Labelled {
  label: string;
  hint?: string | null;
}

function Field({ label, hint, control }: Labelled & { control: (ids: { id: string }) => ComponentChildren }) {
  const id = useId();
  const ids = { id, "aria-describedby": hint ? `${id}-hint` : undefined };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {control(ids)}
      {hint && <small id={ids["aria-describedby"]}>{hint}</small>}
    </div>
  );
}

type InputProps = Labelled & Binding & Omit<JSX.IntrinsicElements["input"], keyof Binding | "role">;

export function Input({
  label,
  hint,
  onChange,
  suggestions,
  ...rest
}: InputProps & { suggestions?: string[] }) {
  const control = (ids: { id: string }) => (
    <>
      <input
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        list={suggestions && `${ids.id}-list`}
        {...ids}
        {...(rest as object)}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
      {suggestions && (
        <datalist id={`${ids.id}-list`}>
          {suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
    </>
  );
  return <Field label={label} hint={hint} control={control} />;
}

export function TextArea({ label, hint, value, onChange }: Labelled & Binding) {
  const rows = Math.min(Math.max(value.split("\n").length, 3), 16);
  const control = (ids: { id: string }) => (
    <textarea
      {...ids}
      rows={rows}
      spellcheck={false}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
  return <Field label={label} hint={hint} control={control} />;
}

/** Pairs of a value and its text. */
export type Options = [string, string][];

export const asOptions = (names: string[]): Options => names.map((name) => [name, name]);

/** A select with no visible label. It offers its value even when that is not among the options. */
export function Menu({
  options,
  value,
  onChange,
  ...rest
}: Binding & { options: Options; id?: string; "aria-label"?: string }) {
  const all = options.some(([key]) => key === value) ? options : [...asOptions([value]), ...options];
  return (
    <select {...rest} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {all.map(([key, text]) => (
        <option key={key} value={key}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Select({ label, hint, ...menu }: Labelled & Binding & { options: Options }) {
  return <Field label={label} hint={hint} control={(ids) => <Menu {...ids} {...menu} />} />;
}

/** Radio buttons in a row. */
export function Choice({ label, options, value, onChange }: Labelled & Binding & { options: Options }) {
  const name = useId();
  return (
    <div class="choice" role="radiogroup" aria-label={label}>
      {options.map(([key, text]) => (
        <label key={key}>
          <input type="radio" name={name} checked={key === value} onChange={() => onChange(key)} />
          {text}
        </label>
      ))}
    </div>
  );
}

interface FormProps {
  submit: string;
  /** What it throws is shown above the button, and the form keeps what was typed. */
  onSubmit: () => Promise<void>;
  /** Buttons before the main one. */
  others?: ComponentChildren;
  children: ComponentChildren;
}

export function Form({ submit, onSubmit, others, children }: FormProps) {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");

  async function handle(event: Event) {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    setProblem("");
    try {
      await onSubmit();
      refresh();
    } catch (error) {
      setProblem((error as Error).message);
    }
    setBusy(false);
  }

  return (
    <form class="form" onSubmit={(event) => void handle(event)}>
      {children}
      {problem && <Problem>{problem}</Problem>}
      <div class="actions">
        {others}
        <button class="primary" aria-disabled={busy}>
          {submit}
        </button>
      </div>
    </form>
  );
}
