/** Changes to parts and their relations, as operations. Steps keep their work, and are flagged by the plan. */

import { v4 as uuid } from "uuid";
import type { Op, Runs } from "../../document/patch";
import type { Manual } from "../manual";
import { groupsOf, type Part } from "../plan";
import { add, FACES, links, nextOrder, type PairKind, remove, set } from "../records";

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

/** With no target, the parts are deleted. */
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
  if (!target) return ops;
  for (const other of new Set(connections.filter(touches).flatMap(({ a, b }) => [a, b]))) {
    if (!gone.has(other) && other !== target.id && !connections.some((each) => links(each, other, target.id)))
      ops.push(add("connection", { a: target.id, b: other }));
  }
  for (const { id, parts } of manual
    .rows("piece")
    .filter((piece) => piece.parts.some((part) => gone.has(part))))
    ops.push(
      set("piece", id, { parts: [...new Set(parts.map((part) => (gone.has(part) ? target.id : part)))] }),
    );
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
