/** While the front view is open, it takes over its tab's canvas, tools, keys and sidebar. */

import {
  Archive,
  Circle,
  CircleAlert,
  LoaderCircle,
  Lock,
  MousePointer2,
  PanelBottom,
  PanelLeft,
  PanelRight,
  PanelTop,
  Rotate3d,
  SeparatorHorizontal,
  SeparatorVertical,
  Square,
  Trash2,
  X,
} from "lucide-preact";
import { CommandButton, IconButton, keepFocus, MainButton } from "../../ui/controls";
import { counted } from "../../ui/format";
import type { Command } from "../../ui/shortcuts";
import { toolCommands } from "../../ui/toolbar";
import type { Scan } from "../scan";
import type { Tab } from "../tab";
import { FrontCanvas } from "./canvas";
import { type FrontEditor, SIDES } from "./editor";
import type { Opens } from "./outlines";
import "../../styles/fronts.css";

const TOOLS = {
  adjust: { name: "Drag a seam, or draw a rectangle", key: "A", icon: MousePointer2 },
  rectangle: { name: "Draw a rectangle", key: "R", icon: Square },
  circle: { name: "Draw a circle", key: "C", icon: Circle },
};
const OPENINGS = {
  left: { name: "Door, hinged at the left", key: "ArrowLeft", icon: PanelLeft, text: "Left" },
  right: { name: "Door, hinged at the right", key: "ArrowRight", icon: PanelRight, text: "Right" },
  top: { name: "Flap, hinged at the top", key: "ArrowUp", icon: PanelTop, text: "Top" },
  bottom: { name: "Flap, hinged at the bottom", key: "ArrowDown", icon: PanelBottom, text: "Bottom" },
  drawer: { name: "Drawer", key: "D", icon: Archive, text: "Drawer" },
  fixed: { name: "Fixed panel", key: "F", icon: Lock, text: "Fixed" },
};

export function withFrontView(tab: Tab, editor: FrontEditor, scan: Scan): Tab {
  const [commands, isOpen] = [frontCommands(editor), () => editor.subject.value !== null];
  const openings = Object.entries(OPENINGS).map(([opens, { key, ...about }]) => ({
    ...about,
    keys: [key],
    run: () => editor.setOpens(opens as Opens),
    isOn: () => editor.outlines.value[editor.target]?.opens === opens,
  }));
  const tools = [...toolCommands(TOOLS, editor.tool), commands.upright, commands.level, commands.remove];
  return {
    ...tab,
    open() {
      const leave = tab.open?.();
      return () => {
        editor.close();
        leave?.();
      };
    },
    get tools() {
      return isOpen() ? tools : tab.tools;
    },
    get groups() {
      return isOpen()
        ? { "Front view": [...new Set([...tools, ...openings, ...Object.values(commands)])] }
        : tab.groups;
    },
    hint: () => (isOpen() ? hint(editor) : tab.hint()),
    Options(props) {
      if (!isOpen()) return <tab.Options {...props} />;
      return (
        <div class="options" role="toolbar" aria-label="How it opens">
          <strong>Opens</strong>
          {openings.map((command) => (
            <CommandButton key={command.name} command={command} text={command.text} />
          ))}
          <div class="button-row push">
            <CommandButton command={commands.nextSide} text="Next side" />
          </div>
        </div>
      );
    },
    Overlay(props) {
      if (!isOpen()) return <tab.Overlay {...props} />;
      const [front, problem] = [editor.draft.value?.front, editor.problem.value];
      return (
        <div class="front-view">
          {front ? (
            <FrontCanvas editor={editor} front={front} />
          ) : (
            <p class={problem ? "problem" : "muted"} role={problem ? "alert" : "status"}>
              {problem ? <CircleAlert /> : <LoaderCircle class="spin" />} {problem || "Drawing it flat"}
            </p>
          )}
        </div>
      );
    },
    Sidebar: (props) =>
      isOpen() ? (
        <FrontSidebar editor={editor} scan={scan} apply={commands.apply} />
      ) : (
        <tab.Sidebar {...props} />
      ),
  };
}

function frontCommands(editor: FrontEditor) {
  return {
    upright: {
      name: "Add an upright seam at the pointer",
      keys: ["V"],
      icon: SeparatorVertical,
      run: () => editor.addSeam(0),
    },
    level: {
      name: "Add a level seam at the pointer",
      keys: ["H"],
      icon: SeparatorHorizontal,
      run: () => editor.addSeam(1),
    },
    remove: {
      name: "Remove the seam, or the outline",
      keys: ["Delete", "Backspace"],
      icon: Trash2,
      run: () => editor.remove(),
    },
    nextSide: { name: "Show the next side", keys: ["N"], icon: Rotate3d, run: () => editor.showNextSide() },
    undo: { name: "Undo in the front view", keys: ["Ctrl+Z"], repeats: true, run: () => editor.undo() },
    redo: {
      name: "Redo in the front view",
      keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
      repeats: true,
      run: () => editor.redo(),
    },
    apply: { name: "Make the parts", keys: ["Enter"], run: () => editor.apply() },
    back: { name: "Cancel, or close the front view", keys: ["Escape"], run: () => editor.back() },
  } satisfies Record<string, Command>;
}

function hint(editor: FrontEditor): string {
  if (editor.isApplying.value) return "Making the parts…";
  if (editor.tool.value !== "adjust") return `Drag to draw a ${editor.tool.value}.`;
  if (editor.seam.length > 1)
    return "Drag the seam, or one side of it with Shift. Delete joins the two sides.";
  if (editor.seam.length) return "Drag the edge.";
  if (editor.target < 0) return "Drag to draw a rectangle. Scroll to zoom. Enter makes the parts.";
  return "An arrow key hinges it on that side; D is a drawer, F fixed. V and H add a seam. Delete removes it.";
}

function FrontSidebar({ editor, scan, apply }: { editor: FrontEditor; scan: Scan; apply: Command }) {
  const [subject, outlines, count] = [editor.subject.value, editor.outlines.value, editor.changeCount];
  return (
    <aside class="sidebar review" aria-label="Front view">
      <header>
        <h2 class="clip">
          {subject?.object.name} · {SIDES[subject?.side ?? 0]}
        </h2>
        <IconButton icon={X} name="Close the front view" keys="Escape" onClick={() => editor.close()} />
      </header>
      {editor.draft.value && (
        <p class="review-state muted">
          {outlines.length
            ? "Point at an outline, and press a key to say how it opens. Nothing changes until Enter."
            : "No door or drawer was found here. Drag a rectangle around them all, then cut it with V and H."}
        </p>
      )}
      <div class="rows">
        {outlines.map(({ bounds, opens, label }, i) => (
          <div key={i} class="row proposed">
            <button
              type="button"
              aria-current={i === editor.target}
              onMouseDown={keepFocus}
              onClick={() => (editor.selected.value = i)}
            >
              <span class="clip">{OPENINGS[opens].name}</span>
              <small>
                {[0, 1].map((k) => Math.round(100 * (bounds[k + 2] - bounds[k]))).join(" × ")} cm ·{" "}
                {scan.labels.value.get(label)?.name ?? "new"}
              </small>
            </button>
          </div>
        ))}
      </div>
      <div class="review-actions">
        <MainButton command={apply} text={count ? `Apply ${counted(count, "change")}` : "Close"} />
      </div>
    </aside>
  );
}
