import type { Gesture, Pointer } from "../viewport/input";

const CLICK_PIXELS = 4;

/** A click does one thing, and a drag another. */
export function clickOrDrag(start: Pointer, click: () => void, drag?: Gesture): Gesture {
  let dragged = false;
  return {
    move(to) {
      dragged ||= Math.hypot(to.x - start.x, to.y - start.y) > CLICK_PIXELS;
      if (dragged) drag?.move?.(to);
    },
    end: (at) => (dragged ? drag?.end?.(at) : click()),
    cancel: () => drag?.cancel?.(),
  };
}
