import { computed, signal } from "@preact/signals";
import { eachInRuns, type Op, type Runs, toRuns } from "../../document/patch";
import { toast } from "../../ui/toasts";
import type { Pointer, Tool } from "../../viewport/input";
import { css, type Rgb } from "../../viewport/palette";
import type { Point } from "../../viewport/selection";
import { clickOrDrag } from "../../viewport/tools/clicking";
import { PAGES } from "../manual";
import { ERASING, tint } from "../page/layers";
import type { Piece, Step } from "../plan";
import { add, apart, inBox, type Pixel, remove, squaredToLine } from "../records";
import type { Workspace } from "../workspace";
import type { RegionPainter } from "./region-painter";

/** Tells which region of the latest fill a pixel is in. The one around everything counts as none. */
function regionsOf({ manual, filler }: Workspace) {
  const known = computed(() => {
    const [{ step }, fill] = [manual, filler.fill.value];
    if (!step || !fill) return undefined;
    const numbers = new Uint16Array(PAGES[step.page].columns * PAGES[step.page].rows);
    eachInRuns(fill.lines, (pixel) => (numbers[pixel] = 1));
    return { step, numbers, regions: [[], []] as Runs[] };
  });
  return ([x, y]: Pixel): Runs => {
    if (!known.value || !inBox(known.value.step.box, x, y)) return [];
    const { step, numbers, regions } = known.value;
    const { columns } = PAGES[step.page];
    const start = Math.floor(y) * columns + Math.floor(x);
    if (numbers[start] === 0) {
      const found = [start];
      let isOpen = false;
      numbers[start] = regions.length;
      for (const pixel of found) {
        for (const next of [pixel - 1, pixel + 1, pixel - columns, pixel + columns]) {
          if (!inBox(step.box, next % columns, Math.floor(next / columns))) isOpen = true;
          else if (numbers[next] === 0) [numbers[next], found[found.length]] = [regions.length, next];
        }
      }
      regions.push(isOpen ? [] : toRuns(Uint32Array.from(found).sort()));
    }
    return regions[numbers[start]] ?? [];
  };
}

