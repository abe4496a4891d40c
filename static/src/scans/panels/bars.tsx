/** The bars above, beside and below the canvas. */

import { signal } from "@preact/signals";
import { Vector3 } from "three";
import { api } from "../../api";
import { context, type Status } from "../../context";
import { StatusBadge, ThemeButton } from "../../ui/app";
import { CommandButton, Dialog, Meter, Select } from "../../ui/controls";
import { percent } from "../../ui/format";
import { SaveStatus } from "../../ui/saving";
import { TabStrip } from "../../ui/tabs";
import { toast, toastError } from "../../ui/toasts";
import { describeFrame, type Frame, ONLY, UNITS, UPS } from "../frame";
import type { Tab, TabbedPanel } from "../tab";
import type { Workspace } from "../workspace";

export function TopBar({ workspace, commands: { general }, tabs }: TabbedPanel) {
  const { project, scan } = context;
  return (
    <header class="top-bar">
      <a href="/" class="brand" aria-label="All projects">
        <img src="/static/logo.svg" alt="" />
      </a>
      <nav class="crumbs" aria-label="Where you are">
        <a class="clip" href={`/projects/${project.id}/`}>
          {project.name}
        </a>
        <h1 class="clip">{scan.name}</h1>
        {scan.name !== scan.exportId && <code>{scan.exportId}</code>}
      </nav>
      <TabStrip commands={tabs.commands} />
      <span class="push" />
      <CommandButton command={general.frame} text={describeFrame(workspace.scan.frame.value)} />
      <div class="button-row">
        <CommandButton command={general.undo} />
        <CommandButton command={general.redo} />
        <CommandButton command={general.help} />
        <ThemeButton />
      </div>
      <Approval workspace={workspace} />
    </header>
  );
}

/** The status that the server gave, and the last edit of this tab that it covers. */
const approval = signal<{ status: Status; lastEdit?: string | null }>({ status: context.scan.status });

function Approval({ workspace }: { workspace: Workspace }) {
  const { replica, sync } = workspace.scan.document;
  const lastEdit = replica.version.value >= 0 && (replica.history.undoable.at(-1) ?? null);
  approval.value.lastEdit ??= lastEdit || "";
  const isStale = approval.value.status === "approved" && approval.value.lastEdit !== (lastEdit || "");
  const status = isStale ? "changed" : approval.value.status;
  const approve = async () => {
    await sync.flush();
    if (sync.unsaved.value)
      return toast("Some edits are not saved yet, so it cannot be approved.", { isError: true });
    const body = { revision: replica.revision };
    approval.value = {
      status: (await api<{ status: Status }>("POST", `scans/${context.scan.id}/approval/`, body)).status,
    };
  };
  return (
    <>
      {status !== "open" && <StatusBadge status={status} />}
      {status !== "approved" && context.project.role !== "annotator" && (
        <button
          type="button"
          class="button"
          data-tip="Exports hold the approved state"
          onClick={() => approve().catch(toastError)}
        >
          Approve
        </button>
      )}
    </>
  );
}

export function Toolbar({ tabs }: TabbedPanel) {
  return (
    <div class="toolbar" role="toolbar" aria-label="Tools" aria-orientation="vertical">
      {tabs.current.tools.map((command) => (
        <CommandButton key={command.name} command={command} />
      ))}
    </div>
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
  const face = at && !viewport.isMoving ? viewport.sight.faceAt(at.x, at.y) : -1;
  return (
    <>
      <span class="hint clip">{tab.hint()}</span>
      <span class="under-pointer clip">{face >= 0 && (scan.labelAt(face)?.fullName ?? "unlabelled")}</span>
    </>
  );
}

export function FrameDialog({ workspace: { scan, prompt } }: { workspace: Workspace }) {
  const frame = scan.frame.value;
  const set = (fields: Partial<Frame>) => scan.edit([{ op: "set", kind: "frame", id: ONLY, fields }]);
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
