import type { Pointer, Tool } from "../input";
import { type Point, sweep } from "../selection";
import type { Painter, Stroke } from "./painter";

type Dab = (from: Point, to: Point) => void;

/** A tool that paints what it is dragged over. `dabbing` makes the function that adds one stretch. */
function brush(
  painter: Painter,
  isErasing: (at: Pointer) => boolean,
  dabbing: (stroke: Stroke) => Dab,
): Tool {
  return {
    hover: (at) => dabbing(painter.preview(isErasing(at)))(at, at),
    leave: () => painter.clear(),
    begin(start) {
      const stroke = painter.stroke(isErasing(start));
      if (!stroke) return {};
      const dab = dabbing(stroke);
      let last = start;
      const move = (to: Pointer) => {
        dab(last, to);
        last = to;
      };
      move(start);
      return {
        move,
        end(at) {
          move(at);
          stroke.commit();
        },
        cancel: () => painter.clear(),
      };
    },
  };
}

export function triangleBrush(painter: Painter, erases: boolean): Tool {
  return brush(
    painter,
    (at) => erases || at.shift,
    (stroke) => (from, to) =>
      sweep(
        painter.viewport.visibleFaces.prepare(),
        from,
        to,
        painter.brushRadius.value,
        painter.nearSurface.value,
        stroke.add,
      ),
  );
}

export function segmentBrush(painter: Painter): Tool {
  return brush(
    painter,
    (at) => at.shift,
    (stroke) => {
      const [segments, level, taken] = [painter.segments.value, painter.segmentLevel, new Set<number>()];
      const take = (face: number) => {
        const segment = segments?.segmentOf(face, level) ?? -1;
        if (taken.has(segment)) return;
        taken.add(segment);
        segments?.eachFace(segment, level, stroke.add);
      };
      return (from, to) =>
        sweep(painter.viewport.visibleFaces, from, to, painter.segmentRadius.value, true, take);
    },
  );
}