/** Seeds and closures, which steer the fill, and the brush, which overrides it. */
export function maskTools(workspace: Workspace, painter: RegionPainter) {
  const { manual, page, filler, brushRadius } = workspace;
  const filledRegionAt = regionsOf(workspace);
  /** Where no labelled strokes enclose a point, the drawing's own lines may. */
  const regionAt = (at: Pixel) => (filledRegionAt(at).length ? filledRegionAt(at) : painter.regionAt(at));
  const line = signal<[Pixel, Pixel] | null>(null);
  const own = <K extends "seed" | "closure">(kind: K) =>
    manual.rows(kind).filter((row) => row.step === workspace.target?.step.id);
  let previewed: [Runs, Rgb] | undefined;
  const leave = () => {
    [page.preview.value, line.value, previewed] = [null, null, undefined];
  };

  /** A mask that does not follow the fill takes no notice of a seed, so the clicked region is changed in it. */
  const retouch = (step: Step, at: Pixel, newOwner: Piece | undefined): Op[] => {
    const owner = manual.pieceAt(step, at);
    const retouched = [owner, newOwner].flatMap((piece) => (piece && !filler.follows(piece) ? piece : []));
    if (!retouched.length) return [];
    if (!regionAt(at).length) toast("No outline encloses that point. Use Touch up there.");
    const slots = manual.pixelSlots(step).slice();
    const [from, to] = [owner, newOwner].map((piece) => manual.state.slotOf(piece?.id ?? null));
    const slot = newOwner && retouched.includes(newOwner) ? to : 0;
    eachInRuns(regionAt(at), (pixel) => {
      if (slots[pixel] === from || !slots[pixel]) slots[pixel] = slot;
    });
    return filler.repaint(step, slots, "retouched", retouched);
  };
  const seeding = (forPiece: boolean): Tool => {
    const pieceFor = (at: Pointer) => (forPiece !== at.shift ? manual.piece : undefined);
    const seedUnder = (at: Point) =>
      own("seed").find((seed) => apart(seed.at, page.toPage(at)) < page.reach(8));
    return {
      leave,
      hover(at) {
        const area: [Runs, Rgb] = [regionAt(page.toPage(at)), pieceFor(at)?.color ?? [20, 20, 30]];
        if (!workspace.target || seedUnder(at)) return leave();
        if (area[0] !== previewed?.[0] || area[1] !== previewed[1])
          page.preview.value = tint(page.page.value, [area], 0.35);
        previewed = area;
      },
      begin(start) {
        const [{ target }, at, known] = [workspace, page.toPage(start), seedUnder(start)];
        const click = () => {
          if (!target) return;
          if (known) return filler.edit(target.step, remove("seed", [known]), target.piece);
          if (!inBox(target.step.box, ...at))
            return toast("That is outside the step. Its box can be changed under Steps.");
          const region = regionAt(at);
          const replacedSeeds = own("seed").filter((seed) => region.length && regionAt(seed.at) === region);
          filler.edit(target.step, [
            ...remove("seed", replacedSeeds),
            add("seed", { step: target.step.id, at, piece: pieceFor(start)?.id }),
            ...retouch(target.step, at, pieceFor(start)),
          ]);
          leave();
        };
        return clickOrDrag(start, click, page.pan(start));
      },
    };
  };
  const snapped = (at: Point) =>
    page.strokes.value?.corner(page.toPage(at), page.reach(8)) ?? page.toPage(at);
  const closing: Tool = {
    leave,
    begin(start) {
      const [{ target }, from] = [workspace, snapped(start)];
      const under = own("closure").filter(
        (each) => squaredToLine(...page.toPage(start), ...each.start, ...each.end) < page.reach(6) ** 2,
      );
      return (
        target &&
        clickOrDrag(
          start,
          () => filler.edit(target.step, remove("closure", under.slice(0, 1)), target.piece),
          {
            move: (to) => (line.value = [from, snapped(to)]),
            cancel: leave,
            end(at) {
              leave();
              filler.edit(
                target.step,
                [add("closure", { step: target.step.id, start: from, end: snapped(at) })],
                target.piece,
              );
            },
          },
        )
      );
    },
  };
  const brush: Tool = {
    begin(start) {
      const { target } = workspace;
      if (!target) return undefined;
      const { step, piece } = target;
      const [wanted, slot, { columns }] = [
        new Set<number>(),
        manual.state.slotOf(piece.id),
        PAGES[step.page],
      ];
      const [radius, trail] = [Math.max(page.reach(brushRadius.value), 0.71), new Path2D()];
      let from = page.toPage(start);
      const move = (at: Point) => {
        const to = page.toPage(at);
        const [left, right] = [Math.min(from[0], to[0]) - radius, Math.max(from[0], to[0]) + radius];
        for (
          let y = Math.floor(Math.min(from[1], to[1]) - radius);
          y <= Math.max(from[1], to[1]) + radius;
          y++
        ) {
          for (let x = Math.floor(left); x <= right; x++)
            if (
              inBox(step.box, x, y) &&
              squaredToLine(x + 0.5, y + 0.5, from[0], from[1], to[0], to[1]) <= radius * radius
            )
              wanted.add(y * columns + x);
        }
        trail.moveTo(...from);
        trail.lineTo(to[0] + 1e-3, to[1]);
        from = to;
        page.preview.value = (pen) => {
          [pen.globalAlpha, pen.strokeStyle, pen.lineWidth] = [
            0.5,
            css(start.shift ? ERASING : piece.color),
            2 * radius,
          ];
          pen.stroke(trail);
        };
      };
      move(start);
      const end = () => {
        const slots = manual.pixelSlots(step).slice();
        for (const pixel of wanted) {
          if (!start.shift) slots[pixel] = slot;
          else if (slots[pixel] === slot) slots[pixel] = 0;
        }
        leave();
        manual.edit(filler.repaint(step, slots, "retouched", [piece]));
      };
      return { move, end, cancel: leave };
    },
  };

  return { seeding, closing, brush, line, own };
}
