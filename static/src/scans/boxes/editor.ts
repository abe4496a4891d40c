import { computed, signal } from "@preact/signals";
import { MathUtils, Sphere, Vector3 } from "three";
import type { BoxRecord, FitQuestion } from "../../api-types";
import type { Origin } from "../../document/patch";
import { toast } from "../../ui/toasts";
import { Answers, ask, type Question } from "../answers";
import { family, type Label, REMOVE } from "../labels";
import { nextOf, type Progress } from "../panels/placing";
import { Stamps } from "../stamps";
import { type Triple, Upright } from "../upright";
import type { Workspace } from "../workspace";
import { type Box, boxFields, cornersOf, fittedTo, holds, readBox } from "./box";

export type Fit = NonNullable<FitQuestion["fit"]>;
export type View = "top" | "front" | "side";
/** So narrow that parallel edges look parallel. */
const FLAT_FOV = 8;
const SAME_DIRECTION = Math.cos(MathUtils.degToRad(5));

/** Why a box that was accepted needs another look. The server's `Layout` decides the same. */
export type Doubt = "up axis" | "object front" | "repainted";

/** Each label's box, stored or suggested, and the edits to the selected one. */
export class BoxEditor {
  /** The selected label's box while it is being dragged. */
  readonly draft = signal<Box | undefined>(undefined);
  readonly answers: Answers<"suggest-box">;
  private readonly records;
  private readonly stamps: Stamps;
  private readonly upright;
  private readonly queue;
  private isAccepting = false;

  constructor(readonly workspace: Workspace) {
    const { scan } = workspace;
    this.answers = new Answers(scan, "suggest-box");
    this.records = scan.document.replica.watch<BoxRecord>("box");
    this.stamps = new Stamps(scan);
    this.upright = computed(() => new Upright(scan.frame.value));
    this.queue = computed(() => {
      const objects = scan.labels.value.objects.filter((each) => each.category !== REMOVE);
      return [...objects, ...objects.flatMap((each) => each.parts)].filter((each) => scan.isPainted(each));
    });
  }

  /** The labels that have a box, in the order in which they are gone through: objects, then parts. */
  get labels(): Label[] {
    return this.queue.value;
  }

  get label(): Label | undefined {
    const { scan } = this.workspace;
    return scan.active && scan.isPainted(scan.active) ? scan.active : undefined;
  }

  get box(): Box | undefined {
    return this.draft.value ?? (this.label && this.boxOf(this.label));
  }

  progressOf(label: Label): Progress {
    return !this.record(label) ? "todo" : this.doubtOf(label) ? "stale" : "done";
  }

  doubtOf(label: Label): Doubt | undefined {
    const [record, object] = [this.record(label), label.owner && this.record(label.owner)];
    if (!record) return undefined;
    if (record.scan_up && record.scan_up !== this.workspace.scan.frame.value.up) return "up axis";
    const differs = (then: Triple, i: number) =>
      object && new Vector3(...then).dot(new Vector3(...[object.front, object.up][i])) < SAME_DIRECTION;
    if (record.object_facing?.some(differs)) return "object front";
    return !record.fitted && this.isRepainted(label) ? "repainted" : undefined;
  }

  boxOf(label: Label): Box | undefined {
    const fields = this.settled(label) ?? this.answers.get(this.question(label));
    return fields && readBox(fields, this.upright.value);
  }

  /** The objects' boxes. Those still to be fitted are asked for one by one, so that none holds up the selection's. */
  objectBoxes(): [Label, Box][] {
    const found: [Label, Box][] = [];
    let isWaiting = false;
    for (const label of this.labels.filter((each) => !each.owner)) {
      if (isWaiting && !this.settled(label)) continue;
      const box = this.boxOf(label);
      if (box) found.push([label, box]);
      else isWaiting = !this.answers.outcome(this.question(label));
    }
    return found;
  }

  question(label: Label): Question<"suggest-box"> {
    const { owner } = label;
    const followed = owner && [this.record(owner), this.stamps.of(family(owner))];
    const about = [this.stamps.of(family(label)), this.record(label) ?? followed];
    return { body: { label: label.id }, about };
  }

