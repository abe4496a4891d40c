import { useSignal } from "@preact/signals";
import { CommandButtons, Dialog, keepFocus, withFields } from "../../ui/controls";
import { counted } from "../../ui/format";
import type { Panel } from "../commands";
import { DetailSummary } from "../details/summary";
import { family, type Label, REMOVE } from "../labels";
import type { Suggestion } from "../naming";
import type { Workspace } from "../workspace";
import { NameField } from "./name-field";
import { Outline, Swatch } from "./outline";

export function Sidebar({ workspace, commands }: Panel) {
  const { scan, prompt } = workspace;
  const { active } = scan;
  const object = active?.owner ?? active;
  const opening = prompt.value === "label" ? "" : prompt.value === "part" ? `${object?.name}:` : undefined;
  return (
    <aside class="sidebar" aria-label="Labels">
      <div class="new-label">
        <NameField
          workspace={workspace}
          name="Label to paint with"
          placeholder="Paint with… chair, cabinet: door"
          opening={opening}
          onChoose={(suggestion) => workspace.paintWith(suggestion)}
          onClose={() => opening !== undefined && (prompt.value = null)}
        />
        <kbd>N</kbd>
      </div>
      <Outline workspace={workspace} />
      {active && <Properties workspace={workspace} commands={commands} label={active} />}
    </aside>
  );
}

function Properties({ workspace, commands, label }: Panel & { label: Label }) {
  const { scan, display, prompt } = workspace;
  const faces = family(label).reduce((sum, each) => sum + scan.faceCount(each), 0);
  const area = scan.share(label) * scan.surface.triangles.totalArea * scan.frame.value.metres_per_unit ** 2;
  const { flyTo, isolate, part, rename, merge, move, remove } = commands.label;
  return (
    <section class="properties" aria-label="Selected label">
      {prompt.value === "rename" ? (
        <Renaming workspace={workspace} label={label} />
      ) : (
        <h2>
          <Swatch label={label} display={display} />
          <span class="clip">{label.fullName}</span>
        </h2>
      )}
      <p class="muted">
        {counted(faces, "face")} · {area.toFixed(2)} m²
        {label.parts.length > 0 && ` · ${counted(label.parts.length, "part")}`}
        {scan.isUsedElsewhere(label) && " · also in other scans"}
        {label.category === REMOVE && " · debris, which readers discard"}
      </p>
      <DetailSummary details={workspace.details} label={label} />
      <div class="button-row">
        <CommandButtons commands={[flyTo, isolate, part, rename, merge, move, remove]} />
      </div>
      {(prompt.value === "merge" || prompt.value === "move") && (
        <TargetDialog workspace={workspace} label={label} />
      )}
    </section>
  );
}

function Renaming({ workspace, label }: { workspace: Workspace; label: Label }) {
  const everywhere = useSignal(true);
  const isShared = workspace.scan.isUsedElsewhere(label);
  const reach = (suggestion: Suggestion | undefined) => {
    const existing = (suggestion?.part ?? suggestion?.object)?.label;
    if (existing && existing !== label) {
      return (
        <p class="notice">
          {existing.fullName} exists, so Enter merges the two{isShared && ", in this scan only"}.
        </p>
      );
    }
    return (
      isShared && (
        <button
          type="button"
          role="switch"
          class="switch"
          aria-checked={everywhere.value}
          onMouseDown={keepFocus}
          onClick={() => (everywhere.value = !everywhere.value)}
        >
          {everywhere.value ? "Renames it in every scan of the scene" : "Renames it in this scan only"}
        </button>
      )
    );
  };
  return (
    <div class="renaming">
      <NameField
        workspace={workspace}
        name="New name"
        opening={label.fullName}
        renamed={label}
        footer={reach}
        onChoose={(suggestion) => workspace.outline.rename(label, suggestion, isShared && !everywhere.value)}
        onClose={() => (workspace.prompt.value = null)}
      />
    </div>
  );
}

function TargetDialog({ workspace, label }: { workspace: Workspace; label: Label }) {
  const { scan, prompt } = workspace;
  const merges = prompt.value === "merge";
  const { objects } = scan.labels.value;
  const homes = objects.filter((each) => each !== label.owner && each.category !== REMOVE);
  const targets = (merges ? objects.flatMap(family) : homes).filter((each) => !family(label).includes(each));
  const likely =
    targets.find((each) => each.category === (merges ? label : label.owner)?.category) ?? targets[0];
  const close = () => (prompt.value = null);
  const submit = withFields((fields) => {
    const target = scan.labels.value.get(fields.target);
    close();
    if (target) workspace.outline[merges ? "merge" : "move"](label, target);
  });
  return (
    <Dialog
      title={merges ? `Merge ${label.fullName} into…` : `Make ${label.name} a part of…`}
      onClose={close}
    >
      <form class="form" onSubmit={submit}>
        <select
          name="target"
          aria-label="Target"
          size={10}
          required
          onKeyDown={(event) => event.key === "Enter" && event.currentTarget.form?.requestSubmit()}
        >
          {targets.map((each) => (
            <option key={each.id} value={each.id} selected={each === likely}>
              {each.fullName}
            </option>
          ))}
        </select>
        <button type="submit" class="button primary" disabled={!likely}>
          {merges ? "Merge" : "Move"}
        </button>
      </form>
    </Dialog>
  );
}
