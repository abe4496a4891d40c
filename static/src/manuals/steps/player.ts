import { signal } from "@preact/signals";
import { MathUtils, Matrix4, Vector3 } from "three";
import { Look } from "../../viewport/palette";
import type { Styling } from "../model-view";
import type { Workspace } from "../workspace";

const STEP_MS = 1400;

/** Plays the assembly: in each step, its pieces close in on the middle of what they make. */
export function playerOf({ manual, model }: Workspace) {
  /** In steps. */
  const time = signal<number | null>(null);
  let frame = 0;
  const stop = () => {
    cancelAnimationFrame(frame);
    time.value = null;
  };
  const styling: Styling = (part) => {
    const [now, offset] = [time.value ?? 0, new Vector3()];
    for (const [i, { groups }] of manual.steps.entries()) {
      const piece = groups.flat().find(({ members }) => members.includes(part));
      const whole = groups.find((group) => piece && group.includes(piece))?.flatMap(({ members }) => members);
      if (piece && whole)
        offset.addScaledVector(
          model.centreOf(piece.members).sub(model.centreOf(whole)),
          0.8 * (1 - MathUtils.smoothstep(now, i + 0.15, i + 0.9)),
        );
    }
    const piece = manual.steps[Math.floor(now)]?.pieces.find(({ members }) => members.includes(part));
    return {
      color: piece?.color ?? part.color,
      look: piece ? Look.tinted : Look.bare,
      placement: new Matrix4().makeTranslation(offset),
    };
  };
  const play = () => {
    const began = performance.now();
    const tick = () => {
      time.value = (performance.now() - began) / STEP_MS;
      if (time.value < manual.steps.length + 0.3) frame = requestAnimationFrame(tick);
      else stop();
    };
    tick();
    model.frame();
  };
  return { time, styling, stop, play };
}
