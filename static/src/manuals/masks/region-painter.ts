import { signal } from "@preact/signals";
import type { Painted } from "../../api-types";
import { eachInRuns, extendRuns, type Op, type Runs } from "../../document/patch";
import { toast, toastError } from "../../ui/toasts";
import type { Pointer, Tool } from "../../viewport/input";
import { unpackArrays } from "../../viewport/packed";
import { css, type Rgb } from "../../viewport/palette";
import { keepAsking } from "../latest";
import { PAGES } from "../manual";
import { ERASING, NOTHING, tint } from "../page/layers";
import { type RegionData, Regions } from "../page/regions";
import { fetchPage, type Layer } from "../page/view";
import { nameOf } from "../panels/pieces";
import type { Piece, Step } from "../plan";
import { apart, type Pixel, strokesOf } from "../records";
import type { Workspace } from "../workspace";

const MAX_PATH = 2000;
const NO_REGION: Runs = [];

export function paintedOps({ manual, filler }: Workspace, step: Step, piece: Piece, change: Painted): Op[] {
  const [slots, slot] = [manual.pixelSlots(step).slice(), manual.state.slotOf(piece.id)];
  eachInRuns(change.pixels, (pixel) => (slots[pixel] = slot));
  eachInRuns(change.lost_pixels, (pixel) => (slots[pixel] = 0));
  const paint = (label: string | null, runs: Runs): Op[] =>
    runs.length ? [{ op: "paint", array: strokesOf(step), label, runs }] : [];
  return [
    ...filler.repaint(step, slots, "painted", [piece]),
    ...paint(piece.id, change.strokes),
    ...paint(null, change.lost_strokes),
  ];
}

/** Gives the current piece the regions under a click or a drag. It spares other pieces, unless Control is held. */
export class RegionPainter implements Tool {
  private readonly regions = signal<Regions | undefined>(undefined);
  /** Each gesture builds on the one before, so they are sent in turn. */
  private queue = Promise.resolve();
  private hovered = "";

  constructor(private readonly workspace: Workspace) {}

  /** Keeps the shown page's regions at hand, until what it returns is called. */
  watch(): () => void {
    const { page } = this.workspace;
    return keepAsking(
      () => page.page.value,
      async (number) => (await fetchPage(number, "regions")).arrayBuffer(),
      (packed, number = 0) => {
        const { columns, rows } = PAGES[number];
        this.regions.value = packed && new Regions(unpackArrays<RegionData>(packed), columns, rows);
        page.input.refresh();
      },
    );
  }

  /** The enclosed region of the current step at a point. It is empty where there is none. */
  regionAt(at: Pixel): Runs {
    const [{ target }, found] = [this.workspace, new Set<Runs>()];
    if (target) this.regions.value?.collect(at, at, target.step.box, found);
    return [...found][0] ?? NO_REGION;
  }

  hover(at: Pointer): void {
    const { target, page } = this.workspace;
    const region = this.regionAt(page.toPage(at));
    const key = [region[0], at.shift, at.control, target?.piece.id].join();
    if (key !== this.hovered) page.preview.value = this.tinted([region], at);
    this.hovered = key;
  }

  leave(): void {
    [this.workspace.page.preview.value, this.hovered] = [null, ""];
  }

  begin(start: Pointer) {
    const { target, page, manual } = this.workspace;
    if (!target) return undefined;
    const [path, found, trail] = [[page.toPage(start)], new Set<Runs>(), new Path2D()];
    let fill = this.tinted([...found], start);
    const move = (at: Pointer) => {
      const [from, to, before] = [path[path.length - 1], page.toPage(at), found.size];
      if (path.length >= MAX_PATH) return;
      this.regions.value?.collect(from, to, target.step.box, found);
      if (apart(from, to) > page.reach(2)) path.push(to);
      if (found.size > before) fill = this.tinted([...found], start);
      trail.lineTo(...to);
      page.preview.value = (pen, zoom) => {
        fill(pen, zoom);
        [pen.globalAlpha, pen.lineWidth] = [1, 2 / zoom];
        pen.strokeStyle = css(start.shift ? ERASING : target.piece.color);
        pen.stroke(trail);
      };
    };
    move(start);
    const end = ({ isSecond }: Pointer) => {
      this.hovered = "";
      if (isSecond && path.length === 1) return;
      const send = () => this.paint(target.step, target.piece, path, start).catch(toastError);
      this.queue = manual.whileBusy(this.queue.then(send));
    };
    return { move, end, cancel: () => this.leave() };
  }

  private async paint(step: Step, piece: Piece, path: Pixel[], { shift, control }: Pointer): Promise<void> {
    const { manual } = this.workspace;
    const question = { piece: piece.id, path, erase: shift, spare_others: !control };
    const change = await manual.ask("regions", question);
    if (!manual.row("piece", piece.id)) return; // deleted meanwhile
    if (manual.edit(paintedOps(this.workspace, step, piece, change))) return;
    const owner = manual.pieceAt(step, path[0]);
    if (owner && owner.id !== piece.id) {
      const remedy = shift ? "Select that piece to erase it." : "Hold Ctrl to take it.";
      toast(`That region belongs to ${nameOf(owner).toLowerCase()}. ${remedy}`);
    } else if (!owner && !shift) {
      toast("No region is enclosed there, inside the step's box. Use the brush, or label the strokes.");
    }
  }

  /** Shows the pixels of the regions that the gesture may change. */
  private tinted(regions: Runs[], { shift, control }: Pointer): Layer {
    const { manual, target } = this.workspace;
    if (!target) return NOTHING;
    const [slots, own] = [manual.pixelSlots(target.step), manual.state.slotOf(target.piece.id)];
    const areas = regions.map((region): [Runs, Rgb] => {
      const runs: Runs = [];
      eachInRuns(region, (pixel) => {
        if (slots[pixel] === own || (!shift && (control || !slots[pixel]))) extendRuns(runs, pixel);
      });
      return [runs, shift ? ERASING : target.piece.color];
    });
    return tint(target.step.page, areas, 0.35);
  }
}
