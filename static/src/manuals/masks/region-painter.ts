import { effect, signal } from "@preact/signals";
import { eachInRuns, type Op, type Runs } from "../../document/patch";
import { toast, toastError } from "../../ui/toasts";
import type { Pointer, Tool } from "../../viewport/input";
import { unpackArrays } from "../../viewport/packed";
import { css } from "../../viewport/palette";
import { PAGES } from "../manual";
import { ERASING, tint } from "../page/layers";
import { type RegionData, Regions } from "../page/regions";
import { fetchPage } from "../page/view";
import type { Piece, Step } from "../plan";
import { apart, type Pixel, strokesOf } from "../records";
import type { Workspace } from "../workspace";

const MAX_PATH = 2000;

/** What a piece would gain and lose. */
export interface Painted {
  pixels: Runs;
  lost_pixels: Runs;
  strokes: Runs;
  lost_strokes: Runs;
}

export function paintedOps({ manual, filler }: Workspace, step: Step, piece: Piece, change: Painted): Op[] {
  const [slots, slot] = [manual.pixelSlots(step).slice(), manual.state.slotOf(piece.id)];
  eachInRuns(change.pixels, (pixel) => (slots[pixel] = slot));
  eachInRuns(change.lost_pixels, (pixel) => (slots[pixel] = 0));
  const paint = (label: string | null, runs: Runs): Op[] =>
    runs.length ? [{ op: "paint", array: strokesOf(step), label, runs }] : [];
  return [
    ...filler.repaint(step, slots, "painted"),
    ...paint(piece.id, change.strokes),
    ...paint(null, change.lost_strokes),
  ];
}

/** Gives the current piece the regions under a click or a drag. */
export class RegionPainter implements Tool {
  private readonly regions = signal<Regions | undefined>(undefined);
  /** Each gesture builds on the one before, so they are sent in turn. */
  private queue = Promise.resolve();
  private hovered = "";

  constructor(private readonly workspace: Workspace) {}

  /** Keeps the shown page's regions at hand, until what it returns is called. */
  watch(): () => void {
    const { manual, page } = this.workspace;
    return effect(() => {
      const number = page.page.value;
      let isCurrent = true;
      this.regions.value = undefined;
      const load = async () => {
        const data = unpackArrays<RegionData>(await (await fetchPage(number, "regions")).arrayBuffer());
        if (isCurrent) this.regions.value = new Regions(data, PAGES[number].columns, PAGES[number].rows);
        page.input.refresh();
      };
      manual.whileBusy(load()).catch(() => {}); // painting works without previews
      return () => (isCurrent = false);
    });
  }

  hover(at: Pointer): void {
    const [{ target, page }, found] = [this.workspace, new Set<Runs>()];
    if (target) this.regions.value?.collect(page.toPage(at), page.toPage(at), target.step.box, found);
    const key = [[...found][0]?.[0], at.shift, target?.piece.id].join();
    if (key !== this.hovered) page.preview.value = this.tinted(found, at.shift);
    this.hovered = key;
  }

  leave(): void {
    [this.workspace.page.preview.value, this.hovered] = [null, ""];
  }

  begin(start: Pointer) {
    const { target, page, manual } = this.workspace;
    if (!target) return undefined;
    const [path, found, trail] = [[page.toPage(start)], new Set<Runs>(), new Path2D()];
    let fill = this.tinted(found, start.shift);
    const move = (at: Pointer) => {
      const [from, to, before] = [path[path.length - 1], page.toPage(at), found.size];
      if (path.length >= MAX_PATH) return;
      this.regions.value?.collect(from, to, target.step.box, found);
      if (apart(from, to) > page.reach(2)) path.push(to);
      if (found.size > before) fill = this.tinted(found, start.shift);
      trail.lineTo(...to);
      page.preview.value = (pen, zoom) => {
        fill(pen, zoom);
        [pen.globalAlpha, pen.lineWidth] = [1, 2 / zoom];
        pen.strokeStyle = css(start.shift ? ERASING : target.piece.color);
        pen.stroke(trail);
      };
    };
    move(start);
    const end = () => {
      this.hovered = "";
      const send = () => this.paint(target.step, target.piece, path, start.shift).catch(toastError);
      this.queue = manual.whileBusy(this.queue.then(send));
    };
    return { move, end, cancel: () => this.leave() };
  }

  private async paint(step: Step, piece: Piece, path: Pixel[], erase: boolean): Promise<void> {
    const { manual } = this.workspace;
    const change = await manual.ask<Painted>("regions", { piece: piece.id, path, erase });
    const ops = paintedOps(this.workspace, step, piece, change);
    if (ops.length) manual.edit(ops);
    else if (
      !erase &&
      !manual.pixelSlots(step)[Math.floor(path[0][1]) * PAGES[step.page].columns + Math.floor(path[0][0])]
    )
      toast("No region is enclosed there, inside the step's box. Use the brush, or label the strokes.");
  }

  private tinted(regions: Set<Runs>, erasing: boolean) {
    const { manual, page } = this.workspace;
    const color = erasing ? ERASING : (manual.piece?.color ?? ERASING);
    return tint(
      page.page.value,
      [...regions].map((runs) => [runs, color]),
      0.35,
    );
  }
}
