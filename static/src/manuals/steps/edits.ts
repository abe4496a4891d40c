/** Changes to steps and their pieces, as operations. */

import { v4 as uuid } from "uuid";
import type { Op } from "../../document/patch";
import type { Manual } from "../manual";
import { type Part, type Piece, type Step, shapeOf } from "../plan";
import { add, links, nextOrder, pixelsOf, type Row, remove, set, strokesOf } from "../records";

function between(before?: { order: number }, after?: { order: number }): number {
  return before && after
    ? (before.order + after.order) / 2
    : before
      ? before.order + 1
      : (after?.order ?? 1) - 1;
}

/** Each takes its place in reading order. */
export function createSteps(manual: Manual, added: Omit<Row<"step">, "order">[]): Op[] {
  const steps: Row<"step">[] = [...manual.steps];
  return added.map(({ id, page, box }) => {
    const comesFirst = ({ page: its, box: [left, top, , bottom] }: Row<"step">) =>
      its < page ||
      (its === page && ((top + bottom) / 2 < box[1] || (top < (box[1] + box[3]) / 2 && left <= box[0])));
    const place = steps.findLastIndex(comesFirst);
    const fields = { page, box, order: between(steps[place], steps[place + 1]) };
    steps.splice(place + 1, 0, { id, ...fields });
    return set("step", id, fields);
  });
}

export function moveStep({ steps }: Manual, step: Step, by: 1 | -1): Op[] {
  const [passed, beyond] = [steps[step.number - 1 + by], steps[step.number - 1 + 2 * by]];
  return passed
    ? [set("step", step.id, { order: by > 0 ? between(passed, beyond) : between(beyond, passed) })]
    : [];
}

export function deleteStep(manual: Manual, step: Step): Op[] {
  const own = (["seed", "closure"] as const).flatMap((kind) =>
    remove(
      kind,
      manual.rows(kind).filter((row) => row.step === step.id && !("piece" in row)),
    ),
  );
  return [...deletePieces(manual, step, step.pieces), ...own, ...remove("step", [step])];
}

/** It is joined to the pieces that its parts connect with, or else to the only other one. */
export function addPiece(manual: Manual, step: Step, parts: Part[]): Op[] {
  const [id, connections] = [uuid(), manual.rows("connection")];
  const touches = ({ members }: Piece) =>
    members.some((a) => parts.some((b) => connections.some((each) => links(each, a.id, b.id))));
  const partners = connections.length || step.pieces.length > 1 ? step.pieces.filter(touches) : step.pieces;
  const fields = {
    step: step.id,
    parts: parts.map((part) => part.id),
    order: nextOrder(step.pieces),
    shape: shapeOf(parts),
  };
  return [set("piece", id, fields), ...partners.map((piece) => add("join", { a: piece.id, b: id }))];
}

/** Its strokes, mask and keypoints stay. If it has any, it is flagged until someone has checked them. */
export function changePiece(manual: Manual, piece: Piece, parts: Part[]): Op[] {
  const hasWork =
    manual.row("mask", piece.id) || manual.rows("keypoint").some((each) => each.piece === piece.id);
  const shape = hasWork || manual.row("pose", piece.id) ? piece.shape : shapeOf(parts);
  return [set("piece", piece.id, { parts: parts.map((part) => part.id), shape })];
}

export function deletePieces(manual: Manual, step: Step, pieces: Piece[]): Op[] {
  const isGone = (id?: string) => pieces.some((piece) => piece.id === id);
  return [
    ...pieces.flatMap(({ id }) =>
      [strokesOf(step), pixelsOf(step)].map(
        (array): Op => ({ op: "relabel", array, source: id, target: null }),
      ),
    ),
    ...remove(
      "join",
      step.joins.filter(({ a, b }) => isGone(a) || isGone(b)),
    ),
    ...(["seed", "keypoint"] as const).flatMap((kind) =>
      remove(
        kind,
        manual.rows(kind).filter((row) => isGone(row.piece)),
      ),
    ),
    ...(["mask", "pose", "piece"] as const).flatMap((kind) =>
      remove(
        kind,
        manual.rows(kind).filter((row) => isGone(row.id)),
      ),
    ),
  ];
}
