import type { Gesture, Pointer, Tool } from "../input";
import type { Navigation } from "../navigation";
import type { Hit, Viewport } from "../viewport";

const CLICK_PIXELS = 4;

/**
 * A gesture that is a click until the pointer has moved a little, and from then on the drag. A double click
 * counts as one click: the first may have changed what a click there means.
 */
export function clickOrDrag(start: Pointer, click: () => void, drag?: Gesture): Gesture {
  let dragged = false;
  return {
    move(to) {
      dragged ||= Math.hypot(to.x - start.x, to.y - start.y) > CLICK_PIXELS;
      if (dragged) drag?.move?.(to);
    },
    end: (at) => (dragged ? drag?.end?.(at) : at.isSecond || click()),
    cancel: () => drag?.cancel?.(),
  };
}

/** The same, where the drag orbits, or with Shift pans. */
export function clickOrLook(navigation: Navigation, start: Pointer, click: () => void): Gesture {
  return clickOrDrag(start, click, start.shift ? navigation.pan(start) : navigation.orbit(start));
}

/** A tool for which a click on the surface means something, and a drag moves the view. */
export function clicking(
  { viewport, navigation }: { viewport: Viewport; navigation: Navigation },
  onClick: (hit: Hit, at: Pointer) => void,
): Tool {
  return {
    begin(start) {
      const hit = viewport.pick(start);
      return clickOrLook(navigation, start, () => hit && onClick(hit, start));
    },
  };
}
