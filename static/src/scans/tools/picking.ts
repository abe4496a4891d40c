import type { Tool } from "../../viewport/input";
import { clicking } from "../../viewport/tools/clicking";
import type { Display } from "../display";
import type { Scan } from "../scan";

/** A click selects the label under the pointer; a drag moves the view. */
export function picker(scan: Scan, display: Display, onPicked: () => void = () => {}): Tool {
  return clicking(display, ({ face }) => {
    const label = scan.labelAt(face);
    if (!label) return;
    scan.select(label.id);
    onPicked();
  });
}

/** The tool, except that a click with Control picks a label. */
export function withPicking(tool: Tool, pick: Tool): Tool {
  return {
    leave: tool.leave,
    hover: (at) => (at.control ? tool.leave?.() : tool.hover?.(at)),
    begin: (at) => (at.control ? pick : tool).begin?.(at),
  };
}
