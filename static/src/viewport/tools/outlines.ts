import type { Tool } from "../input";
import { allIn, maskOf, type Point, visibleIn } from "../selection";
import type { Painter } from "./painter";

/** A tool that paints what a drawn outline encloses. */
function outlining(painter: Painter, extend: (outline: Point[], to: Point) => Point[]): Tool {
  return {
    begin(start) {
      const stroke = painter.stroke(start.shift);
      if (!stroke) return {};
      const { outline, viewport } = painter;
      outline.value = [start];
      return {
        move: (to) => (outline.value = extend(outline.value, to)),
        cancel: () => (outline.value = []),
        end(at) {
          const mask = maskOf(extend(outline.value, at), viewport.width, viewport.height);
          const { count } = viewport.surface.triangles;
          outline.value = [];
          (painter.through.value ? allIn : visibleIn)(
            viewport.visibleFaces.prepare(),
            mask,
            count,
            stroke.add,
          );
          stroke.commit();
        },
      };
    },
  };
}

export function lasso(painter: Painter): Tool {
  return outlining(painter, (outline, to) => [...outline, to]);
}

export function rectangle(painter: Painter): Tool {
  return outlining(painter, ([start], to) => [start, { x: to.x, y: start.y }, to, { x: start.x, y: to.y }]);
}
