import type { Panel } from "./commands";
import { Outline } from "./panels/outline";
import type { Tab } from "./tab";
import { TOOLS } from "./toolbox";
import { picker } from "./tools/picking";

/** A tab in which labels are only selected and looked at. */
export function selectingTab({ workspace, commands }: Panel): Omit<Tab, "name" | "key"> {
  const { search, previous, next, flyTo, isolate, hide } = commands.label;
  return {
    open: () => void workspace.input.use(picker(workspace.scan, workspace.display)),
    tools: [flyTo, isolate, hide],
    groups: { Labels: [search, previous, next, flyTo, isolate, hide] },
    gestures: [],
    hint: () => TOOLS.select.hint,
    Options: () => <div class="options" />,
    Overlay: () => null,
    Sidebar: () => (
      <aside class="sidebar">
        <Outline workspace={workspace} />
      </aside>
    ),
  };
}
