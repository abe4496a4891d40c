/** Tools whose faces the server works out. */

import { api } from "../../api";
import type { BoxRecord } from "../../api-types";
import { extendRuns, type Runs } from "../../document/patch";
import { toast } from "../../ui/toasts";
import type { Pointer, Tool } from "../../viewport/input";
import { askingTool, type Question } from "../../viewport/tools/asking";
import { family } from "../labels";
import type { Painter } from "../painter";

function asking(painter: Painter, questionAt: (at: Pointer) => Question | undefined): Tool {
  const painting = (erasing: boolean) => {
    const label = erasing ? undefined : painter.scan.active;
    return (runs: Runs) => painter.paintRuns(runs, label, erasing);
  };
  return askingTool(painter, questionAt, painting, (painted) => painter.scan.document.sync.expect(painted));
}

export function floodFill(painter: Painter): Tool {
  return asking(painter, (at) => {
    const body = {
      face: painter.viewport.visibleFaces.faceAt(at.x, at.y),
      degrees: painter.creaseDegrees.value,
      flat: painter.staysFlat.value,
    };
    return body.face < 0
      ? undefined
      : {
          key: JSON.stringify([body, painter.scan.frame.value]),
          send: () => api("POST", `scans/${painter.scan.id}/flood/`, body),
        };
  });
}

export function boxFill(painter: Painter): Tool {
  const { scan } = painter;
  const { state, version } = scan.document.replica;
  const tool = asking(painter, () => {
    const label = scan.active;
    if (!label || !scan.isPainted(label)) return undefined;
    const body = () => {
      const box = state.records("box").get(label.id) as BoxRecord | undefined;
      if (box) return { box };
      const [slots, runs] = [new Set(family(label).map((each) => scan.slotOf(each))), [] as Runs];
      scan.faceSlots.forEach((slot, face) => {
        if (slot && slots.has(slot)) extendRuns(runs, face);
      });
      return { runs };
    };
    return {
      key: `${label.id} ${version.value}`,
      send: () => api("POST", `scans/${scan.id}/box-fill/`, body()),
    };
  });
  return {
    ...tool,
    begin(at) {
      if (!scan.active || scan.isPainted(scan.active)) return tool.begin?.(at);
      toast(`Paint the far ends of ${scan.active.fullName} first, so that it has a box to fill.`);
      return {};
    },
  };
}
