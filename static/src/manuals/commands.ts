/** The shortcuts that every tab has. */

import { signal } from "@preact/signals";
import * as icons from "lucide-preact";
import type { Command } from "../ui/shortcuts";
import { PAGES } from "./manual";
import { showPredictions } from "./predictions";
import type { Workspace } from "./workspace";

export const showsHelp = signal(false);
export const MAX_RADIUS = 200;

export function commandsOf(workspace: Workspace) {
  const { manual, page, model, brushRadius } = workspace;
  const { history, version } = manual.document.replica;
  const inputs = [page.input, model.input];
  const reverting = (stack: string[]) => ({
    isEnabled: () => version.value >= 0 && stack.length > 0,
    run() {
      for (const input of inputs) input.cancel();
      manual.revert(stack);
      for (const input of inputs) input.refresh();
    },
  });
  const turning = (by: number) => ({
    isEnabled: () => page.page.value + by in PAGES,
    run: () => page.show(page.page.value + by),
  });
  const stepping = (by: number) => {
    const next = () => manual.steps[(manual.step?.number ?? 0) - 1 + by];
    return { isEnabled: () => Boolean(next()), run: () => (manual.stepId.value = next().id) };
  };
  const cycling = (by: number) => () => {
    const { step, piece } = manual;
    if (step && piece)
      manual.selectPiece(step.pieces.at((step.pieces.indexOf(piece) + by) % step.pieces.length) ?? piece);
  };
  const resizing = (by: number) => () =>
    (brushRadius.value = Math.min(
      Math.max(brushRadius.value + by * Math.ceil(brushRadius.value / 5), 1),
      MAX_RADIUS,
    ));
  return {
    previousPage: { name: "Previous page", keys: [","], icon: icons.ChevronLeft, ...turning(-1) },
    nextPage: { name: "Next page", keys: ["."], icon: icons.ChevronRight, ...turning(1) },
    previousStep: { name: "Previous step", keys: ["ArrowLeft"], icon: icons.ChevronLeft, ...stepping(-1) },
    nextStep: { name: "Next step", keys: ["ArrowRight"], icon: icons.ChevronRight, ...stepping(1) },
    previousPiece: { name: "Previous piece", keys: ["ArrowUp"], run: cycling(-1) },
    nextPiece: { name: "Next piece", keys: ["ArrowDown"], run: cycling(1) },
    showStep: {
      name: "Zoom to the step",
      keys: ["Z"],
      icon: icons.ScanSearch,
      run: () => workspace.showStep(),
      isEnabled: () => Boolean(manual.step),
    },
    showPage: {
      name: "Show the whole page",
      keys: ["Shift+Z"],
      icon: icons.File,
      run: () => page.show(page.page.value),
    },
    showModel: {
      name: "Fit the model in view",
      keys: ["0", "Home"],
      icon: icons.Maximize,
      run: () => model.frame(),
    },
    explode: {
      name: "Explode, or assemble",
      keys: ["E"],
      run() {
        model.explosion.value = model.explosion.value ? 0 : 0.6;
        model.frame();
      },
    },
    smaller: { name: "Smaller brush", keys: ["["], run: resizing(-1) },
    larger: { name: "Larger brush", keys: ["]"], run: resizing(1) },
    predictions: {
      name: "Go through a model's predictions",
      keys: ["Shift+I"],
      icon: icons.BrainCircuit,
      run: () => showPredictions(manual),
    },
    undo: { name: "Undo", keys: ["Ctrl+Z"], icon: icons.Undo2, ...reverting(history.undoable) },
    redo: {
      name: "Redo",
      keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
      icon: icons.Redo2,
      ...reverting(history.redoable),
    },
    cancel: {
      name: "Cancel the gesture, dismiss a proposal, or deselect",
      keys: ["Escape"],
      run() {
        if (!inputs.some((input) => input.isBusy)) {
          manual.selectedIds.value = [];
          workspace.dismissProposal();
        }
        for (const input of inputs) input.cancel();
      },
    },
    help: { name: "Shortcuts", keys: ["?"], icon: icons.Keyboard, run: () => (showsHelp.value = true) },
  } satisfies Record<string, Command>;
}

export type Commands = ReturnType<typeof commandsOf>;
