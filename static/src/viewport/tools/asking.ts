/** A tool whose faces the server works out. */

import type { Faces } from "../../api-types";
import { eachInRuns, type Runs } from "../../document/patch";
import { toastError } from "../../ui/toasts";
import type { Pointer, Tool } from "../input";
import type { Painter } from "./painter";

const HOVER_DELAY_MS = 90;

export interface Question {
  /** Equal for questions that have the same answer. */
  key: string;
  send(): Promise<Faces>;
}

/**
 * `painting` is called at the click, and gives the function that paints the answer. `expect` is told of each click
 * that is yet to be painted.
 */
export function askingTool(
  painter: Painter,
  questionAt: (at: Pointer) => Question | undefined,
  painting: (erasing: boolean) => (runs: Runs) => void,
  expect: (painted: Promise<void>) => void = () => {},
): Tool {
  let latest: { key: string; runs: Promise<Runs> } | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let hovered: string | undefined;

  const ask = ({ key, send }: Question) => {
    if (latest?.key !== key) {
      const runs = send().then((answer) => answer.runs);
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
      const question = questionAt(at);
      leave();
      if (!painter.stroke(at.shift)) return {};
      if (!question) return undefined;
      const paint = painting(at.shift);
      return { end: () => expect(ask(question).then(paint, toastError)) };
    },
  };
}
