import { useLayoutEffect } from "preact/hooks";
import type { Session } from "./api/types";
import { cell, useCell } from "./live/cell";
import { go, route } from "./route";
import { Dialog } from "./ui/actions";

const allSections = [
  { name: "overview", key: "o" },
  { name: "jobs", key: "j" },
  { name: "triggers", key: "t" },
  { name: "events", key: "e" },
  { name: "pools", key: "p" },
  { name: "nodes", key: "n" },
] as const;

export const sections = ({ role }: Session) =>
  allSections.filter(({ name }) => role !== "user" || name === "jobs");

export const shortcutsShown = cell(false);

function moveFocus(step: number) {
  const links = [...document.querySelectorAll<HTMLElement>("main a.title")];
  const at = links.findIndex((link) => link.closest("tr")?.contains(document.activeElement));
  links[at < 0 ? 0 : at + step]?.focus();
}

function search() {
  if (route.get().section !== "jobs" || route.get().item) go("#/jobs");
  // After the view has been drawn and has taken the focus.
  const focus = () => document.querySelector<HTMLElement>("input[type=search]")?.focus();
  focus();
  addEventListener("hashchange", () => setTimeout(focus), { once: true, signal: AbortSignal.timeout(100) });
}

const keys: Partial<Record<string, { does: string; act: () => void }>> = {
  n: { does: "New job", act: () => go("#/new") },
  "/": { does: "Search jobs", act: search },
  j: { does: "Next row", act: () => moveFocus(1) },
  k: { does: "Previous row", act: () => moveFocus(-1) },
  x: {
    does: "Select the row",
    act: () => document.activeElement?.closest("tr")?.querySelector("input")?.click(),
  },
  "?": { does: "Show these shortcuts", act: () => shortcutsShown.set(true) },
};

export function Shortcuts({ caller }: { caller: Session }) {
  useLayoutEffect(() => {
    let previous = "";
    function press(event: KeyboardEvent) {
      const target = event.target as HTMLElement;
      if (event.ctrlKey || event.metaKey || event.altKey || target.closest("dialog")) return;
      if (target.matches("input:not([type=checkbox]), textarea, select")) {
        if (event.key === "Escape") target.blur();
        return;
      }
      const section = previous === "g" && sections(caller).find(({ key }) => key === event.key);
      const act = section ? () => go(`#/${section.name}`) : keys[event.key]?.act;
      previous = event.key;
      if (act) event.preventDefault();
      act?.();
    }
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, [caller]);

  if (!useCell(shortcutsShown)) return null;
  const close = () => shortcutsShown.set(false);
  const rows = [
    ...sections(caller).map(({ name, key }) => ({ presses: ["g", key], does: `Go to ${name}` })),
    ...Object.entries(keys).map(([key, shortcut]) => ({ presses: [key], does: shortcut?.does })),
  ];
  return (
    <Dialog title="Keyboard shortcuts" onClose={close}>
      <ul class="shortcuts">
        {rows.map(({ presses, does }) => (
          <li key={does}>
            <span>{does}</span>
            {presses.map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </li>
        ))}
      </ul>
      <div class="actions">
        <button onClick={close}>Close</button>
      </div>
    </Dialog>
  );
}
