import { computed, effect, type Signal, signal, untracked } from "@preact/signals";
import { Matrix4, Vector3 } from "three";
import { eachInRuns, type Runs } from "../document/patch";
import { stored } from "../ui/stored";
import type { Pose } from "../viewport/camera-rig";
import { Navigation } from "../viewport/navigation";
import { Look, type Rgb } from "../viewport/palette";
import { Shading, type ShadingName } from "../viewport/shaders";
import type { Viewport } from "../viewport/viewport";
import { assignColors, type Coloring, colorOf } from "./colors";
import { frameMatrix } from "./frame";
import { family, type Label, type Labels } from "./labels";
import type { Scan } from "./scan";

const MISSING: Rgb = [255, 40, 150];
const TOUCHING = 0.03; // metres
const DONE: Rgb = [150, 155, 165];

/** How the scan is shown. None of this is part of the annotation. */
export class Display {
  readonly shading = stored<ShadingName>("shading", "labels");
  readonly coloring = stored<Coloring>("coloring", "part");
  readonly opacity = stored("opacity", 0.55);
  readonly seeIn: Signal<boolean>;
  /** As a share of the scan's height. */
  readonly cut = signal(1);
  readonly hidden: Signal<string[]>;
  readonly locked: Signal<string[]>;
  readonly isolated = signal<string | null>(null);
  /** The ids of labels that show as selected, besides the one that is. */
  readonly highlighted = signal<string[]>([]);
  readonly navigation: Navigation;
  private readonly expected = signal(0);
  private readonly colors = computed(() => {
    void this.scan.document.replica.version.value; // a stroke can bring two labels into touch
    void this.expected.value;
    return this.colorsOf(this.scan.labels.value);
  });

  constructor(
    private readonly scan: Scan,
    readonly viewport: Viewport,
    private readonly origin: [number, number, number],
    private readonly key: string,
  ) {
    this.hidden = stored(`hidden.${key}`, []);
    this.locked = stored(`locked.${key}`, []);
    this.seeIn = stored(`see-in.${key}`, true);
    this.navigation = new Navigation(viewport);
  }

  /** Starts to follow the settings and the document. The canvas must be on the page. */
  start(): void {
    const { scan, viewport } = this;
    const { surface } = viewport;
    const frameText = computed(() => JSON.stringify(scan.frame.value));
    const saved = stored<{ frame: string; pose: Pose; walking: boolean } | null>(`view.${this.key}`, null);
    viewport.resize();
    effect(() => {
      surface.place(
        new Matrix4()
          .fromArray(frameMatrix(JSON.parse(frameText.value)))
          .multiply(new Matrix4().makeTranslation(...this.origin)),
      );
      viewport.rig.bounds = surface.bounds;
      untracked(() => {
        if (saved.value?.frame !== frameText.value) return this.navigation.overview(false);
        [viewport.rig.pose, this.navigation.walking.value] = [saved.value.pose, saved.value.walking];
      });
    });
    addEventListener("pagehide", () => {
      saved.value = {
        frame: frameText.value,
        pose: viewport.rig.pose,
        walking: this.navigation.walking.value,
      };
    });
    effect(() => {
      surface.cullBackFaces(this.seeIn.value);
      surface.cutAt(frameText.value && this.cut.value < 1 ? surface.bounds.min.z + this.cutHeight : null);
      viewport.invalidate();
    });
    effect(() => {
      surface.uniforms.shading.value = Shading[this.shading.value];
      surface.uniforms.opacity.value = this.opacity.value;
      this.fillPalette();
      viewport.redraw();
    });
    // While some labels are hidden, any edit may hide or show faces.
    const concealed = computed(() =>
      [this.isolatedLabel?.id, ...this.hiddenLabels().map((label) => label.id)].join(""),
    );
    effect(() => {
      if (concealed.value) void scan.document.replica.version.value;
      viewport.invalidate();
    });
    scan.document.replica.version.subscribe(() => viewport.redraw());
  }

  /** In metres above the scan's lowest point. */
  get cutHeight(): number {
    const { min, max } = this.viewport.surface.bounds;
    return (max.z - min.z) * this.cut.value;
  }

  get isolatedLabel(): Label | undefined {
    return this.scan.labels.value.get(this.isolated.value);
  }

