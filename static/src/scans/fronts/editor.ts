/** The front view's state: one side of one object, and a draft of its outlines that Enter turns into parts. */

import { batch, computed, signal } from "@preact/signals";
import { api } from "../../api";
import type { Front } from "../../api-types";
import { counted } from "../../ui/format";
import { toast, toastError } from "../../ui/toasts";
import { announce } from "../../ui/undoing";
import type { Label } from "../labels";
import type { Workspace } from "../workspace";
import type { Axis, Edge, Opens, Outline, Point } from "./outlines";
import * as shapes from "./outlines";

export type FrontTool = "adjust" | "rectangle" | "circle";
export const SIDES = ["Front", "Right side", "Back", "Left side", "Top"];

interface Draft {
  front: Front;
  /** The last is the present state. */
  states: Outline[][];
  undone: Outline[][];
}

export class FrontEditor {
  readonly subject = signal<{ object: Label; side: number } | null>(null);
  readonly draft = signal<Draft | null>(null);
  readonly problem = signal("");
  readonly tool = signal<FrontTool>("adjust");
  readonly isApplying = signal(false);
  /** Where the pointer is on the picture, and how many metres count as near it. */
  readonly pointer = signal<{ at: Point; reach: number } | null>(null);
  readonly selected = signal(-1);
  /** The outlines as the drag in progress would leave them. */
  readonly dragged = signal<Outline[] | null>(null);
  readonly outlines = computed(() => this.dragged.value ?? this.draft.value?.states.at(-1) ?? []);
  /** Changed drafts that were closed, by object and side, with the frame that their places are in. */
  private readonly kept = new Map<string, Draft>();

  constructor(private readonly workspace: Workspace) {}

  get seam(): Edge[] {
    const pointer = this.tool.value === "adjust" && this.pointer.value;
    return pointer ? shapes.seamAt(this.outlines.value, pointer.at, pointer.reach) : [];
  }

  /** The outline that a key acts on: the one under the pointer, or else the selected one. */
  get target(): number {
    const at = this.pointer.value?.at;
    const under = at ? shapes.outlineAt(this.outlines.value, at) : -1;
    return under >= 0 || !this.outlines.value[this.selected.value] ? under : this.selected.value;
  }

  /** The painted parts that have lost their outlines. */
  get removed(): string[] {
    const left = this.outlines.value.map(({ label }) => label);
    return (
      this.draft.value?.front.outlines.flatMap(({ label }) =>
        label && !left.includes(label) ? [label] : [],
      ) ?? []
    );
  }

  get changeCount(): number {
    const changed = this.outlines.value.filter(({ label, edited }) => !label || edited !== "nothing");
    return changed.length + this.removed.length;
  }

  async open(object: Label, side = 0): Promise<void> {
    const { scan } = this.workspace;
    this.close();
    const subject = (this.subject.value = { object, side });
    try {
      await scan.document.sync.flush();
      const kept = this.kept.get(this.key());
      const front = kept?.front ?? (await api("POST", `scans/${scan.id}/front/`, { label: object.id, side }));
      const outlines = front.outlines.map((each) => ({ ...each, isProposed: !each.label }));
      if (this.subject.value === subject)
        this.draft.value = kept ?? { front, states: [outlines], undone: [] };
    } catch (error) {
      if (this.subject.value === subject) this.problem.value = (error as Error).message;
    }
  }

  close(): void {
    const draft = this.draft.value;
    if (draft && draft.states.length > 1) this.kept.set(this.key(), draft);
    else if (draft) this.kept.delete(this.key());
    batch(() => {
      this.subject.value = this.draft.value = this.dragged.value = this.pointer.value = null;
      [this.problem.value, this.selected.value, this.tool.value] = ["", -1, "adjust"];
    });
  }

  /** What Escape does. */
  back(): void {
    if (this.dragged.value) this.dragged.value = null;
    else if (this.tool.value !== "adjust") this.tool.value = "adjust";
    else {
      if ((this.draft.value?.states.length ?? 0) > 1)
        toast("The outlines are not parts yet. Open the front view again to go on with them.");
      this.close();
    }
  }

