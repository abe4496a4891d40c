import { signal } from "@preact/signals";
import { request } from "../../api";
import { type Runs, toRuns } from "../../document/patch";
import { stored } from "../../ui/stored";
import { toast } from "../../ui/toasts";
import { unpackArrays } from "../../viewport/packed";
import { Segments } from "../../viewport/segments";
import type { Point } from "../../viewport/selection";
import type { Painter, Stroke } from "../../viewport/tools/painter";
import type { Viewport } from "../../viewport/viewport";
import { keepAsking } from "../latest";
import { type Manual, PATH } from "../manual";
import type { ModelView } from "../model-view";
import { FACES } from "../records";
import { paintFaces } from "./edits";

/** Lets the paint tools give faces to the selected part. Erasing takes them out of the model. */
export class PartPainter implements Painter {
  readonly viewport: Viewport;
  readonly segmentRadius = signal(4);
  readonly level = signal(1);
  readonly creaseDegrees = stored("part-crease", 30);
  readonly nearSurface = signal(true);
  readonly through = signal(true);
  readonly segments = signal<Segments | null>(null);
  readonly outline = signal<Point[]>([]);

  constructor(
    private readonly manual: Manual,
    private readonly model: ModelView,
    readonly brushRadius: Painter["brushRadius"],
  ) {
    this.viewport = model.viewport;
  }

  get segmentLevel(): number {
    return Math.min(this.level.value, (this.segments.value?.levelCount ?? 1) - 1);
  }

  /** Keeps the segments loaded, until what it returns is called. */
  loadSegments(): () => void {
    return keepAsking(
      () => this.model.rest.value.centroids.length,
      async () => (await request("GET", `${PATH}segments/`)).arrayBuffer(),
      (packed) => (this.segments.value = packed ? new Segments(unpackArrays(packed)) : null),
    );
  }

  preview(erasing: boolean): Stroke {
    const { surface } = this.viewport;
    const part = erasing ? undefined : this.manual.selected[0];
    const [red, green, blue] = part?.color ?? [255, 255, 255];
    const [slots, own, paint] = [
      this.manual.state.array(FACES),
      this.manual.state.slotOf(part?.id ?? null),
      this.painting(erasing),
    ];
    surface.uniforms.markColor.value.set(red / 255, green / 255, blue / 255, 0.85);
    this.clear();
    return {
      add: (face) => {
        if (slots[face] === own || !surface.isShown(face)) return;
        surface.states.mark(face);
        this.viewport.redraw();
      },
      commit: () => {
        const runs = toRuns(surface.states.marked());
        this.clear();
        paint(runs);
      },
    };
  }

  stroke(erasing: boolean): Stroke | undefined {
    if (erasing || this.manual.selected.length) return this.preview(erasing);
    toast("Select the part to paint with, or press N for a new one.");
    return undefined;
  }

  painting(erasing: boolean): (runs: Runs) => void {
    const label = erasing ? null : this.manual.selected[0]?.id;
    return (runs) => runs.length && label !== undefined && this.manual.edit([paintFaces(label, runs)]);
  }

  clear(): void {
    const { states } = this.viewport.surface;
    if (states.markCount) this.viewport.redraw();
    states.clearMarks();
  }
}
