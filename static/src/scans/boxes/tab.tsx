import { toolCommands } from "../../ui/toolbar";
import type { Panel } from "../commands";
import { lookingCommands } from "../panels/placing";
import { TabGuide } from "../panels/tab-guide";
import type { Tab } from "../tab";
import { boxCommands } from "./commands";
import { BoxEditor } from "./editor";
import { BoxDrawing } from "./overlay";
import { BoxOptions, BoxSidebar } from "./panel";
import { BOX_TOOLS, BoxTools } from "./tools";

export function boxesTab({ workspace, commands: shared }: Panel): Tab {
  const editor = new BoxEditor(workspace);
  const [pointer, commands] = [new BoxTools(editor), boxCommands(editor)];
  const tools = toolCommands(BOX_TOOLS, pointer.current);
  return {
    name: "Boxes",
    key: "Shift+B",
    open: () => pointer.use(),
    tools,
    groups: { Tools: tools, Boxes: Object.values(commands), Labels: lookingCommands(shared) },
    gestures: [
      { name: "Make a side the front", keys: ["Click"] },
      { name: "Select what is inside the box", keys: ["Ctrl+click"] },
    ],
    hint() {
      if (!editor.labels.length)
        return "Nothing is painted yet. Boxes are fitted to what the Labels tab paints.";
      if (!editor.label) return "Press Enter to go through the boxes, or click an object.";
      const handle = pointer.handles.find(({ id }) => id === pointer.hovered.value);
      return handle?.hint ?? BOX_TOOLS[pointer.current.value].hint;
    },
    Options: () => <BoxOptions commands={commands} />,
    Overlay: () => (
      <>
        <BoxDrawing editor={editor} tools={pointer} />
        <TabGuide id="boxes" title="Checking boxes">
          <li>Each object has a box already. See that its arrows point to its front and its top.</li>
          <li>
            If not, press <kbd>F</kbd> or <kbd>U</kbd>, or click the side that is the front.
          </li>
          <li>
            <kbd>Enter</kbd> accepts it and goes to the next.
          </li>
        </TabGuide>
      </>
    ),
    Sidebar: () => <BoxSidebar editor={editor} commands={commands} />,
  };
}
