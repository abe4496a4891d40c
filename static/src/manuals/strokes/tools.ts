import { signal } from "@preact/signals";
import type { Runs } from "../../document/patch";
import { stored } from "../../ui/stored";
import type { Gesture, Pointer, Tool } from "../../viewport/input";
import { maskOf, type Point } from "../../viewport/selection";
import { clickOrDrag } from "../../viewport/tools/clicking";
import { PAGES } from "../manual";
import { ERASING, lines } from "../page/layers";
import { add, apart, boxBetween, type Pixel, remove, strokesOf } from "../records";
import type { Workspace } from "../workspace";

const PICK_PIXELS = 9;

/** Giving strokes to the current piece, and cutting them. */
export function strokeTools(workspace: Workspace) {
  const { manual, page, filler, brushRadius } = workspace;
  const outline = signal<Point[]>([]);
  const cutAt = signal<Pixel | null>(null);
  const sparesOthers = stored("only-unlabelled-strokes", false);
  const cuts = () => manual.rows("cut").filter((cut) => cut.page === page.page.value);

  /** What would change if the strokes were given to the piece, or erased. */
  const bitsOf = (strokes: Iterable<number>, erasing: boolean): Runs => {
    const [all, { target }] = [page.strokes.value, workspace];
    if (!all || !target) return [];
    const [slots, own] = [manual.strokeSlots(target.step), manual.state.slotOf(target.piece.id)];
    const isSpared = (slot: number) => sparesOthers.value && slot !== 0 && slot !== own;
    const wanted = erasing ? 0 : own;
    return all.bitsOf(strokes, target.step.box, (bit) => slots[bit] !== wanted && !isSpared(slots[bit]));
  };
  /** The strokes are found when they are drawn, so that a fast pointer costs one search a frame. */
  const show = (strokes: () => Iterable<number>, erasing: boolean) => {
    const color = erasing ? ERASING : (manual.piece?.color ?? ERASING);
    page.preview.value = (pen, zoom) =>
      lines(
        page.strokes.value?.path(bitsOf(strokes(), erasing), 2 / zoom) ?? new Path2D(),
        color,
        3,
      )(pen, zoom);
  };
  const leave = () => {
    [page.preview.value, cutAt.value] = [null, null];
    if (outline.value.length) outline.value = [];
  };
  const give = (strokes: Iterable<number>, erasing: boolean) => {
    const [runs, { target }] = [bitsOf(strokes, erasing), workspace];
    leave();
    if (target && runs.length)
      filler.edit(
        target.step,
        [{ op: "paint", array: strokesOf(target.step), label: erasing ? null : target.piece.id, runs }],
        target.piece,
      );
  };
  const nearest = (at: Point) => page.strokes.value?.nearest(page.toPage(at), page.reach(PICK_PIXELS));
  const under = (at: Point) => [nearest(at)?.stroke ?? []].flat();
  const pickPiece = (at: Point) => {
    const [found, { step }] = [nearest(at), manual];
    const id = found && step && manual.state.idOf(manual.strokeSlots(step)[found.bit]);
    if (id) manual.pieceId.value = id;
  };
  /** A click gives the stroke under it, and a drag does as told. */
  const selecting = (drag: (start: Pointer) => Gesture): Tool => ({
    leave,
    hover: (at) => show(() => under(at), at.shift),
    begin: (start) =>
      workspace.target &&
      clickOrDrag(start, () => (start.control ? pickPiece(start) : give(under(start), start.shift)), {
        ...drag(start),
        cancel: leave,
      }),
  });
  const box = selecting((start) => {
    const inside = (to: Point) =>
      page.strokes.value?.inside(boxBetween(page.toPage(start), page.toPage(to))) ?? [];
    return {
      move(to) {
        outline.value = [start, { x: to.x, y: start.y }, to, { x: start.x, y: to.y }];
        show(() => inside(to), start.shift);
      },
      end: (at) => give(inside(at), start.shift),
    };
  });
  const lasso = selecting((start) => {
    const inside = () => {
      const { columns, rows } = PAGES[page.page.value];
      const corners = outline.value.map((point) => page.toPage(point)).map(([x, y]) => ({ x, y }));
      return (
        page.strokes.value?.inside([0, 0, columns - 0.01, rows - 0.01], {
          pixels: maskOf(corners, columns, rows),
          columns,
        }) ?? []
      );
    };
    return {
      move(to) {
        outline.value = [...(outline.value.length ? outline.value : [start]), to];
        show(inside, start.shift);
      },
      end: () => give(inside(), start.shift),
    };
  });
  const touched = (at: Point, into = new Set<number>()) => {
    page.strokes.value?.near(page.toPage(at), page.reach(brushRadius.value), (stroke) => into.add(stroke));
    return into;
  };
  const brush: Tool = {
    leave,
    hover: (at) => show(() => touched(at), at.shift),
    begin(start) {
      const taken = touched(start);
      let last: Point = start;
      const move = (to: Point) => {
        const dabs = Math.ceil(Math.hypot(to.x - last.x, to.y - last.y) / Math.max(brushRadius.value / 2, 2));
        for (let i = 1; i <= dabs; i++)
          touched(
            { x: last.x + ((to.x - last.x) * i) / dabs, y: last.y + ((to.y - last.y) * i) / dabs },
            taken,
          );
        last = to;
        show(() => taken, start.shift);
      };
      return workspace.target && { move, cancel: leave, end: () => give(taken, start.shift) };
    },
  };
  const cutPoint = (at: Point) => {
    const [strokes, found] = [page.strokes.value, nearest(at)];
    const known = cuts().find(
      ({ bit }) => strokes && apart(strokes.point(bit), page.toPage(at)) < page.reach(6),
    );
    if (!strokes || !found) return undefined;
    const distance = (bit: number) => apart(strokes.point(bit), page.toPage(at));
    const bit = known?.bit ?? found.bit + Number(distance(found.bit + 1) < distance(found.bit));
    return { bit, known, pixel: strokes.point(bit) };
  };
  const knife: Tool = {
    leave,
    hover(at) {
      const [strokes, { step }] = [page.strokes.value, manual];
      cutAt.value = cutPoint(at)?.pixel ?? null;
      page.preview.value =
        strokes && step
          ? lines(strokes.path(strokes.bitsOf(under(at), step.box, () => true)), ERASING, 3)
          : null;
    },
    begin(at) {
      const cut = cutPoint(at);
      return (
        cut && {
          end: ({ isSecond }) =>
            isSecond ||
            manual.edit(
              cut.known ? remove("cut", [cut.known]) : [add("cut", { page: page.page.value, bit: cut.bit })],
            ),
        }
      );
    },
  };

  return { box, lasso, brush, knife, outline, cutAt, cuts, sparesOthers };
}
