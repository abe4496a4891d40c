/** The bars above, beside and below the canvas. */

import { Vector3 } from "three";
import type { FrameRecord } from "../../api-types";
import { context } from "../../context";
import { ONLY } from "../../document/patch";
import type { TeamState } from "../../team/team-state";
import { CommandButton, Dialog, Meter, Select } from "../../ui/controls";
import { percent, UNITS } from "../../ui/format";
import { SaveStatus } from "../../ui/saving";
import { WorkspaceBar } from "../../ui/workspace-bar";
import { describeFrame, UPS } from "../frame";
import type { Tab, TabbedPanel } from "../tab";
import type { Workspace } from "../workspace";
import { FinerButton, FinerDialog } from "./finer";

export function TopBar({ workspace, commands, tabs, team }: TabbedPanel & { team: TeamState }) {
  const [{ scan, prompt }, { general }] = [workspace, commands];
  return (
    <WorkspaceBar
      about={context.scan}
      team={team}
      tabs={tabs.commands}
      buttons={[general.undo, general.redo, general.help]}
    >
      <FinerButton workspace={workspace} commands={commands} />
      {prompt.value === "finer" && <FinerDialog workspace={workspace} />}
      <CommandButton command={general.frame} text={describeFrame(scan.frame.value)} />
    </WorkspaceBar>
  );
}

export function StatusBar({ workspace, commands, tabs }: TabbedPanel) {
  const { scan } = workspace;
  return (
    <footer class="status-bar">
      <Hint workspace={workspace} tab={tabs.current} />
      <span class="progress">
        <Meter share={scan.labelledShare} name="Share of the area labelled" />
        {percent(scan.labelledShare)} labelled
        <CommandButton command={commands.view.gap} />
      </span>
      <SaveStatus sync={scan.document.sync} />
    </footer>
  );
}

function Hint({ workspace: { scan, input, display }, tab }: { workspace: Workspace; tab: Tab }) {
  const at = input.pointer.value;
  const { viewport } = display;
  const face = at && !viewport.isMoving ? viewport.visibleFaces.faceAt(at.x, at.y) : -1;
  return (
    <>
      <span class="hint clip">{tab.hint()}</span>
      <span class="under-pointer clip">{face >= 0 && (scan.labelAt(face)?.fullName ?? "unlabelled")}</span>
    </>
  );
}

export function FrameDialog({ workspace: { scan, prompt } }: { workspace: Workspace }) {
  const frame = scan.frame.value;
  const set = (fields: Partial<FrameRecord>) => scan.edit([{ op: "set", kind: "frame", id: ONLY, fields }]);
  const [width, depth, height] = scan.surface.bounds
    .getSize(new Vector3())
    .toArray()
    .map((side) => side.toFixed(2));
  return (
    <Dialog title="Up axis and unit" onClose={() => (prompt.value = null)}>
      <div class="form">
        <p class="muted">How the file's coordinates are read. Labels stay where they are.</p>
        <div class="field">
          <span>Up axis</span>
          <Select
            name="Up axis"
            value={frame.up}
            options={UPS.map((up) => [up, up.toUpperCase()])}
            onChange={(up) => set({ up })}
          />
        </div>
        <div class="field">
          <span>Unit</span>
          <Select
            name="Unit"
            value={frame.metres_per_unit}
            options={UNITS}
            onChange={(metres_per_unit) => set({ metres_per_unit })}
          />
        </div>
        <p>
          The scan is {width} m by {depth} m, and <strong>{height} m high</strong>.
        </p>
      </div>
    </Dialog>
  );
}
