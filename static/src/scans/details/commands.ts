import * as icons from "lucide-preact";
import { toggle } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import { toastError } from "../../ui/toasts";
import type { Relating } from "./relating";
import type { Sheet } from "./sheet";
import { optionsOf } from "./values";

/** `editor` gives the input in which the current cell is typed. */
export function tableCommands(sheet: Sheet, editor: () => HTMLInputElement | null, search: () => void) {
  const moving = (name: string, key: string, run: () => void) => ({ name, keys: [key], repeats: true, run });
  const digit = (key: string) => {
    const [options, input] = [sheet.field ? optionsOf(sheet.field) : [], editor()];
    if (options[Number(key) - 1]) sheet.pick(options[Number(key) - 1]);
    else if (input && !options.length) {
      input.focus();
      input.value = key;
      input.dispatchEvent(new InputEvent("input"));
    }
  };
  return {
    up: moving("Previous row", "ArrowUp", () => sheet.step(-1)),
    down: moving("Next row", "ArrowDown", () => sheet.step(1)),
    left: moving("Previous field", "ArrowLeft", () => sheet.stepAcross(-1)),
    right: moving("Next field", "ArrowRight", () => sheet.stepAcross(1)),
    moreAbove: moving("Choose the row above too", "Shift+ArrowUp", () => sheet.step(-1, true)),
    moreBelow: moving("Choose the row below too", "Shift+ArrowDown", () => sheet.step(1, true)),
    all: {
      name: "Choose all rows",
      keys: ["Ctrl+A"],
      run: () => sheet.choose(sheet.rows.value, sheet.rows.value[0]),
    },
    alike: { name: "Choose all of this category", keys: ["T"], run: () => sheet.chooseAlike() },
    pick: {
      name: "Pick a choice by its digit, or start a number",
      get keys() {
        return [...(sheet.field?.type === "number" && editor() ? "1234567890" : "123456789")];
      },
      run: (key = "1") => digit(key),
    },
    type: { name: "Type a value", keys: ["Enter"], run: () => editor()?.focus() },
    clear: { name: "Clear the value", keys: ["Delete", "Backspace"], run: () => sheet.clear() },
    next: {
      name: "Next that is required",
      keys: ["X"],
      icon: icons.CircleDashed,
      run: () => sheet.nextProblem(),
    },
    search: { name: "Search the labels", keys: ["/"], run: search },
    follow: {
      name: "The view follows the table",
      keys: ["F"],
      icon: icons.Crosshair,
      ...toggle(sheet.follows),
    },
  } satisfies Record<string, Command>;
}

export function relationCommands(relating: Relating, leave: () => void) {
  return {
    kind: { name: "Next kind of relation", keys: ["K"], run: () => relating.nextKind() },
    propose: {
      name: "Propose what stands or hangs on what",
      keys: ["G"],
      icon: icons.Sparkles,
      run: () => relating.propose().catch(toastError),
      isEnabled: () => relating.canPropose && !relating.isAsking.value,
    },
    accept: {
      name: "Accept the proposed relations",
      keys: ["Shift+G"],
      run: () => relating.accept(),
      isEnabled: () => relating.proposed.value.length > 0,
    },
    cancel: {
      name: "Cancel the relation, or drop those proposed",
      keys: ["Escape"],
      run: () =>
        relating.source ? relating.cancel() : relating.proposed.value.length ? relating.drop() : leave(),
    },
  } satisfies Record<string, Command>;
}
