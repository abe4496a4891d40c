import * as icons from "lucide-preact";
import type { Command } from "../../ui/shortcuts";
import { toastError } from "../../ui/toasts";
import { withNextFront, withNextUp } from "./box";
import type { BoxEditor, Fit, View } from "./editor";

export function boxCommands(editor: BoxEditor) {
  const { input } = editor.workspace;
  const isEnabled = () => editor.box !== undefined && !editor.draft.value;
  const fit = (how: Fit) => ({ isEnabled, run: () => editor.refit(how).catch(toastError) });
  const look = (view: View) => ({ isEnabled, run: () => editor.look(view) });
  return {
    accept: {
      name: "Accept the box, and go to the next",
      keys: ["Enter"],
      icon: icons.Check,
      run: () => input.isBusy || editor.accept().catch(toastError),
    },
    front: {
      name: "Next side as the front",
      keys: ["F"],
      icon: icons.RotateCw,
      isEnabled,
      run: () => editor.change(withNextFront),
    },
    up: {
      name: "Next side as the top",
      keys: ["U"],
      icon: icons.ArrowUpFromLine,
      isEnabled,
      run: () => editor.change(withNextUp),
    },
    fromTop: { name: "Look from the top", keys: ["1"], icon: icons.PanelTop, ...look("top") },
    fromFront: { name: "Look from the front", keys: ["2"], icon: icons.Square, ...look("front") },
    fromSide: { name: "Look from the side", keys: ["3"], icon: icons.PanelRight, ...look("side") },
    upright: { name: "Fit an upright box", keys: ["4"], icon: icons.Box, ...fit("upright") },
    free: { name: "Fit a box at any tilt", keys: ["5"], icon: icons.Diamond, ...fit("free") },
    aligned: { name: "Fit a box along the axes", keys: ["6"], icon: icons.Axis3d, ...fit("aligned") },
  } satisfies Record<string, Command>;
}

export type BoxCommands = ReturnType<typeof boxCommands>;
