/** Each change to the outline, as the operations of one patch. */

import { v4 as uuid } from "uuid";
import type { Fields, Op } from "../document/patch";
import { FACES, family, type Label, nextNumber } from "./labels";
import type { FullName, Name } from "./naming";

export interface Edit {
  ops: Op[];
  /** The label that results. */
  id: string;
}

/** What these edits need to know of the scan. */
export interface Painted {
  isPainted(label: Label): boolean;
  record(kind: string, label: Label): Fields | undefined;
  /** Operations that give one label's records to another that takes its place. */
  carry(from: Label, to: string, kinds?: string[]): Op[];
}

function named({ category, number, label }: Name, parent: string | null): Edit {
  if (label) return { ops: [], id: label.id };
  const id = uuid();
  return { id, ops: [{ op: "set", kind: "label", id, fields: { category, number, parent } }] };
}

/** Makes whatever of the name does not exist yet. */
export function create({ object, part }: FullName): Edit {
  const owner = named(object, null);
  const last = part ? named(part, owner.id) : { ...owner, ops: [] };
  return { ops: [...owner.ops, ...last.ops], id: last.id };
}

/**
 * To a name that is free. It holds in every scan of the scene. A label that goes to another object, or becomes
 * one, takes its `riders` along: the parts that are attached to it.
 */
export function rename(label: Label, { object, part }: FullName, riders: Label[], scan: Painted): Edit {
  const owner = part && named(object, null);
  const { category, number } = part ?? object;
  const ops = [...(owner?.ops ?? []), setOp("label", label, { category, number, parent: owner?.id ?? null })];
  if (owner?.id === label.owner?.id) return { id: label.id, ops };

  // Its base stays behind. An object's mobility means nothing to a part, nor a part's to an object.
  const changesRank = !owner || !label.owner;
  if (scan.record("traits", label))
    ops.push(setOp("traits", label, { base: null, ...(changesRank && { mobility: null }) }));
  const siblings: Name[] = part ? [...(object.label?.parts ?? []), part] : [];
  for (const rider of riders) {
    const name = freeName(rider, siblings);
    siblings.push(name);
    ops.push(setOp("label", rider, { parent: owner?.id ?? label.id, number: name.number }));
    if (!label.owner && scan.isPainted(rider) && !scan.record("traits", rider)?.base)
      ops.push(setOp("traits", rider, { base: label.id }));
  }
  return { id: label.id, ops };
}

/** To a name that is free, in this scan only: the faces go to a new label, and other scans keep the old one. */
export function renameHere(label: Label, { object, part }: FullName, riders: Label[], scan: Painted): Edit {
  const owner = named(object, null);
  const made = part && named(part, owner.id);
  const asLabel = (id: string, name: Name): Label =>
    name.label ?? { ...name, id, name: "", fullName: "", parts: [] };
  const home = asLabel(owner.id, object);
  const merged = merge(label, made && part ? { ...asLabel(made.id, part), owner: home } : home, riders, scan);
  return { id: merged.id, ops: [...owner.ops, ...(made?.ops ?? []), ...merged.ops] };
}

/** The name that a label would have as a part of another object. */
export function asPartOf(label: Label, owner: Label): FullName {
  return { object: { ...owner, label: owner }, part: freeName(label, owner.parts) };
}

/** In this scan only: the server keeps a label that another scan still uses. */
export function remove(label: Label): Op[] {
  return family(label).flatMap((each) => replaceHere(each, null));
}

/** Whether the target of a merge takes over the source's joint. It never loses its own. */
export function inheritsJoint(source: Label, target: Label, scan: Painted): boolean {
  const isAlike = source.category === target.category && !source.owner === !target.owner;
  return !scan.isPainted(target) || (isAlike && !scan.record("joint", target));
}

/** In this scan only. The source's `riders` become parts of the target's object. */
export function merge(source: Label, target: Label, riders: Label[], scan: Painted): Edit {
  const owner = target.owner ?? target;
  const siblings: Name[] = [...owner.parts, ...(target.owner ? [target] : [])];
  const ops: Op[] = [];
  const successors = new Map([[source.id, target.id]]);
  for (const part of riders) {
    const namesake = owner.parts.find((each) => each.name === part.name);
    if (!scan.isPainted(part)) {
      ops.push(...replaceHere(part, null));
      continue;
    }
    // A namesake that is not painted here is this very part, known from another scan.
    const isSame = namesake && namesake !== target && !scan.isPainted(namesake);
    const name = freeName(part, siblings);
    const made = named(isSame ? { ...name, label: namesake } : name, owner.id);
    if (!isSame) siblings.push(name);
    successors.set(part.id, made.id);
    ops.push(...made.ops, ...scan.carry(part, made.id), ...replaceHere(part, made.id));
  }
  if (!scan.isPainted(target)) ops.push(...scan.carry(source, target.id));
  else if (inheritsJoint(source, target, scan)) ops.push(...scan.carry(source, target.id, ["joint"]));
  if (scan.record("joint", source)) ops.push({ op: "delete", kind: "joint", id: source.id });
  if (source.owner === owner) ops.push(...reattach(source, target, scan));
  ops.push(...replaceHere(source, target.id));
  return { id: target.id, ops: ops.map((op) => withNewBase(op, successors)) };
}

/** What was attached to a part goes on to the sibling that it is merged into, unless that would make a circle. */
function reattach(source: Label, target: Label, scan: Painted): Op[] {
  const parts = source.owner?.parts ?? [];
  const baseOf = (label: Label) => parts.find(({ id }) => id === scan.record("traits", label)?.base);
  const underTarget = new Set([target]);
  for (const link of underTarget) underTarget.add(baseOf(link) ?? link);
  return parts
    .filter((part) => baseOf(part) === source)
    .map((part) =>
      setOp("traits", part, { base: (underTarget.has(part) ? baseOf(source) : target)?.id ?? null }),
    );
}

/** The label's own name, or the next of its category if a sibling has that. */
function freeName({ category, number }: Label, siblings: Name[]): Name {
  const isTaken = siblings.some((each) => each.category === category && each.number === number);
  return { category, number: isTaken ? nextNumber(siblings, category) : number };
}

function setOp(kind: string, { id }: Label, fields: Fields): Op {
  return { op: "set", kind, id, fields };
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
