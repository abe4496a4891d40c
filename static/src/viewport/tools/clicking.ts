import type { Pointer, Tool } from "../input";
import type { Navigation } from "../navigation";
import type { Hit, Viewport } from "../viewport";

const CLICK_PIXELS = 4;

/** A tool for which a click means something, and a drag moves the view. */
export function clicking(
  { viewport, navigation }: { viewport: Viewport; navigation: Navigation },
  onClick: (hit: Hit, at: Pointer) => void,
): Tool {
  return {
    begin(start) {
      const hit = viewport.pick(start);
      const view = start.shift ? navigation.pan(start) : navigation.orbit(start);
      let dragged = false;
      return {
        move(to: Pointer) {
          dragged ||= Math.hypot(to.x - start.x, to.y - start.y) > CLICK_PIXELS;
          if (dragged) view.move?.(to);
        },
        end() {
          if (hit && !dragged) onClick(hit, start);
        },
      };
    },
  };
}
