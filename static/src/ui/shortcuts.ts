import type { LucideIcon } from "lucide-preact";
import { isRepeat } from "./presses";

export interface Command {
  name: string;
  /** Such as "B", "Shift+H" or "Ctrl+Z". The first is the one shown. */
  keys: string[];
  icon?: LucideIcon;
  /** From the keyboard, it is told which of its keys was pressed. */
  run(key?: string): void;
  /** For toggles and choices. */
  isOn?(): boolean;
  isEnabled?(): boolean;
  /** For small steps, such as Undo or a larger brush: a held key and a double click then repeat it. */
  repeats?: boolean;
}

const IS_MAC = /Mac/.test(navigator.userAgent);

export function keyName(keys: string): string {
  const arrows = keys
    .replace("ArrowUp", "↑")
    .replace("ArrowDown", "↓")
    .replace("ArrowLeft", "←")
    .replace("ArrowRight", "→");
  return IS_MAC ? arrows.replace("Ctrl+", "⌘") : arrows;
}

/** Whether the key is meant for a field, a list or a dialog. */
export function isTyping({ target, key, ctrlKey, metaKey }: KeyboardEvent): boolean {
  if (!(target instanceof HTMLElement)) return false;
  if (target.closest("dialog")) return true;
  if (target.matches("input[type=range], input[type=checkbox]")) return /^(Arrow|Page|Home|End)/.test(key);
  const activates = key === "Enter" && !ctrlKey && !metaKey;
  return target.matches("input, textarea, select") || (activates && target.matches("button, a"));
}

function spelling(event: KeyboardEvent): string {
  const isSign = event.key.length === 1 && !/[a-z]/i.test(event.key);
  // On many keyboards a sign such as "[" needs Shift or AltGr, which reports as Control and Alt.
  const control = (event.ctrlKey || event.metaKey) && !event.altKey;
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const modifiers = [
    control && "Ctrl",
    event.altKey && !isSign && "Alt",
    event.shiftKey && !isSign && "Shift",
  ];
  return [...modifiers.filter(Boolean), key].join("+");
}

export function listenForShortcuts(commands: () => Command[]): void {
  // A button that kept the focus after a click would take the next Enter for itself.
  addEventListener("click", ({ detail }) => {
    const focused = document.activeElement;
    if (detail && focused instanceof HTMLButtonElement && !focused.closest("dialog")) focused.blur();
  });
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || isTyping(event)) return;
    const pressed = spelling(event);
    const command = commands().find(({ keys }) => keys.includes(pressed));
    if (!command) return;
    event.preventDefault();
    if (isRepeat(event) && !command.repeats) return;
    if (command.isEnabled?.() ?? true) command.run(pressed);
  });
}