  showNextSide(): void {
    const subject = this.subject.value;
    if (subject) void this.open(subject.object, (subject.side + 1) % SIDES.length);
  }

  change(outlines: Outline[]): void {
    const draft = this.draft.value;
    batch(() => {
      this.dragged.value = null;
      if (!draft || outlines === draft.states.at(-1) || this.isApplying.value) return;
      if (outlines.length !== draft.states.at(-1)?.length) this.selected.value = -1;
      this.draft.value = { ...draft, states: [...draft.states, outlines], undone: [] };
    });
  }

  undo(): void {
    const draft = this.draft.value;
    if (!draft || draft.states.length < 2) return;
    const [states, undone] = [draft.states.slice(0, -1), [...draft.undone, ...draft.states.slice(-1)]];
    this.draft.value = { ...draft, states, undone };
  }

  redo(): void {
    const draft = this.draft.value;
    if (!draft) return;
    const [states, undone] = [[...draft.states, ...draft.undone.slice(-1)], draft.undone.slice(0, -1)];
    this.draft.value = { ...draft, states, undone };
  }

  setOpens(opens: Opens): void {
    const [outlines, target] = [this.outlines.value, this.target];
    if (target < 0) toast("Point at an outline first, or click one.");
    else this.change(outlines.with(target, shapes.opening(outlines[target], opens)));
  }

  addSeam(axis: Axis): void {
    const [outlines, at] = [this.outlines.value, this.pointer.value?.at];
    const bounds = outlines[this.selected.value]?.bounds;
    // With the pointer on a button, the selected outline is cut in the middle.
    const place = at ?? (bounds && ([0, 1].map((k) => (bounds[k] + bounds[k + 2]) / 2) as Point));
    const cut = place ? shapes.addSeam(outlines, place, axis) : outlines;
    if (cut === outlines) toast("Point inside a rectangle, where the seam is.");
    this.change(cut);
  }

  /** The seam under the pointer, or else the outline. */
  remove(): void {
    const [outlines, seam, target] = [this.outlines.value, this.seam, this.target];
    if (seam.length > 1) this.change(shapes.removeSeam(outlines, seam));
    else if (target >= 0) this.change(outlines.toSpliced(target, 1));
  }

  async apply(): Promise<void> {
    const { scan, display } = this.workspace;
    const [subject, draft, { removed }] = [this.subject.value, this.draft.value, this];
    if (!subject || !draft || this.isApplying.value || this.dragged.value) return;
    if (!this.changeCount) return this.close();
    const [outlines, key] = [this.outlines.value, this.key()];
    this.isApplying.value = true;
    try {
      await scan.document.sync.flush();
      const { ops, parts } = await api("POST", `scans/${scan.id}/front-parts/`, {
        label: subject.object.id,
        axes: draft.front.axes,
        outlines: outlines
          .filter(({ label }) => !label || scan.labels.value.get(label))
          .map(({ isProposed, ...outline }) => outline),
        removed: removed.filter((id) => scan.labels.value.get(id)),
        locked: display.lockedIds,
      });
      if (!ops.length) return toast(`The outlines hold no face of ${subject.object.name}.`);
      const { replica } = scan.document;
      const patch = replica.edit(ops, outlines.some(({ isProposed }) => isProposed) ? "machine" : "human");
      const made = parts ? `Made ${counted(parts, "part")} of ${subject.object.name}.` : "";
      const gone = removed.length ? ` Removed ${counted(removed.length, "part")}.` : "";
      announce(replica, (made + gone).trim(), patch);
      if (this.subject.value === subject) this.close();
      this.kept.delete(key);
    } catch (error) {
      toastError(error);
    } finally {
      this.isApplying.value = false;
    }
  }

  private key(): string {
    const subject = this.subject.value;
    return JSON.stringify([subject?.object.id, subject?.side, this.workspace.scan.frame.value]);
  }
}
