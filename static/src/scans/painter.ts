import { signal } from "@preact/signals";
import { eachInRuns, extendRuns, type Runs, toRuns } from "../document/patch";
import { stored } from "../ui/stored";
import { toast } from "../ui/toasts";
import type { Segments } from "../viewport/segments";
import type { Point } from "../viewport/selection";
import type { Stroke } from "../viewport/tools/painter";
import type { Viewport } from "../viewport/viewport";
import type { Display } from "./display";
import { FACES, family, type Label } from "./labels";
import type { Scan } from "./scan";

const ERASED = [255, 255, 255];
const [HOVER_STRENGTH, STROKE_STRENGTH] = [0.6, 0.85];

/** What the paint tools share: their settings, and the rules for which faces may change. */
export class Painter {
  readonly brushRadius = stored("brush-radius", 22);
  readonly segmentRadius = stored("segment-radius", 4);
  readonly level = stored("segment-level", 2);
  readonly creaseDegrees = stored("crease", 30);
  readonly staysFlat = stored("stays-flat", true);
  readonly nearSurface = stored("hugging", true);
  readonly through = signal(false);
  readonly onlyUnlabelled = stored("only-unlabelled", false);
  readonly insideObject = stored("inside-object", false);
  /** While on, the tools mark faces as private, and leave their labels alone. */
  readonly marksPrivate = signal(false);
  readonly segments = signal<Segments | null>(null);
  /** The lasso or rectangle being drawn. */
  readonly outline = signal<Point[]>([]);
  /** Asks for a label to paint with. */
  onNoLabel: () => void = () => {};

  constructor(
    readonly scan: Scan,
    readonly display: Display,
  ) {}

  get viewport(): Viewport {
    return this.display.viewport;
  }

  get segmentLevel(): number {
    return Math.min(this.level.value, (this.segments.value?.levelCount ?? 1) - 1);
  }

  /** Shows what would be painted, in place of any earlier marks. */
  preview(erasing: boolean): Stroke {
    return this.gather(erasing, HOVER_STRENGTH);
  }

  /** Says why not, if nothing can be painted now. */
  stroke(erasing: boolean): Stroke | undefined {
    const { active } = this.scan;
    if (erasing || this.marksPrivate.value) return this.gather(erasing, STROKE_STRENGTH);
    if (!active) this.onNoLabel();
    else if (this.display.isLocked(active))
      toast(`${active.fullName} is locked. Unlock it to paint with it.`);
    else if (this.display.isHidden(active)) toast(`${active.fullName} is hidden. Show it to paint with it.`);
    else return this.gather(false, STROKE_STRENGTH);
    return undefined;
  }

  /** Paints at once, leaving the marks to whatever gesture has begun since the runs were asked for. */
  paintRuns(runs: Runs, label: Label | undefined, erasing = !label): void {
    const [mayChange, kept] = [this.changeable(label, erasing), [] as Runs];
    eachInRuns(runs, (face) => {
      if (mayChange[this.scan.faceSlots[face]] && this.viewport.surface.isShown(face)) extendRuns(kept, face);
    });
    if (!kept.length)
      this.explainNothing(
        runs.filter((_, i) => i % 2 === 0),
        label,
        erasing,
      );
    else if (this.marksPrivate.value) this.scan.markPrivate(kept, !erasing);
    else this.scan.edit([{ op: "paint", array: FACES, label: label?.id ?? null, runs: kept }]);
  }

  clear(): void {
    const { states } = this.viewport.surface;
    if (states.markCount) this.viewport.redraw();
    states.clearMarks();
  }

  private gather(erasing: boolean, strength: number): Stroke {
    const { scan, viewport } = this;
    const { surface } = viewport;
    const label = erasing || this.marksPrivate.value ? undefined : scan.active;
    const mayChange = this.changeable(label, erasing);
    const [red, green, blue] = label ? this.display.colorOf(label) : ERASED;
    surface.uniforms.markColor.value.set(
      red / 255,
      green / 255,
      blue / 255,
      label ? strength : strength * 0.7,
    );
    this.clear();
    const { faceSlots } = scan;
    // For each slot that the gesture met and may not change, one of its faces.
    const refused = new Map<number, number>();
    return {
      add(face) {
        if (!surface.isShown(face)) return;
        if (!mayChange[faceSlots[face]]) return void refused.set(faceSlots[face], face);
        surface.states.mark(face);
        viewport.redraw();
      },
      commit: () => {
        const runs = toRuns(surface.states.marked());
        this.clear();
        if (runs.length) this.paintRuns(runs, label, erasing);
        else this.explainNothing([...refused.values()], label, erasing);
      },
    };
  }

  /** Says what protected the faces, after a gesture that changed none of them. */
  private explainNothing(faces: number[], label: Label | undefined, erasing: boolean): void {
    const mayChange = this.changeable(label, erasing);
    const kept = faces.filter((face) => !mayChange[this.scan.faceSlots[face]]);
    const met = kept.map((face) => this.scan.labelAt(face)).filter((each) => each !== label);
    if (!met.length) return;
    const [other, object] = [met[0], this.insideObject.value ? label?.owner : undefined];
    if (object && !(other && family(object).includes(other)))
      toast(`“Inside its object” is on, and these faces are not ${object.name}'s. Shift+U turns it off.`);
    else if (other && this.display.isLocked(other)) toast(`${other.fullName} is locked.`);
    else if (other) toast(`That is ${other.fullName}, and “Only unlabelled” is on. U turns it off.`);
  }

  /** By slot: whether faces that have it may be given the label. */
  private changeable(label: Label | undefined, erasing: boolean): Uint8Array {
    const { scan, display } = this;
    const object = !erasing && this.insideObject.value ? label?.owner : undefined;
    const allowed = new Uint8Array(65536);
    if (this.marksPrivate.value) return allowed.fill(1);
    allowed[0] = Number(!erasing && !object);
    const others = object ? family(object) : scan.labels.value.all;
    for (const other of others) {
      // Inside an object, its faces that are in no part yet count as unlabelled.
      const isFree = erasing || !this.onlyUnlabelled.value || other === object;
      allowed[scan.slotOf(other)] = Number(isFree && other !== label && !display.isLocked(other));
    }
    return allowed;
  }
}
