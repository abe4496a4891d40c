/** What is drawn over the page. */

import { computed, type ReadonlySignal } from "@preact/signals";
import { eachInRuns, extendRuns, type Runs } from "../../document/patch";
import { css, type Rgb } from "../../viewport/palette";
import { type Manual, PAGES } from "../manual";
import type { Step } from "../plan";
import { pixelsOf, strokesOf } from "../records";
import type { Layer, PageView } from "./view";

export const NOTHING: Layer = () => {};
export const ERASING: Rgb = [130, 134, 148];

/** The runs of each slot but 0. */
function runsBySlot(slots: Uint16Array): Runs[] {
  const runs: Runs[] = [];
  for (let i = 0; i < slots.length; i++) {
    if (!slots[i]) continue;
    runs[slots[i]] ??= [];
    extendRuns(runs[slots[i]], i);
  }
  return runs;
}

export function lines(path: Path2D, color: Rgb, screenWidth: number): Layer {
  return (pen, zoom) => {
    [pen.strokeStyle, pen.lineWidth] = [css(color), Math.max(screenWidth / zoom, screenWidth * 0.8)];
    pen.stroke(path);
  };
}

export function tint(page: number, areas: [Runs, Rgb][], opacity: number): Layer {
  const { columns } = PAGES[page];
  const filled = areas.filter(([runs]) => runs.length);
  if (!filled.length) return NOTHING;
  const top = Math.floor(Math.min(...filled.map(([runs]) => runs[0])) / columns);
  const last = Math.max(...filled.map(([runs]) => runs[runs.length - 2] + runs[runs.length - 1] - 1));
  const picture = new ImageData(columns, Math.floor(last / columns) - top + 1);
  const pixels = new Uint32Array(picture.data.buffer);
  for (const [runs, [red, green, blue]] of filled) {
    const value = (255 << 24) | (blue << 16) | (green << 8) | red;
    eachInRuns(runs, (pixel) => (pixels[pixel - top * columns] = value));
  }
  const canvas = new OffscreenCanvas(picture.width, picture.height);
  canvas.getContext("2d")?.putImageData(picture, 0, 0);
  return (pen, zoom) => {
    [pen.globalAlpha, pen.imageSmoothingEnabled] = [opacity, zoom < 2];
    pen.drawImage(canvas, 0, top);
  };
}

/** Each of the step's pieces' runs among the slots, with its colour. */
export function coloredRuns(manual: Manual, step: Step, slots: Uint16Array): [Runs, Rgb][] {
  const runs = runsBySlot(slots);
  return step.pieces.map((piece) => [runs[manual.state.slotOf(piece.id)] ?? [], piece.color]);
}

/** The current step's labels, while its page is the one shown. */
export class StepLayers {
  readonly strokes: ReadonlySignal<Layer>;
  readonly masks: ReadonlySignal<Layer>;
  /** Fades what lies outside the step. */
  readonly dimming: ReadonlySignal<Layer>;

  constructor(manual: Manual, view: PageView) {
    const layer = (make: (step: Step) => Layer) =>
      computed(() => (manual.step?.page === view.page.value ? make(manual.step) : NOTHING));
    this.strokes = layer((step) => {
      const strokes = view.strokes.value;
      if (!strokes || !manual.keyOf(strokesOf(step))) return NOTHING;
      const all = coloredRuns(manual, step, manual.strokeSlots(step)).map(([runs, color]) =>
        lines(strokes.path(runs), color, 2),
      );
      return (pen, zoom) => {
        for (const each of all) each(pen, zoom);
      };
    });
    this.masks = layer((step) =>
      manual.keyOf(pixelsOf(step))
        ? tint(step.page, coloredRuns(manual, step, manual.pixelSlots(step)), 0.4)
        : NOTHING,
    );
    this.dimming = layer(({ page, box: [left, top, right, bottom] }) => (pen) => {
      const outside = new Path2D();
      outside.rect(0, 0, PAGES[page].columns, PAGES[page].rows);
      outside.rect(left, top, right - left, bottom - top);
      pen.fillStyle = "#eceef3b8";
      pen.fill(outside, "evenodd");
    });
  }
}
