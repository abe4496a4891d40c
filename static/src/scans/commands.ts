/** Everything that has a shortcut. Buttons, tooltips and the shortcut sheet all come from here. */

import type { Signal } from "@preact/signals";
import * as icons from "lucide-preact";
import { nudge, toggle } from "../ui/controls";
import type { Sheet } from "../ui/shortcut-sheet";
import type { Command } from "../ui/shortcuts";
import { toastError } from "../ui/toasts";
import { toolCommands } from "../ui/toolbar";
import { undoCommands } from "../ui/undoing";
import type { ShadingName } from "../viewport/shaders";
import { brushCommands, CREASE_DEGREES } from "../viewport/tools/settings";
import type { Coloring } from "./colors";
import type { Label } from "./labels";
import { TOOLS } from "./toolbox";
import type { Prompt, Workspace } from "./workspace";

export const SHADINGS: [ShadingName, string][] = [
  ["labels", "Labels on texture"],
  ["texture", "Texture alone"],
  ["shaded", "Shaded geometry"],
  ["wireframe", "Wireframe"],
];
export const COLORINGS: [Coloring, string][] = [
  ["part", "Colour by part"],
  ["object", "Colour by object"],
  ["category", "Colour by category"],
  ["unlabelled", "Colour what is left"],
];

export const POINTER: Sheet[string] = [
  { name: "Orbit, with any tool", keys: ["Space+drag"] },
  { name: "Orbit, with a mouse", keys: ["Right drag"] },
  { name: "Pan", keys: ["Space+Shift+drag"] },
  { name: "Zoom", keys: ["Scroll or pinch"] },
  { name: "Move", keys: ["W A S D"] },
  { name: "Move up or down", keys: ["PageUp PageDown"] },
];

function cycle<T>(state: Signal<T>, options: [T, string][]): void {
  state.value = options[(options.findIndex(([each]) => each === state.value) + 1) % options.length][0];
}

function paintCommands({ painter, toolbox }: Workspace) {
  const coarsen = (direction: number) => () => {
    if (toolbox.current.value === "flood")
      return nudge(painter.creaseDegrees, 5 * direction, CREASE_DEGREES.min, CREASE_DEGREES.max);
    painter.level.value = painter.segmentLevel;
    nudge(painter.level, direction, 0, (painter.segments.value?.levelCount ?? 1) - 1);
  };
  return {
    ...brushCommands(() => toolbox.radius),
    finer: { name: "Finer segments, or a tighter fill", keys: ["1"], repeats: true, run: coarsen(-1) },
    coarser: { name: "Coarser segments, or a looser fill", keys: ["2"], repeats: true, run: coarsen(1) },
    onlyUnlabelled: {
      name: "Paint only unlabelled faces",
      keys: ["U"],
      icon: icons.ShieldCheck,
      ...toggle(painter.onlyUnlabelled),
    },
    insideObject: {
      name: "Keep a part inside its object",
      keys: ["Shift+U"],
      icon: icons.SquareDashedBottom,
      ...toggle(painter.insideObject),
    },
    through: {
      name: "Lasso and rectangle reach hidden sides too",
      keys: ["T"],
      icon: icons.Layers,
      ...toggle(painter.through),
    },
    marksPrivate: {
      name: "Mark faces as private: exports drop their colour and texture",
      keys: ["Shift+P"],
      icon: icons.VenetianMask,
      ...toggle(painter.marksPrivate),
    },
    staysFlat: {
      name: "Flood fill does not follow curves",
      keys: ["Shift+K"],
      icon: icons.Minus,
      ...toggle(painter.staysFlat),
    },
    nearSurface: {
      name: "The brush skips what lies far behind",
      keys: ["Shift+T"],
      icon: icons.Magnet,
      ...toggle(painter.nearSurface),
    },
  } satisfies Record<string, Command>;
}

