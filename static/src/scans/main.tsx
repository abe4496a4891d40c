import { LoaderCircle, TriangleAlert } from "lucide-preact";
import { context } from "../context";
import { sendAbandoned } from "../document/connection";
import { show } from "../ui/app";
import { Empty } from "../ui/controls";
import { ShortcutSheet } from "../ui/shortcut-sheet";
import { listenForShortcuts } from "../ui/shortcuts";
import { commandsOf, type Panel } from "./commands";
import { FrameDialog, StatusBar, Toolbar, TopBar } from "./panels/bars";
import { Sidebar } from "./panels/sidebar";
import { Stage } from "./panels/stage";
import { Workspace } from "./workspace";

function Dialogs({ workspace, commands }: Panel) {
  const { prompt } = workspace;
  if (prompt.value === "help")
    return <ShortcutSheet groups={commands.sheet} onClose={() => (prompt.value = null)} />;
  return prompt.value === "frame" ? <FrameDialog workspace={workspace} /> : null;
}

show(
  <div class="empty whole-page" role="status">
    <LoaderCircle class="spin" />
    Opening {context.scan.name}…
  </div>,
);

try {
  const workspace = await Workspace.open();
  const panel = { workspace, commands: commandsOf(workspace) };
  listenForShortcuts(() => panel.commands.all);
  show(
    <div class="workspace">
      <TopBar {...panel} />
      <Toolbar {...panel} />
      <Stage {...panel} />
      <Sidebar {...panel} />
      <StatusBar {...panel} />
      <Dialogs {...panel} />
    </div>,
  );
  void sendAbandoned(context.scan.document);
} catch (error) {
  show(
    <Empty icon={TriangleAlert} title={`${context.scan.name} could not be opened`}>
      <p>{(error as Error).message}</p>
      <a class="button" href={location.href}>
        Try again
      </a>
    </Empty>,
  );
}
