import { useLayoutEffect, useState } from "preact/hooks";

/** A value that components and other code can follow. */
export interface Cell<T> {
  get: () => T;
  set: (value: T) => void;
  /** Returns a function that ends the subscription. */
  subscribe: (listener: () => void) => () => void;
}

export function cell<T>(value: T): Cell<T> {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      if (next === value) return;
      value = next;
      for (const listener of listeners) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export function useCell<T>(source: Cell<T>): T {
  const [, show] = useState(source.get());
  useLayoutEffect(() => source.subscribe(() => show(source.get())), [source]);
  return source.get();
}
