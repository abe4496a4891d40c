import { context } from "../context";
import { sendAbandoned } from "../document/connection";
import { TeamState } from "../team/team-state";
import { show } from "../ui/app";
import { opening } from "../ui/opening";
import { ShortcutSheet } from "../ui/shortcut-sheet";
import { listenForShortcuts } from "../ui/shortcuts";
import { Tabs } from "../ui/tabs";
import { Toolbar } from "../ui/toolbar";
import { assisted } from "./assist/assisted";
import { rescanTab } from "./assist/rescan-tab";
import { boxesTab } from "./boxes/tab";
import { commandsOf, POINTER } from "./commands";
import { detailsTab } from "./details/tab";
import { labelsTab } from "./labels-tab";
import { motionTab } from "./motion/tab";
import { FrameDialog, StatusBar, TopBar } from "./panels/bars";
import { Stage } from "./panels/stage";
import { photoCommands } from "./photos/panel";
import { Photos } from "./photos/photos";
import { reviewing } from "./reviewing";
import type { TabbedPanel } from "./tab";
import { Workspace } from "./workspace";

function commandGroups({ commands, tabs, team, viewer }: TabbedPanel) {
  return {
    ...tabs.current.groups,
    Tabs: tabs.commands,
    ...commands.shared,
    ...(viewer && { Photos: Object.values(viewer.commands) }),
    Review: Object.values(team.commands),
  };
}

function Tools({ tabs }: TabbedPanel) {
  return <Toolbar tools={tabs.current.tools} />;
}

function Sidebar({ tabs, ...panel }: TabbedPanel) {
  const tab = tabs.current;
  return <tab.Sidebar {...panel} />;
}

function Dialogs(panel: TabbedPanel) {
  const { workspace, tabs } = panel;
  const { prompt } = workspace;
  const sheet = { Pointer: [...POINTER, ...tabs.current.gestures], ...commandGroups(panel) };
  if (prompt.value === "help") return <ShortcutSheet groups={sheet} onClose={() => (prompt.value = null)} />;
  return prompt.value === "frame" ? <FrameDialog workspace={workspace} /> : null;
}

await opening(context.scan.name, async () => {
  const workspace = await Workspace.open();
  const commands = commandsOf(workspace);
  const makers = [
    assisted(labelsTab),
    ...(workspace.details.isInUse ? [detailsTab] : []),
    boxesTab,
    motionTab,
    rescanTab,
  ];
  const tabs = new Tabs(makers.map((make) => make({ workspace, commands })));
  const photos = context.scan.hasPhotos ? new Photos(workspace) : undefined;
  const viewer = photos && { photos, commands: photoCommands(photos) };
  const panel = { workspace, commands, tabs, viewer, team: new TeamState(reviewing(workspace, tabs)) };
  listenForShortcuts(() => Object.values(commandGroups(panel)).flat());
  show(
    <div class="workspace">
      <TopBar {...panel} />
      <Tools {...panel} />
      <Stage {...panel} />
      <Sidebar {...panel} />
      <StatusBar {...panel} />
      <Dialogs {...panel} />
    </div>,
  );
  void sendAbandoned(context.scan.document);
});