  isHidden(label: Label): boolean {
    const only = this.isolatedLabel;
    return isListed(this.hidden.value, label) || (only !== undefined && !family(only).includes(label));
  }

  isLocked(label: Label): boolean {
    return isListed(this.locked.value, label);
  }

  /** Adds a label to `hidden` or `locked`, or takes it off. A part that is listed through its object frees that. */
  toggle(list: Signal<string[]>, label: Label): void {
    const related = [label.owner?.id, ...family(label).map((each) => each.id)];
    const others = list.value.filter((id) => !related.includes(id));
    const siblings =
      label.owner && list.value.includes(label.owner.id)
        ? label.owner.parts.filter((each) => each !== label)
        : [];
    list.value = isListed(list.value, label)
      ? [...others, ...siblings.map((each) => each.id)]
      : [...list.value, label.id];
  }

  showAll(): void {
    [this.hidden.value, this.isolated.value, this.cut.value] = [[], null, 1];
  }

  colorOf(label: Label): Rgb {
    return this.colors.value.get(label.id) ?? colorOf(label, "part");
  }

  /** Counts proposed faces as touching their neighbours, so that a preview has the colours that will result. */
  expectPaint(label: string | null, runs: Runs): void {
    const slot = this.scan.document.replica.state.slotOf(label);
    eachInRuns(runs, (face) => this.scan.extents.add(slot, face));
    this.expected.value = this.expected.peek() + 1;
  }

  get lockedIds(): string[] {
    return this.scan.labels.value.all.filter((label) => this.isLocked(label)).map(({ id }) => id);
  }

  /** By label id. The labels may include some that are only proposed. */
  colorsOf(labels: Labels): Map<string, Rgb> {
    const { scan } = this;
    const gap = TOUCHING / scan.frame.value.metres_per_unit;
    const slots = new Map(labels.all.map((label) => [label, scan.slotOf(label)]));
    const touch = (a: Label, b: Label) => scan.extents.meet(slots.get(a) ?? 0, slots.get(b) ?? 0, gap);
    return assignColors(
      labels.oldestFirst,
      this.coloring.value === "unlabelled" ? "part" : this.coloring.value,
      touch,
    );
  }

  flyTo(label: Label): void {
    const { box, facing } = this.viewport.surface.measure(
      new Set(family(label).map((each) => this.scan.slotOf(each))),
    );
    if (!box.isEmpty()) this.navigation.show(box, facing);
  }

  /** Shows a label from a little to the side of its front, even if it was hidden. `room` widens the view. */
  visit(label: Label, front?: Vector3, room = 1.15): void {
    const { box, facing } = this.viewport.surface.measure(
      new Set(family(label).map((each) => this.scan.slotOf(each))),
    );
    if (this.isolatedLabel) this.isolated.value = (label.owner ?? label).id;
    if (isListed(this.hidden.value, label)) this.toggle(this.hidden, label);
    box.expandByVector(box.getSize(new Vector3()).multiplyScalar((room - 1) / 2));
    const from = front
      ?.clone()
      .applyAxisAngle(new Vector3(0, 0, 1), 0.5)
      .setZ(front.z + 0.4);
    this.navigation.show(box, from ?? facing);
  }

  private hiddenLabels(): Label[] {
    return this.scan.labels.value.all.filter((label) => this.isHidden(label));
  }

  private fillPalette(): void {
    const { palette } = this.viewport.surface;
    const { active } = this.scan;
    const findsGaps = this.coloring.value === "unlabelled";
    palette.set(0, MISSING, this.isolatedLabel ? Look.hidden : findsGaps ? Look.active : Look.bare);
    for (const label of this.scan.labels.value.all) {
      const isActive = (active && family(active).includes(label)) || isListed(this.highlighted.value, label);
      const shown = this.isLocked(label) ? Look.locked : isActive ? Look.active : Look.tinted;
      const color = findsGaps && !isActive ? DONE : this.colorOf(label);
      palette.set(this.scan.slotOf(label), color, this.isHidden(label) ? Look.hidden : shown);
    }
  }
}

function isListed(ids: string[], label: Label): boolean {
  return ids.includes(label.id) || (label.owner !== undefined && ids.includes(label.owner.id));
}
