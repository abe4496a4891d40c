/** Renaming, moving, merging and deleting labels: what is refused, what goes along, and what is said. */

import { deleteItem } from "../ui/deleting";
import { counted } from "../ui/format";
import { toast } from "../ui/toasts";
import { announce } from "../ui/undoing";
import type { Display } from "./display";
import * as edits from "./label-edits";
import { family, type Label, REMOVE } from "./labels";
import type { Structure } from "./motion/structure";
import type { FullName, Suggestion } from "./naming";
import type { Scan } from "./scan";

export class OutlineActions {
  constructor(
    private readonly scan: Scan,
    private readonly display: Display,
    private readonly structure: Structure,
  ) {}

  /** To a name that exists, it is a merge. With `onlyHere`, the scene's other scans keep the old name. */
  rename(label: Label, name: Suggestion, onlyHere: boolean): void {
    const existing = (name.part ?? name.object).label;
    if (existing === label) return;
    if (name.part && name.object.label === label) toast("An object cannot be a part of itself.");
    else if (existing) this.merge(label, existing);
    else this.giveName(label, name, onlyHere, `Renamed ${label.fullName} to ${name.text}`);
  }

  move(label: Label, owner: Label): void {
    if (label.category === REMOVE || owner.category === REMOVE) toast("Debris has no parts, and is no part.");
    else this.giveName(label, edits.asPartOf(label, owner), false, `Moved ${label.name} to ${owner.name}`);
  }

  merge(source: Label, target: Label): void {
    const { scan } = this;
    this.withRiders(source, source.owner === (target.owner ?? target), (riders) => {
      if (this.refusesLocked(source, target, ...riders)) return;
      const where = scan.isUsedElsewhere(source) ? ", in this scan only" : "";
      const loses = scan.record("joint", source) && !edits.inheritsJoint(source, target, scan);
      const loss = loses ? ` The joint of ${source.name} is gone.` : "";
      const text = `Merged ${source.fullName} into ${target.fullName}${this.along(riders)}${where}.${loss}`;
      this.apply(edits.merge(source, target, riders, scan), text);
    });
  }

  remove(label: Label): void {
    const { scan } = this;
    if (this.refusesLocked(...family(label))) return;
    const parts = label.parts.filter((part) => scan.isPainted(part)).length;
    const also = parts ? counted(parts, "part") : scan.record("joint", label) && "joint";
    const siblings = label.owner?.parts ?? scan.labels.value.objects;
    deleteItem(scan.document.replica, {
      what: `${label.fullName}${also ? ` and its ${also}` : ""}${scan.isUsedElsewhere(label) ? " from this scan" : ""}`,
      item: label,
      siblings: siblings.filter((each) => each === label || scan.isHere(each)),
      remove: () => scan.edit(edits.remove(label)),
      select: (neighbour) => scan.select(neighbour?.id ?? null),
    });
  }

  /** Says so, if one of them is locked. */
  refusesLocked(...labels: Label[]): boolean {
    const locked = labels.find((label) => this.display.isLocked(label));
    if (locked) toast(`${locked.fullName} is locked. Unlock it first.`);
    return locked !== undefined;
  }

  private giveName(label: Label, name: FullName, onlyHere: boolean, done: string): void {
    const { scan } = this;
    const stays = name.part ? label.owner !== undefined && label.owner === name.object.label : !label.owner;
    this.withRiders(label, stays, (riders) => {
      if ((onlyHere || !stays) && this.refusesLocked(label, ...riders)) return;
      const reach = onlyHere ? ", in this scan only" : ", in every scan of the scene";
      const text = `${done}${stays ? "" : this.along(riders)}${scan.isUsedElsewhere(label) ? reach : ""}.`;
      this.apply((onlyHere ? edits.renameHere : edits.rename)(label, name, riders, scan), text);
    });
  }

  /** Calls back with what goes where the label goes: an object's parts, or what is attached to a part. */
  private withRiders(label: Label, staysInObject: boolean, act: (riders: Label[]) => void): void {
    if (!label.owner || staysInObject) act(label.parts);
    else void this.structure.ridersOf(label).then(act);
  }

  private along(riders: Label[]): string {
    const names = riders.filter((each) => this.scan.isPainted(each)).map((each) => each.name);
    return names.length ? `, with ${names.join(", ")}` : "";
  }

  private apply({ ops, id }: edits.Edit, text: string): void {
    announce(this.scan.document.replica, text, this.scan.edit(ops));
    this.scan.select(id);
  }
}
