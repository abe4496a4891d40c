import { Redo2, Undo2 } from "lucide-preact";
import type { Replica } from "../document/replica";
import type { Input } from "../viewport/input";
import type { Command } from "./shortcuts";
import { toast } from "./toasts";

/** A replica, or something that undoes more along with each patch. */
export type Undoer = Pick<Replica, "history" | "undo" | "isOverwritten">;

/** `revert` undoes the top of one of the history's stacks. */
export function undoCommands(
  { history, version }: Replica,
  inputs: Input[],
  revert: (stack: string[]) => void,
) {
  const reverting = (stack: string[]) => ({
    repeats: true,
    isEnabled: () => version.value >= 0 && stack.length > 0,
    run() {
      for (const input of inputs) input.cancel();
      revert(stack);
      for (const input of inputs) input.refresh();
    },
  });
  return {
    undo: { name: "Undo", keys: ["Ctrl+Z"], icon: Undo2, ...reverting(history.undoable) },
    redo: { name: "Redo", keys: ["Ctrl+Shift+Z", "Ctrl+Y"], icon: Redo2, ...reverting(history.redoable) },
  } satisfies Record<string, Command>;
}

/** A toast's button for one patch. It does nothing once that has been undone in another way. */
export function undoAction(replica: Undoer, patch: string | undefined) {
  return {
    name: "Undo",
    run() {
      if (!patch || !replica.history.undoable.includes(patch)) return;
      // The server would skip what was overwritten, and no later undo could bring that back.
      if (replica.isOverwritten(patch))
        toast("You have changed the same thing again since. Undo that first.");
      else replica.undo(patch);
    },
  };
}

/** Says what a patch did, and offers to undo it. */
export function announce(replica: Undoer, text: string, patch: string | undefined): void {
  toast(text, { action: undoAction(replica, patch) });
}
