// Buttons that change something, and what they say back.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { cell, useCell } from "../live/cell";
import { refresh } from "../live/live";
import { Icon, type IconName } from "./Icon";

const toast = cell<{ text: string; failed: boolean } | null>(null);
let toastTimer: number | undefined;

export function say(text: string, failed = false) {
  toast.set({ text, failed });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.set(null), failed ? 12_000 : 4_000);
}

export function Toast() {
  const shown = useCell(toast);
  return (
    <div role="status">
      {shown && (
        <p class={`toast ${shown.failed ? "failed" : "succeeded"}`}>
          <Icon name={shown.failed ? "warning" : "succeeded"} />
          {shown.text}
        </p>
      )}
    </div>
  );
}

export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it gives the focus back.
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

interface ActionProps {
  icon?: IconName;
  label: string;
  /** Shows only the icon. */
  small?: boolean;
  /** Asked before anything is done. */
  confirm?: { question: string; detail: string };
  /** May give a sentence that says what happened. */
  run: () => Promise<unknown>;
}

export function Action({ icon, label, small, confirm, run }: ActionProps) {
  const [phase, setPhase] = useState<"idle" | "asking" | "busy">("idle");
  const dismiss = () => setPhase((current) => (current === "asking" ? "idle" : current));

  async function act() {
    setPhase("busy");
    try {
      const outcome = await run();
      if (typeof outcome === "string") say(outcome);
    } catch (error) {
      say((error as Error).message, true);
    }
    setPhase("idle");
    refresh();
  }

  return (
    <>
      <button
        type="button"
        class={small ? "plain" : undefined}
        aria-label={label}
        title={small ? label : undefined}
        // A disabled button would lose the focus.
        aria-disabled={phase === "busy"}
        onClick={() => phase === "idle" && (confirm ? setPhase("asking") : void act())}
      >
        {icon && <Icon name={icon} />}
        {!small && label}
      </button>
      {phase === "asking" && confirm && (
        <Dialog title={confirm.question} onClose={dismiss}>
          <p>{confirm.detail}</p>
          <div class="actions">
            <button type="button" onClick={dismiss}>
              Go back
            </button>
            <button type="button" class="danger" onClick={() => void act()}>
              {label}
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}
