import { effect, untracked } from "@preact/signals";
import { LoaderCircle } from "lucide-preact";
import { context } from "../context";
import { sendAbandoned } from "../document/connection";
import { TeamState } from "../team/team-state";
import { show } from "../ui/app";
import { counted } from "../ui/format";
import { opening } from "../ui/opening";
import { SaveStatus } from "../ui/saving";
import { ShortcutSheet } from "../ui/shortcut-sheet";
import { listenForShortcuts } from "../ui/shortcuts";
import { Tabs } from "../ui/tabs";
import { toastError } from "../ui/toasts";
import { Toolbar, toolCommand } from "../ui/toolbar";
import { WorkspaceBar } from "../ui/workspace-bar";
import { type Commands, commandsOf, showsHelp } from "./commands";
import { masksTab } from "./masks/tab";
import { Stage } from "./panels/stage";
import { partsTab } from "./parts/tab";
import { poseTab } from "./pose/tab";
import { announcePredictions, PredictionDialog } from "./predictions";
import { reviewing } from "./reviewing";
import { stepsTab } from "./steps/tab";
import { strokesTab } from "./strokes/tab";
import { type Tab, Workspace } from "./workspace";
import "../styles/manuals.css";

const POINTER = [
  { name: "Pan the page, or orbit the model", keys: ["Space+drag"] },
  { name: "Pan the model", keys: ["Space+Shift+drag"] },
  { name: "Zoom", keys: ["Scroll or pinch"] },
];

interface Props {
  workspace: Workspace;
  tabs: Tabs<Tab>;
  commands: Commands;
  team: TeamState;
}

function commandGroups({ workspace, tabs, commands, team }: Props) {
  const tab = tabs.current;
  const tools = tab.tools.map((tool) =>
    toolCommand(
      tool,
      () => workspace.useTool(tab.name, tool.name),
      () => workspace.toolOf(tab) === tool,
    ),
  );
  return {
    Tools: tools,
    [tab.name]: tab.commands,
    Tabs: tabs.commands,
    General: Object.values(commands),
    Review: Object.values(team.commands),
  };
}

function Page(props: Props) {
  const { workspace, tabs, commands } = props;
  const [tab, groups] = [tabs.current, commandGroups(props)];
  return (
    <div class="workspace manual">
      <WorkspaceBar
        about={context.manual}
        list="manuals/"
        team={props.team}
        tabs={tabs.commands}
        buttons={[
          ...(context.manual.hasPredictions ? [commands.predictions] : []),
          commands.undo,
          commands.redo,
          commands.help,
        ]}
      />
      <Toolbar tools={groups.Tools} />
      <Stage workspace={workspace} tab={tab} commands={commands} />
      <aside class="sidebar">
        <tab.Sidebar />
      </aside>
      <StatusBar {...props} />
      <PredictionDialog manual={workspace.manual} />
      {showsHelp.value && (
        <ShortcutSheet
          groups={{ Pointer: [...POINTER, ...(tab.gestures ?? [])], ...groups }}
          onClose={() => (showsHelp.value = false)}
        />
      )}
    </div>
  );
}

function StatusBar({ workspace, tabs }: Props) {
  const { manual, filler, joiner } = workspace;
  const pieces = manual.steps.flatMap((step) => step.pieces);
  const done = (kind: "mask" | "pose") => pieces.filter((piece) => manual.row(kind, piece.id)).length;
  return (
    <footer class="status-bar" aria-busy={filler.isBusy || joiner.isBusy || manual.isBusy}>
      <span class="hint clip">{workspace.toolOf(tabs.current).hint()}</span>
      {manual.isBusy && <LoaderCircle class="spin" aria-label="Working" />}
      <span class="progress">
        {pieces.length > 0 &&
          `${counted(pieces.length, "piece")}: ${done("mask")} masked, ${done("pose")} posed`}
      </span>
      <SaveStatus sync={manual.document.sync} />
    </footer>
  );
}

await opening(context.manual.name, async () => {
  const workspace = await Workspace.open();
  const { page, model } = workspace;
  const commands = commandsOf(workspace);
  const tabs = new Tabs(
    [partsTab, stepsTab, strokesTab, masksTab, poseTab].map((make) => make(workspace, commands)),
  );
  const props = { workspace, tabs, commands, team: new TeamState(reviewing(workspace, tabs)) };
  effect(() => void (model.styling.value = tabs.current.styling));
  effect(() => void (page.layers.value = tabs.current.layers()));
  effect(() => {
    const tool = workspace.toolOf(tabs.current);
    untracked(() => {
      page.input.use(tool.page ?? {});
      model.input.use(tool.model ?? {});
    });
  });
  listenForShortcuts(() => Object.values(commandGroups(props)).flat());
  show(<Page {...props} />);
  if (context.manual.hasPredictions) announcePredictions(workspace.manual).catch(toastError);
  void sendAbandoned(context.manual.document);
});
