import type { Pointer, Tool } from "../../viewport/input";
import type { Display } from "../display";
import type { Scan } from "../scan";

const CLICK_PIXELS = 4;

/** A click selects the label under the pointer; a drag moves the view. */
export function picker(scan: Scan, display: Display, onPicked: () => void = () => {}): Tool {
  const { viewport, navigation } = display;
  return {
    begin(start) {
      const face = viewport.sight.faceAt(start.x, start.y);
      const view = start.shift ? navigation.pan(start) : navigation.orbit(start);
      let dragged = false;
      return {
        move(to: Pointer) {
          dragged ||= Math.hypot(to.x - start.x, to.y - start.y) > CLICK_PIXELS;
          if (dragged) view.move?.(to);
        },
        end() {
          const label = face < 0 ? undefined : scan.labelAt(face);
          if (dragged || !label) return;
          scan.select(label.id);
          onPicked();
        },
      };
    },
  };
}

/** The tool, except that a click with Control picks a label. */
export function withPicking(tool: Tool, pick: Tool): Tool {
  return {
    leave: tool.leave,
    hover: (at) => (at.control ? tool.leave?.() : tool.hover?.(at)),
    begin: (at) => (at.control ? pick : tool).begin?.(at),
  };
}
