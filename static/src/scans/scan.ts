import { computed, type ReadonlySignal, signal } from "@preact/signals";
import type { FrameRecord, LabelRecord } from "../api-types";
import { context } from "../context";
import type { OpenDocument } from "../document/connection";
import { type Fields, ONLY, type Op, type Runs } from "../document/patch";
import type { Surface } from "../viewport/surface";
import { Extents } from "./extents";
import { FACES, family, type Label, Labels, PRIVATE, PRIVATE_MARK } from "./labels";

/** An open scan's document, read as labels on a surface. */
export class Scan {
  readonly labels: ReadonlySignal<Labels>;
  readonly frame: ReadonlySignal<FrameRecord>;
  readonly faceSlots: Uint16Array;
  readonly extents: Extents;
  private readonly activeId = signal<string | null>(null);
  private privateSum = 0;
  private readonly areas = new Float64Array(65536);
  private readonly counts = new Uint32Array(65536);

  constructor(
    readonly id: number,
    readonly document: OpenDocument,
    readonly surface: Surface,
  ) {
    const { state } = document.replica;
    const { areas } = surface.triangles;
    this.faceSlots = state.array(FACES);
    this.extents = new Extents(surface.triangles);
    for (let face = 0; face < areas.length; face++) {
      const slot = this.faceSlots[face];
      this.areas[slot] += areas[face];
      this.counts[slot]++;
      if (!slot) continue;
      surface.states.setSlot(face, slot);
      this.extents.add(slot, face);
    }
    state.paintListeners.set(FACES, (face, from, to) => {
      this.areas[from] -= areas[face];
      this.areas[to] += areas[face];
      this.counts[from]--;
      this.counts[to]++;
      surface.states.setSlot(face, to);
      if (to) this.extents.add(to, face);
    });
    const secret = state.array(PRIVATE);
    for (let face = 0; face < secret.length; face++) if (secret[face]) surface.states.setHatched(face, true);
    state.paintListeners.set(PRIVATE, (face, _, to) => {
      surface.states.setHatched(face, to > 0);
      this.privateSum = (this.privateSum + (to ? 1 : -1) * (face + 1)) | 0;
    });
    const names = document.replica.watch<LabelRecord>("label");
    const frames = document.replica.watch<FrameRecord>("frame");
    this.labels = computed(() => new Labels(names.value));
    this.frame = computed(() => frames.value.get(ONLY) as FrameRecord);
  }

  /** The label that tools paint with, and whose properties show. */
  get active(): Label | undefined {
    return this.labels.value.get(this.activeId.value);
  }

  select(id: string | null): void {
    this.activeId.value = id;
  }

  slotOf(label: Label): number {
    return this.document.replica.state.slotOf(label.id);
  }

  labelAt(face: number): Label | undefined {
    return this.labels.value.get(this.document.replica.state.idOf(this.faceSlots[face]));
  }

  /** Of its own faces, without its parts'. */
  faceCount(label: Label): number {
    void this.document.replica.version.value;
    return this.counts[this.slotOf(label)];
  }

  isPainted(label: Label): boolean {
    return family(label).some((each) => this.faceCount(each) > 0);
  }

  isUsedElsewhere(label: Label): boolean {
    return family(label).some((each) => this.document.usedElsewhere.has(each.id));
  }

  /** False for a label that only the scene's other scans use. */
  isHere(label: Label): boolean {
    return this.isPainted(label) || !this.isUsedElsewhere(label);
  }

  /** Its share of the scan's area, with its parts'. */
  share(label: Label): number {
    const area = family(label).reduce(
      (sum, each) => sum + (this.faceCount(each) && this.areas[this.slotOf(each)]),
      0,
    );
    return area / this.surface.triangles.totalArea;
  }

  get labelledShare(): number {
    void this.document.replica.version.value;
    return this.counts[0] ? 1 - this.areas[0] / this.surface.triangles.totalArea : 1;
  }

  /** A number that changes when other faces are private. */
  get privateStamp(): number {
    void this.document.replica.version.value;
    return this.privateSum;
  }

  markPrivate(runs: Runs, isPrivate: boolean): void {
    const mark: Op[] = isPrivate ? [{ op: "set", kind: "mark", id: PRIVATE_MARK, fields: {} }] : [];
    this.edit([...mark, { op: "paint", array: PRIVATE, label: isPrivate ? PRIVATE_MARK : null, runs }]);
  }

  /** A label's box, joint or traits. */
  record(kind: string, { id }: Pick<Label, "id">): Fields | undefined {
    return this.document.replica.state.records(kind).get(id);
  }

  /** The kinds of record that describe a label's faces here. Traits are left out, since they name other labels. */
  get kindsAboutFaces(): string[] {
    return context.scan.kindsFollowingLabels.filter((kind) => kind !== "traits");
  }

  /** Operations that give one label's records to another, in place of any that it has of those kinds. */
  carry(from: Label, to: string, kinds = context.scan.kindsFollowingLabels): Op[] {
    return kinds.flatMap((kind): Op[] => {
      const fields = this.record(kind, from);
      const cleared = Object.keys(this.record(kind, { id: to }) ?? {}).map((name) => [name, null]);
      return fields
        ? [{ op: "set", kind, id: to, fields: { ...Object.fromEntries(cleared), ...fields } }]
        : [];
    });
  }

  /** Returns the patch's id, unless there was nothing to do. */
  edit(ops: Op[]): string | undefined {
    return ops.length ? this.document.replica.edit(ops) : undefined;
  }
}
