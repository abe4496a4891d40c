/** What follows from the records: indices, subassemblies, the tree, and what is wrong with them. */

import type { Rgb } from "../viewport/palette";
import { colorsOf } from "./colors";
import type { Row } from "./records";

export interface Part extends Row<"part"> {
  /** Its index in exports, or "new" while it has no faces. */
  label: string;
  color: Rgb;
  faces: number;
  /** Of its faces' numbers. With their count, it tells whether they have changed. */
  sum: number;
}

/** A part, or a subassembly with what it was joined from. */
export interface Node {
  parts: Part[];
  children: Node[];
  step?: Step;
}

export interface Piece extends Row<"piece"> {
  members: Part[];
  label: string;
  color: Rgb;
  /** Why the step cannot use it. */
  fault?: string;
  /** Its faces are not those that it was annotated with. */
  hasChanged: boolean;
}

export interface Step extends Row<"step"> {
  number: number;
  pieces: Piece[];
  joins: Row<"join">[];
  /** What there is to choose from. */
  loose: Node[];
  /** The pieces that it joins into one, and so on. */
  groups: Piece[][];
  faults: string[];
}

/** For what belongs to no piece of the current step. */
export const NEUTRAL: Rgb = [140, 144, 160];

/** Within a sentence. */
export function titleOf(part: Part): string {
  return part.faces ? `part ${part.label}` : "the new part";
}

export function labelOf(parts: Part[]): string {
  return parts.map((part) => part.label).join(",");
}

export function shapeOf(parts: Part[]): string {
  return `${parts.reduce((sum, part) => sum + part.faces, 0)}.${parts.reduce((sum, part) => sum + part.sum, 0)}`;
}

export function groupsOf<T extends { id: string }>(items: T[], pairs: { a: string; b: string }[]): T[][] {
  let groups = items.map((item) => [item]);
  for (const { a, b } of pairs) {
    const [one, other] = [a, b].map((id) => groups.find((group) => group.some((item) => item.id === id)));
    if (!one || !other || one === other) continue;
    one.push(...other);
    groups = groups.filter((group) => group !== other);
  }
  return groups;
}

export class Plan {
  readonly steps: Step[] = [];
  /** What is left at the end: one node, when the plan is whole. */
  readonly roots: Node[];
  readonly unused: Part[];

  /** All are in their order. */
  constructor(parts: Part[], steps: Row<"step">[], pieces: Row<"piece">[], joins: Row<"join">[]) {
    const solid = parts.filter((part) => part.faces);
    let loose: Node[] = solid.map((part) => ({ parts: [part], children: [] }));
    const used = new Set<Part>();
    for (const row of steps) {
      const rows = pieces.filter((piece) => piece.step === row.id);
      const ownJoins = joins.filter(({ a, b }) =>
        [a, b].every((id) => rows.some((piece) => piece.id === id)),
      );
      const own = colorsOf(rows, ownJoins).map((color, i) => described(rows[i], color, solid));
      const groups = groupsOf(own, ownJoins).filter((group) => group.length > 1);
      for (const piece of own) piece.fault = faultOf(piece, own, loose);
      const faults = own.flatMap((piece) => piece.fault ?? []);
      const alone = own.find((piece) => !groups.flat().includes(piece));
      if (own.length < 2) faults.push("Choose at least two pieces.");
      else if (alone) faults.push(`Nothing is joined to ${alone.label}.`);
      const step = {
        ...row,
        number: this.steps.length + 1,
        pieces: own,
        joins: ownJoins,
        loose,
        groups,
        faults,
      };
      this.steps.push(step);
      for (const part of own.flatMap((piece) => piece.members)) used.add(part);
      for (const group of groups) {
        const wanted = group.flatMap((piece) => piece.members);
        const children = loose.filter((node) => node.parts.some((part) => wanted.includes(part)));
        if (children.length < 2) continue;
        const together = solid.filter((part) => children.some((node) => node.parts.includes(part)));
        loose = [{ parts: together, children, step }, ...loose.filter((node) => !children.includes(node))];
      }
    }
    this.roots = loose;
    this.unused = solid.filter((part) => !used.has(part));
  }
}

function described(piece: Row<"piece">, color: Rgb, parts: Part[]): Piece {
  const members = parts.filter((part) => piece.parts.includes(part.id));
  const hasChanged = Boolean(piece.shape) && piece.shape !== shapeOf(members);
  return { ...piece, members, label: labelOf(members) || "none", color, hasChanged };
}

function faultOf(piece: Piece, all: Piece[], loose: Node[]): string | undefined {
  if (!piece.members.length) return "A piece's parts have been deleted.";
  const twice = piece.members.find((part) =>
    all.some((other) => other !== piece && other.members.includes(part)),
  );
  if (twice) return `Part ${twice.label} is used twice in this step.`;
  if (loose.some((node) => labelOf(node.parts) === piece.label)) return undefined;
  const holder = loose.find((node) => piece.members.every((part) => node.parts.includes(part)));
  return holder
    ? `${piece.label} is used twice: step ${holder.step?.number} built it into ${labelOf(holder.parts)}.`
    : `No earlier step builds ${piece.label}.`;
}
