/** The shortcuts that every tab has. */

import { signal } from "@preact/signals";
import * as icons from "lucide-preact";
import type { Command } from "../ui/shortcuts";
import { undoCommands } from "../ui/undoing";
import { brushCommands } from "../viewport/tools/settings";
import { PAGES } from "./manual";
import { showPredictions } from "./predictions";
import type { Workspace } from "./workspace";

export const showsHelp = signal(false);

export function commandsOf(workspace: Workspace) {
  const { manual, page, model, brushRadius } = workspace;

  const inputs = [page.input, model.input];
  const turning = (by: number) => ({
    repeats: true,
    isEnabled: () => page.page.value + by in PAGES,
    run: () => page.show(page.page.value + by),
  });
  const stepping = (by: number) => {
    const next = () => manual.steps[(manual.step?.number ?? 0) - 1 + by];
    return { repeats: true, isEnabled: () => Boolean(next()), run: () => (manual.stepId.value = next().id) };
  };
  const cycling = (by: number) => () => {
    const { step, piece } = manual;
    if (step && piece)
      manual.selectPiece(step.pieces.at((step.pieces.indexOf(piece) + by) % step.pieces.length) ?? piece);
  };
  return {
    previousPage: { name: "Previous page", keys: [","], icon: icons.ChevronLeft, ...turning(-1) },
    nextPage: { name: "Next page", keys: ["."], icon: icons.ChevronRight, ...turning(1) },
    previousStep: { name: "Previous step", keys: ["ArrowLeft"], icon: icons.ChevronLeft, ...stepping(-1) },
    nextStep: { name: "Next step", keys: ["ArrowRight"], icon: icons.ChevronRight, ...stepping(1) },
    previousPiece: { name: "Previous piece", keys: ["ArrowUp"], repeats: true, run: cycling(-1) },
    nextPiece: { name: "Next piece", keys: ["ArrowDown"], repeats: true, run: cycling(1) },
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
    complete: {
      name: "Propose the masks and poses that the step lacks, from those that it has",
      keys: ["Shift+K"],
      icon: icons.WandSparkles,
      isEnabled: () => Boolean(manual.step),
      run() {
        if (manual.step) workspace.proposer.complete(manual.step);
        if (workspace.proposer.subject) location.hash = "#steps";
      },
    },
    ...brushCommands(() => brushRadius),
    predictions: {
      name: "Go through a model's predictions",
      keys: ["Shift+I"],
      icon: icons.BrainCircuit,
      run: () => showPredictions(manual),
    },
    ...undoCommands(manual.document.replica, inputs, (stack) => manual.revert(stack)),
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