function labelCommands(workspace: Workspace) {
  const { scan, display, prompt } = workspace;
  const ask = (what: Prompt) => () => (prompt.value = what);
  const onActive = (run: (label: Label) => void, isOn?: (label: Label) => boolean) => ({
    run: () => scan.active && run(scan.active),
    isEnabled: () => scan.active !== undefined,
    isOn: isOn && (() => scan.active !== undefined && isOn(scan.active)),
  });
  const isolate = (label: Label) =>
    (display.isolated.value = display.isolatedLabel ? null : (label.owner ?? label).id);
  const step = (by: number) => () => {
    const painted = scan.labels.value.objects
      .flatMap((each) => [each, ...each.parts])
      .filter((each) => scan.isPainted(each));
    const at = painted.indexOf(scan.active as Label);
    scan.select(painted.at(at < 0 ? Math.min(by, 0) : (at + by) % painted.length)?.id ?? null);
  };
  return {
    label: { name: "Name a label to paint with", keys: ["N"], run: ask("label") },
    part: {
      name: "Add a part to this object",
      keys: ["Shift+N"],
      icon: icons.CornerDownRight,
      ...onActive(ask("part")),
    },
    search: { name: "Search the labels", keys: ["/"], run: ask("search") },
    previous: { name: "Previous label", keys: ["ArrowUp"], repeats: true, run: step(-1) },
    next: { name: "Next label", keys: ["ArrowDown"], repeats: true, run: step(1) },
    flyTo: {
      name: "Fly to the label",
      keys: ["Z"],
      icon: icons.Crosshair,
      ...onActive((label) => display.flyTo(label)),
    },
    isolate: {
      name: "Show only this object",
      keys: ["O"],
      icon: icons.Focus,
      ...onActive(isolate, () => display.isolatedLabel !== undefined),
    },
    hide: {
      name: "Hide or show",
      keys: ["H"],
      icon: icons.EyeOff,
      ...onActive(
        (label) => display.toggle(display.hidden, label),
        (label) => display.isHidden(label),
      ),
    },
    lock: {
      name: "Lock or unlock",
      keys: ["K"],
      icon: icons.Lock,
      ...onActive(
        (label) => display.toggle(display.locked, label),
        (label) => display.isLocked(label),
      ),
    },
    rename: { name: "Rename", keys: ["F2"], icon: icons.Pencil, ...onActive(ask("rename")) },
    merge: { name: "Merge into another label", keys: ["M"], icon: icons.Merge, ...onActive(ask("merge")) },
    move: {
      name: "Move to another object",
      keys: ["Shift+M"],
      icon: icons.FolderInput,
      ...onActive(ask("move")),
    },
    remove: {
      name: "Delete",
      keys: ["Delete", "Backspace"],
      icon: icons.Trash2,
      ...onActive((label) => workspace.outline.remove(label)),
    },
  } satisfies Record<string, Command>;
}

function viewCommands(workspace: Workspace) {
  const { display } = workspace;
  const { navigation } = display;
  return {
    overview: {
      name: "Show the whole scan",
      keys: ["0", "Home"],
      icon: icons.Maximize,
      run: () => navigation.overview(),
    },
    walk: {
      name: "Walk inside",
      keys: ["P"],
      icon: icons.Footprints,
      run: () => navigation.toggleWalking(),
      isOn: () => navigation.walking.value,
    },
    seeIn: {
      name: "See in through the near walls",
      keys: ["Shift+Y"],
      icon: icons.House,
      ...toggle(display.seeIn),
    },
    cut: {
      name: "Cut at a height",
      keys: ["Y"],
      icon: icons.Scissors,
      run: () => (display.cut.value = display.cut.value < 1 ? 1 : 0.6),
      isOn: () => display.cut.value < 1,
    },
    shading: { name: "Next way of drawing", keys: ["Q"], run: () => cycle(display.shading, SHADINGS) },
    coloring: { name: "Next way of colouring", keys: ["C"], run: () => cycle(display.coloring, COLORINGS) },
    fainter: {
      name: "Fainter labels",
      keys: ["-"],
      repeats: true,
      run: () => nudge(display.opacity, -0.1, 0.05, 1),
    },
    stronger: {
      name: "Stronger labels",
      keys: ["+", "="],
      repeats: true,
      run: () => nudge(display.opacity, 0.1, 0.05, 1),
    },
    showAll: {
      name: "Show all that is hidden",
      keys: ["Shift+H"],
      icon: icons.Eye,
      run: () => display.showAll(),
    },
    gap: {
      name: "Jump to the largest unlabelled patch",
      keys: ["J"],
      icon: icons.LocateFixed,
      run: () => workspace.showGap().catch(toastError),
    },
  } satisfies Record<string, Command>;
}

function generalCommands({ scan, input, prompt, toolbox }: Workspace) {
  const { replica } = scan.document;
  return {
    ...undoCommands(replica, [input], (stack) => {
      if (stack !== replica.history.undoable || !toolbox.smart.withdraw()) replica.undo(stack.at(-1));
    }),
    cancel: {
      name: "Cancel the gesture, or deselect",
      keys: ["Escape"],
      run: () => (input.isBusy ? input.cancel() : scan.select(null)),
    },
    frame: {
      name: "Up axis and unit",
      keys: ["Shift+F"],
      icon: icons.Axis3d,
      run: () => (prompt.value = "frame"),
    },
    finer: {
      name: "Finer triangles",
      keys: ["Shift+Z"],
      icon: icons.Pyramid,
      run: () => (prompt.value = "finer"),
      isEnabled: () => !scan.document.shownRevision,
    },
    help: { name: "Shortcuts", keys: ["?"], icon: icons.Keyboard, run: () => (prompt.value = "help") },
  } satisfies Record<string, Command>;
}

export function commandsOf(workspace: Workspace) {
  const tools = toolCommands(TOOLS, workspace.toolbox.current);
  const [paint, label, view, general] = [
    paintCommands(workspace),
    labelCommands(workspace),
    viewCommands(workspace),
    generalCommands(workspace),
  ];
  const groups: Record<string, Command[]> = {
    Tools: tools,
    Painting: Object.values(paint),
    Labels: Object.values(label),
  };
  return {
    tools,
    paint,
    label,
    view,
    general,
    /** Those of the Labels tab. */
    groups,
    /** Those of every tab. */
    shared: { Seeing: Object.values(view), General: Object.values(general) },
  };
}

export type Commands = ReturnType<typeof commandsOf>;
export type Panel = { workspace: Workspace; commands: Commands };
