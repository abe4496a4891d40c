import { stopAll } from "../../ui/stopping";
import { toolCommands } from "../../ui/toolbar";
import type { Panel } from "../commands";
import { lookingCommands } from "../panels/placing";
import { TabGuide } from "../panels/tab-guide";
import type { Tab } from "../tab";
import { motionCommands } from "./commands";
import { MotionEditor, NOTHING_MOVES } from "./editor";
import { showInsides } from "./insides";
import { MotionDrawing } from "./overlay";
import { MotionOptions, MotionSidebar } from "./panel";
import { MOTION_TOOLS, MotionTools } from "./tools";
import { TrialCard } from "./trial-card";

export function motionTab({ workspace, commands: shared }: Panel): Tab {
  const editor = new MotionEditor(workspace);
  const pointer = new MotionTools(editor);
  const commands = motionCommands(editor, pointer, shared.general.cancel);
  const tools = toolCommands(MOTION_TOOLS, pointer.current);
  return {
    name: "Motion",
    key: "Shift+J",
    open() {
      const stopEditor = editor.use();
      return stopAll(pointer.use(), showInsides(editor.simulation), stopEditor);
    },
    present: (object) => editor.player.play("all", object.parts),
    tools,
    groups: { Tools: tools, Motion: Object.values(commands), Labels: lookingCommands(shared) },
    gestures: [{ name: "Drag a part shut, with its tool", keys: ["Shift+drag"] }],
    hint() {
      const handle = pointer.handles.find(({ id }) => id === pointer.hovered.value);
      if (editor.part || pointer.current.value === "base")
        return (handle ?? MOTION_TOOLS[pointer.current.value]).hint;
      return editor.structure.movingParts.length
        ? "Press Enter to go through the moving parts, or click one."
        : NOTHING_MOVES;
    },
    Options: () => <MotionOptions editor={editor} commands={commands} />,
    Overlay: () => (
      <>
        <MotionDrawing editor={editor} tools={pointer} />
        <TrialCard simulation={editor.simulation} />
        <TabGuide id="motion" title="Making parts move">
          <li>
            <kbd>Enter</kbd> goes to a door or a drawer, and shows how it most likely moves.
          </li>
          <li>
            If that is right, <kbd>Enter</kbd> accepts it and goes on. <kbd>N</kbd> shows the next suggestion.
          </li>
          <li>
            To adjust it, pick an edge (<kbd>E</kbd>), or drag the part to its limit (<kbd>G</kbd>).
          </li>
        </TabGuide>
      </>
    ),
    Sidebar: () => <MotionSidebar editor={editor} commands={commands} />,
  };
}
