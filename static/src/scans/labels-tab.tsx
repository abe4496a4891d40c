import type { Panel } from "./commands";
import { Sidebar } from "./panels/sidebar";
import { Cursor, ToolOptions } from "./panels/stage";
import { TabGuide } from "./panels/tab-guide";
import type { Tab } from "./tab";
import { TOOLS } from "./toolbox";
import type { Workspace } from "./workspace";

export function labelsTab({ workspace, commands }: Panel): Tab {
  const { inUse } = workspace.toolbox;
  return {
    name: "Labels",
    key: "Shift+L",
    open() {
      inUse.value = true;
      return () => (inUse.value = false);
    },
    tools: commands.tools,
    groups: commands.groups,
    gestures: [
      { name: "Erase with any tool", keys: ["Shift+drag"] },
      { name: "Pick a label with any tool", keys: ["Ctrl+click"] },
    ],
    hint: () => paintingHint(workspace),
    Options: ToolOptions,
    Overlay,
    Sidebar,
  };
}

function Overlay({ workspace }: Panel) {
  return (
    <>
      <Cursor workspace={workspace} />
      <TabGuide id="scan" title="Painting a scan">
        <li>
          Press <kbd>N</kbd> and name a thing: “chair”, or “cabinet 1: door” for a part.
        </li>
        <li>
          Drag over it. <kbd>1</kbd> and <kbd>2</kbd> make segments finer and coarser; <kbd>Shift</kbd>{" "}
          erases. Or press <kbd>Shift+G</kbd>, and one click selects a whole thing.
        </li>
        <li>
          Hold <kbd>Space</kbd> and drag to look around. Scroll to zoom.
        </li>
      </TabGuide>
    </>
  );
}

function paintingHint({ scan, input, toolbox, painter, display: { navigation } }: Workspace): string {
  const at = input.pointer.value;
  let hint = TOOLS[at?.control ? "pick" : toolbox.current.value].hint;
  if (toolbox.paints && !at?.control && painter.marksPrivate.value)
    hint = hint.replace("{}", at?.shift ? "make faces public again" : "mark faces as private");
  else if (toolbox.paints && !at?.control) {
    hint = hint.replace("{}", () => (at?.shift ? "erase" : `paint ${scan.active?.fullName}`));
    if (!scan.active && !at?.shift) hint = "Press N to name a label, or choose one in the outline.";
  }
  if (toolbox.current.value !== "select")
    hint += navigation.walking.value ? " W A S D walks; Space+drag looks around." : " Space+drag orbits.";
  return hint;
}
