/** Tools whose faces the server works out. */

import { api } from "../../api";
import { eachInRuns, extendRuns, type Runs } from "../../document/patch";
import { toast, toastError } from "../../ui/toasts";
import type { Pointer, Tool } from "../../viewport/input";
import { family } from "../labels";
import type { Painter } from "../painter";

const HOVER_DELAY_MS = 90;

interface Question {
  /** Equal for questions that have the same answer. */
  key: string;
  path: string;
  body(): unknown;
}

function asking(painter: Painter, questionAt: (at: Pointer) => Question | undefined): Tool {
  let latest: { key: string; runs: Promise<Runs> } | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let hovered: string | undefined;

  const ask = ({ key, path, body }: Question) => {
    if (latest?.key !== key) {
      const runs = api<{ runs: Runs }>("POST", `scans/${painter.scan.id}/${path}/`, body()).then(
        (answer) => answer.runs,
      );
      latest = { key, runs };
      runs.catch(() => (latest = undefined));
    }
    return latest.runs;
  };
  const leave = () => {
    clearTimeout(timer);
    hovered = undefined;
    painter.clear();
  };
  return {
    leave,
    hover(at) {
      const question = questionAt(at);
      if (!question) return leave();
      const wanted = `${question.key} ${at.shift}`;
      clearTimeout(timer);
      hovered = wanted;
      timer = setTimeout(async () => {
        const runs = await ask(question).catch(() => []); // a click reports the failure
        if (hovered === wanted) eachInRuns(runs, painter.preview(at.shift).add);
      }, HOVER_DELAY_MS);
    },
    begin(at) {
      const [question, label] = [questionAt(at), painter.scan.active];
      leave();
      if (!painter.stroke(at.shift)) return {};
      if (!question) return undefined;
      const paint = (runs: Runs) => painter.paintRuns(runs, at.shift ? undefined : label);
      return { end: () => void ask(question).then(paint, toastError) };
    },
  };
}

export function floodFill(painter: Painter): Tool {
  return asking(painter, (at) => {
    const body = { face: painter.viewport.sight.faceAt(at.x, at.y), degrees: painter.creaseDegrees.value };
    return body.face < 0
      ? undefined
      : { key: JSON.stringify([body, painter.scan.frame.value]), path: "flood", body: () => body };
  });
}

export function boxFill(painter: Painter): Tool {
  const { scan } = painter;
  const { state, version } = scan.document.replica;
  const tool = asking(painter, () => {
    const label = scan.active;
    if (!label || !scan.isPainted(label)) return undefined;
    const body = () => {
      const box = state.records("box").get(label.id);
      if (box) return { box };
      const [slots, runs] = [new Set(family(label).map((each) => scan.slotOf(each))), [] as Runs];
      scan.faceSlots.forEach((slot, face) => {
        if (slot && slots.has(slot)) extendRuns(runs, face);
      });
      return { runs };
    };
    return { key: `${label.id} ${version.value}`, path: "box-fill", body };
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
