import { clickOrDrag } from "../../viewport/handles";
import type { Tool } from "../../viewport/input";
import type { Display } from "../display";
import type { Scan } from "../scan";

/** A click selects the label under the pointer; a drag moves the view. */
export function picker(scan: Scan, display: Display, onPicked: () => void = () => {}): Tool {
  const { viewport, navigation } = display;
  return {
    begin(start) {
      const face = viewport.sight.faceAt(start.x, start.y);
      const view = start.shift ? navigation.pan(start) : navigation.orbit(start);
      const select = () => {
        const label = face < 0 ? undefined : scan.labelAt(face);
        if (!label) return;
        scan.select(label.id);
        onPicked();
      };
      return clickOrDrag(start, select, view);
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
