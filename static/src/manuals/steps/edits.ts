/** Changes to steps and their pieces, as operations. */

import type { Op } from "../../document/patch";
import { counted } from "../../ui/format";
import { type Manual, PAGES } from "../manual";
import { type Part, type Piece, type Step, shapeOf } from "../plan";
import { add, links, nextOrder, pixelsOf, type Row, remove, set, strokesOf } from "../records";
import { skipping } from "./offers";
import { stepBefore } from "./reading-order";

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
    const before = stepBefore(PAGES, steps, { page, box });
    const place = before ? steps.indexOf(before) : -1;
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
  const own = (["seed", "closure", "fitting"] as const).flatMap((kind) =>
    remove(
      kind,
      manual.rows(kind).filter((row) => row.step === step.id && !("piece" in row)),
    ),
  );
  return [...deletePieces(manual, step, step.pieces), ...own, ...remove("step", [step]), skipping(step)];
}

export function addPieces(step: Pick<Step, "id" | "pieces">, added: Pick<Piece, "id" | "members">[]): Op[] {
  return added.map(({ id, members }, i) =>
    set("piece", id, {
      step: step.id,
      parts: members.map((part) => part.id),
      order: nextOrder(step.pieces) + i,
      shape: shapeOf(members),
    }),
  );
}

/** `kept` takes over the others' strokes, masks, seeds and joins. Their poses and keypoints go with them. */
export function unitePieces(manual: Manual, step: Step, kept: Piece, others: Piece[]): Op[] {
  const isGone = (id?: string) => others.some((piece) => piece.id === id);
  const joined = (id: string, pieces: Piece[]) =>
    step.joins.some((join) => pieces.some((piece) => links(join, piece.id, id)));
  const partners = step.pieces.filter(
    ({ id }) => id !== kept.id && !isGone(id) && joined(id, others) && !joined(id, [kept]),
  );
  const made = [kept, ...others].flatMap(({ id }) => manual.row("mask", id)?.made ?? []);
  const seeds = manual.rows("seed").filter((seed) => isGone(seed.piece));
  return [
    ...deletePieces(manual, step, others, kept),
    ...partners.map(({ id }) => add("join", { a: kept.id, b: id })),
    ...seeds.map(({ at }) => add("seed", { step: step.id, at, piece: kept.id })),
    // A mask that does not follow its strokes must not start to.
    ...(others.length && made.length
      ? [set("mask", kept.id, { made: made.find((each) => each !== "filled") ?? "filled" })]
      : []),
  ];
}

/** Such as ", with 2 masks and 1 pose", or nothing. */
export function workOn(manual: Manual, pieces: Piece[]): string {
  const counts = (["mask", "pose"] as const).flatMap((kind) => {
    const count = pieces.filter(({ id }) => manual.row(kind, id)).length;
    return count ? counted(count, kind) : [];
  });
  return counts.length ? `, with ${counts.join(" and ")}` : "";
}

/** Its strokes, mask and keypoints stay. If it has any, it is flagged until someone has checked them. */
export function changePiece(manual: Manual, piece: Piece, parts: Part[]): Op[] {
  const hasWork =
    manual.row("mask", piece.id) || manual.rows("keypoint").some((each) => each.piece === piece.id);
  const shape = hasWork || manual.row("pose", piece.id) ? piece.shape : shapeOf(parts);
  return [set("piece", piece.id, { parts: parts.map((part) => part.id), shape })];
}

/** Their strokes and pixels go to `successor`, or to no piece. */
export function deletePieces(manual: Manual, step: Step, pieces: Piece[], successor?: Piece): Op[] {
  const isGone = (id?: string) => pieces.some((piece) => piece.id === id);
  return [
    ...pieces.flatMap(({ id }) =>
      [strokesOf(step), pixelsOf(step)].map(
        (array): Op => ({ op: "relabel", array, source: id, target: successor?.id ?? null }),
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
