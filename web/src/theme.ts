import { cell } from "./live/cell";

type Theme = "light" | "dark";

const key = "taskwell-theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (system.matches ? "dark" : "light");

export const theme = cell<Theme>("light");

function apply(next: Theme) {
  document.documentElement.dataset.theme = next;
  theme.set(next);
}

/** Storage throws in a browser that blocks it; the choice then lasts until a reload. */
function withStorage<T>(action: (storage: Storage) => T): T | null {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

const restore = () =>
  apply((withStorage((storage) => storage.getItem(key)) as Theme | null) ?? systemTheme());

/** Choosing the system's own theme goes back to following the system. */
export function toggleTheme() {
  const next = theme.get() === "dark" ? "light" : "dark";
  withStorage((storage) => (next === systemTheme() ? storage.removeItem(key) : storage.setItem(key, next)));
  apply(next);
}

restore();
system.addEventListener("change", restore);
addEventListener("storage", restore);
