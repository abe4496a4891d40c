/** Changes to parts and their relations, as operations. Steps keep their work, and are flagged by the plan. */

import { v4 as uuid } from "uuid";
import type { Op, Runs } from "../../document/patch";
import type { Manual } from "../manual";
import { groupsOf, type Part, type Piece, type Step } from "../plan";
import { add, FACES, links, nextOrder, type PairKind, remove, set } from "../records";
import { unitePieces } from "../steps/edits";

export function paintFaces(label: string | null, runs: Runs): Op {
  return { op: "paint", array: FACES, label, runs };
}

/** New parts go last, so that no other's index changes. */
export function create(manual: Manual, parts: { name?: string; runs: Runs }[]): { ops: Op[]; ids: string[] } {
  const [first, ids] = [nextOrder(manual.parts.value), parts.map(() => uuid())];
  const ops = parts.flatMap(({ name, runs }, i) => [
    set("part", ids[i], { order: first + i, name }),
    paintFaces(ids[i], runs),
  ]);
  return { ops, ids };
}

export function replaceFaces(part: Part, runs: Runs): Op[] {
  return [{ op: "relabel", array: FACES, source: part.id, target: null }, paintFaces(part.id, runs)];
}

/** The step's pieces that hold any of the parts, in the order of the parts. */
export function piecesWith(step: Step, parts: Part[]): Piece[] {
  return [...new Set(parts.flatMap(({ id }) => step.pieces.filter((piece) => piece.parts.includes(id))))];
}

/** With no target, the parts are deleted. Pieces of a step that would then share a part become one. */
export function mergeInto(manual: Manual, sources: Part[], target?: Part): Op[] {
  const gone = new Set(sources.map((part) => part.id));
  const touches = ({ a, b }: { a: string; b: string }) => gone.has(a) || gone.has(b);
  const ops = sources.flatMap((part): Op[] => [
    { op: "relabel", array: FACES, source: part.id, target: target?.id ?? null },
    { op: "delete", kind: "part", id: part.id, successor: target?.id },
  ]);
  const connections = manual.rows("connection");
  ops.push(...remove("connection", connections.filter(touches)));
  ops.push(...withoutTwins(manual, target ? [...gone, target.id] : [...gone]));
  for (const { id, a, b } of manual.rows("fitting").filter(touches)) {
    const [one, other] = [a, b].map((end) => (gone.has(end) ? target?.id : end));
    ops.push(
      ...(one && other && one !== other
        ? [set("fitting", id, { a: one, b: other })]
        : remove("fitting", [{ id }])),
    );
  }
  if (!target) return ops;
  for (const other of new Set(connections.filter(touches).flatMap(({ a, b }) => [a, b]))) {
    if (!gone.has(other) && other !== target.id && !connections.some((each) => links(each, other, target.id)))
      ops.push(add("connection", { a: target.id, b: other }));
  }
  const merged = (parts: string[]) => [...new Set(parts.map((id) => (gone.has(id) ? target.id : id)))];
  for (const step of manual.steps) {
    const [kept, ...rest] = piecesWith(step, [target, ...sources]);
    const parts = [kept, ...rest].flatMap((piece) => piece?.parts ?? []);
    if (!parts.some((id) => gone.has(id))) continue;
    ops.push(set("piece", kept.id, { parts: merged(parts) }), ...unitePieces(manual, step, kept, rest));
  }
  return ops;
}

export function togglePair(manual: Manual, kind: PairKind, a: string, b: string): Op[] {
  const known = manual.rows(kind).filter((each) => links(each, a, b));
  return known.length ? remove(kind, known) : [add(kind, { a, b })];
}

export function twinClasses(manual: Manual): Part[][] {
  return groupsOf(manual.parts.value, manual.rows("twin")).filter((group) => group.length > 1);
}

/** Takes the parts out of their classes, and keeps the rest of each class together. */
export function withoutTwins(manual: Manual, ids: string[]): Op[] {
  return twinClasses(manual)
    .map((group) => group.map((part) => part.id))
    .filter((group) => group.some((id) => ids.includes(id)))
    .flatMap((group) => {
      const [first, ...rest] = group.filter((id) => !ids.includes(id));
      const old = manual.rows("twin").filter(({ a, b }) => group.includes(a) && group.includes(b));
      return [...remove("twin", old), ...rest.map((b) => add("twin", { a: first, b }))];
    });
}
