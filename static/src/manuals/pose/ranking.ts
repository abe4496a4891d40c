import type { Workspace } from "../workspace";
import { isCloseCall } from "./finder";
import type { Poser } from "./poser";

/** The pieces, most doubtful first, and a few words on the pose of each. */
export function rankingOf({ manual, finder }: Workspace, poser: Poser) {
  /** The search maximises IoU, so a small lead over a rival is a surer sign of error than a low IoU. */
  const rankOf = (id: string) => {
    const pose = manual.row("pose", id);
    return !pose ? -9 : isCloseCall(pose) ? (pose.lead ?? 0) - 1 : (poser.scores.value[id] ?? 2);
  };
  const ranked = () =>
    manual.steps
      .flatMap((step) => step.pieces.map((piece) => ({ step, piece })))
      .sort((a, b) => rankOf(a.piece.id) - rankOf(b.piece.id));
  const scoreOf = (id: string) => {
    const iou = poser.scores.value[id];
    if (finder.waiting.some((piece) => piece.id === id)) return "proposed";
    const pose = manual.row("pose", id);
    const piece = manual.steps.flatMap((step) => step.pieces).find((each) => each.id === id);
    if (!pose) return piece && finder.whyOutdated(piece) ? "proposal out of date" : "no pose";
    if (iou == null) return iou === null ? "no mask" : "";
    return `${isCloseCall(pose) ? "close call · " : ""}IoU ${iou.toFixed(2)}`;
  };
  return { ranked, scoreOf };
}
