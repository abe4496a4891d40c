/** What the machine proposes, and how much of it may still be done. */

import { eachInRuns, extendRuns, type Op, type Runs } from "../../document/patch";
import type { DocumentState } from "../../document/state";
import type { Frame } from "../frame";
import { FACES } from "../labels";

export type Standing = "sure" | "changed" | "unsure" | "missing" | "unseen";
type SetOp = Extract<Op, { op: "set" }>;

export interface Item {
  title: string;
  standing: Standing;
  notes: string[];
  paints: { label: string; over: string | null; runs: Runs }[];
  records: SetOp[];
  replaces: boolean;
  label: string | null;
  /** The corners of a box to look at. */
  place: number[] | null;
}

export interface Overlay {
  scan: number;
  /** By rows, from that scan to this one, both in metres with Z up. */
  matrix: number[];
  same_room: boolean;
  overlap: number;
  agreement: number;
  residual: number;
}

export interface Proposal {
  frame: Frame;
  summary: string;
  items: Item[];
  overlay: Overlay | null;
}

/** It leaves alone whatever has been painted or set since it was proposed, and all that is locked. */
export function opsOf(item: Item, state: DocumentState, isLocked: (label: string) => boolean): Op[] {
  const [slots, labels] = [state.array(FACES), state.records("label")];
  const made = new Set(item.records.filter(({ kind }) => kind === "label").map(({ id }) => id));
  const exists = (id: string) => labels.has(id) || made.has(id);
  const paints = item.paints.flatMap(({ label, over, runs: proposed }): Op[] => {
    if (!exists(label) || isLocked(label) || (over && isLocked(over))) return [];
    const [slot, runs] = [state.slotOf(over), [] as Runs];
    eachInRuns(proposed, (face) => slots[face] === slot && extendRuns(runs, face));
    return runs.length ? [{ op: "paint", array: FACES, label, runs }] : [];
  });
  if (item.paints.length && !paints.length) return [];
  const records = item.records.filter(({ kind, id, fields }) => {
    const now = state.records(kind).get(id);
    if (kind !== "alignment" && (!exists(id) || isLocked(id))) return false;
    const differs = (name: string) => JSON.stringify(now?.[name] ?? null) !== JSON.stringify(fields[name]);
    return !now || (item.replaces && Object.keys(fields).some(differs));
  });
  return [...records, ...paints];
}
