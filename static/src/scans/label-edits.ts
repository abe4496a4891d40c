/** Each change to the outline, as the operations of one patch. */

import { v4 as uuid } from "uuid";
import type { Op } from "../document/patch";
import { FACES, family, type Label, nextNumber } from "./labels";
import type { Name, Suggestion } from "./naming";

export interface Edit {
  ops: Op[];
  /** The label that results. */
  id: string;
}

/** What these edits need to know of the scan. */
export interface Painted {
  isPainted(label: Label): boolean;
  /** Operations that give one label's joint and traits to another that takes its place. */
  carry(from: Label, to: string): Op[];
}

function named({ category, number, label }: Name, parent: string | null): Edit {
  if (label) return { ops: [], id: label.id };
  const id = uuid();
  return { id, ops: [{ op: "set", kind: "label", id, fields: { category, number, parent } }] };
}

/** Makes whatever of the suggestion does not exist yet. */
export function create({ object, part }: Suggestion): Edit {
  const owner = named(object, null);
  const last = part ? named(part, owner.id) : { ...owner, ops: [] };
  return { ops: [...owner.ops, ...last.ops], id: last.id };
}

/** To a name that is free. It holds in every scan of the scene; a part named after another object moves there. */
export function rename(label: Label, { object, part }: Suggestion): Edit {
  const owner = part && named(object, null);
  const { category, number } = part ?? object;
  const fields = { category, number, parent: owner?.id ?? null };
  return { id: label.id, ops: [...(owner?.ops ?? []), { op: "set", kind: "label", id: label.id, fields }] };
}

/** To a name that is free, in this scan only: the faces go to a new label, and other scans keep the old one. */
export function renameHere(label: Label, { object, part }: Suggestion, scan: Painted): Edit {
  const owner = named(object, null);
  const made = part && named(part, owner.id);
  const asLabel = (id: string, name: Name): Label =>
    name.label ?? { ...name, id, name: "", fullName: "", parts: [] };
  const target = asLabel(owner.id, object);
  const merged = merge(label, made && part ? { ...asLabel(made.id, part), owner: target } : target, scan);
  return { id: merged.id, ops: [...owner.ops, ...(made?.ops ?? []), ...merged.ops] };
}

export function moveTo(part: Label, owner: Label): Edit {
  const number = owner.parts.some((each) => each.name === part.name)
    ? nextNumber(owner.parts, part.category)
    : part.number;
  return {
    id: part.id,
    ops: [{ op: "set", kind: "label", id: part.id, fields: { parent: owner.id, number } }],
  };
}

/** In this scan only: the server keeps a label that another scan still uses. */
export function remove(label: Label): Op[] {
  return family(label).flatMap((each) => replaceHere(each, null));
}

/** In this scan only. An object's parts become parts of the target's object. */
export function merge(source: Label, target: Label, scan: Painted): Edit {
  const owner = target.owner ?? target;
  const siblings: Pick<Label, "category" | "number">[] = [...owner.parts];
  const ops: Op[] = [];
  const successors = new Map([[source.id, target.id]]);
  for (const part of source.parts) {
    const namesake = owner.parts.find((each) => each.name === part.name);
    if (!scan.isPainted(part)) {
      ops.push(...replaceHere(part, null));
      continue;
    }
    // A namesake that is not painted here is this very part, known from another scan.
    const isSame = namesake && namesake !== target && !scan.isPainted(namesake);
    const isTaken = siblings.some((each) => each.category === part.category && each.number === part.number);
    const name = {
      category: part.category,
      number: isTaken ? nextNumber(siblings, part.category) : part.number,
    };
    const made = named(isSame ? { ...name, label: namesake } : name, owner.id);
    if (!isSame) siblings.push(name);
    successors.set(part.id, made.id);
    ops.push(...made.ops, ...scan.carry(part, made.id), ...replaceHere(part, made.id));
  }
  if (!scan.isPainted(target)) ops.push(...scan.carry(source, target.id));
  ops.push(...replaceHere(source, target.id));
  return { id: target.id, ops: ops.map((op) => withNewBase(op, successors)) };
}

function replaceHere(label: Label, successor: string | null): Op[] {
  return [
    { op: "relabel", array: FACES, source: label.id, target: successor },
    { op: "delete", kind: "label", id: label.id, successor: successor ?? undefined },
  ];
}

function withNewBase(op: Op, successors: Map<string, string>): Op {
  if (op.op !== "set" || op.kind !== "traits" || !op.fields.base) return op;
  const base = successors.get(op.fields.base as string) ?? op.fields.base;
  return { ...op, fields: { ...op.fields, base: base === op.id ? null : base } };
}