  change(edit: (box: Box) => Box): void {
    if (this.label && this.box) this.save(this.label, edit(this.box));
  }

  save(label: Label, box: Box, origin: Origin = "human"): void {
    const fields = { ...boxFields(box, this.upright.value), stamp: this.stamps.of(family(label)) };
    this.workspace.scan.document.replica.edit([{ op: "set", kind: "box", id: label.id, fields }], origin);
  }

  /** What keeps a fitted box tight while it is turned. It leaves out the strays that lie outside it now. */
  refitter(label: Label, box: Box): (rotated: Box) => Box {
    if (!box.fitted) return (rotated) => rotated;
    const { scan } = this.workspace;
    const { corners, count } = scan.surface.triangles;
    const slots = new Set(family(label).map((each) => scan.slotOf(each)));
    const [points, point] = [[] as number[], new Vector3()];
    for (let face = 0; face < count; face++) {
      if (!slots.has(scan.faceSlots[face])) continue;
      for (let k = 0; k < 9; k += 3) {
        point.fromArray(corners, face * 9 + k).applyMatrix4(scan.surface.matrix);
        if (holds(box, point, 0.001)) points.push(point.x, point.y, point.z);
      }
    }
    return (rotated) => fittedTo(rotated, points);
  }

  async refit(fit: Fit): Promise<void> {
    const { label } = this;
    if (!label) return;
    const fields = await ask(this.workspace.scan, "suggest-box", { label: label.id, fit });
    this.save(label, readBox(fields, this.upright.value), "machine");
  }

  /** Keeps the selected label's box as it is shown, and goes to the next that needs a look. */
  async accept(): Promise<void> {
    const { label } = this;
    if (this.isAccepting) return;
    const progress = label && this.progressOf(label);
    if (label && progress !== "done") {
      this.isAccepting = true;
      const fields = await Promise.resolve(
        this.settled(label) ?? this.answers.fetch(this.question(label)),
      ).finally(() => (this.isAccepting = false));
      this.save(label, readBox(fields, this.upright.value), progress === "todo" ? "machine" : "human");
    }
    if (label === this.label) this.goOn();
  }

  /** The label that `accept` will go to. */
  get upcoming(): Label | undefined {
    const isOpen = (each: Label) => this.progressOf(each) !== "done";
    const objects = this.labels.filter((each) => !each.owner);
    return (
      (!this.label?.owner && nextOf(objects, this.label, isOpen)) || nextOf(this.labels, this.label, isOpen)
    );
  }

  look(view: View): void {
    const { box, label } = this;
    if (!box || !label) return;
    const { display } = this.workspace;
    // Looking straight down, the camera would not know which way to turn, so it leans to the front a little.
    const top = box.up.clone().addScaledVector(box.front, 1e-3);
    const from = { top, front: box.front, side: box.up.clone().cross(box.front) }[view];
    const sphere = new Sphere().setFromPoints(cornersOf(box));
    sphere.radius = Math.max(sphere.radius * 1.1, 0.05);
    display.isolated.value = (label.owner ?? label).id;
    display.navigation.walking.value = false;
    display.viewport.rig.flyTo(display.viewport.rig.framing(sphere, from, FLAT_FOV));
  }

  private goOn(): void {
    const { scan, display } = this.workspace;
    const next = this.upcoming;
    if (!next) {
      toast(this.labels.length ? "Every box is accepted." : "Paint something in the Labels tab first.");
      return;
    }
    scan.select(next.id);
    display.visit(next, this.boxOf(next)?.front);
  }

  private record(label: Label): BoxRecord | undefined {
    const record = this.records.value.get(label.id);
    return record?.axes && record;
  }

  private isRepainted(label: Label): boolean {
    const now = this.stamps.of(family(label));
    return (this.record(label)?.stamp ?? now) !== now;
  }

  /** The stored box, unless it has to follow a repaint. */
  private settled(label: Label): BoxRecord | undefined {
    const record = this.record(label);
    return record?.fitted && this.isRepainted(label) ? undefined : record;
  }
}
