/** What the machine proposes, and how much of it may still be done. */

import type { ProposedItem } from "../../api-types";
import { eachInRuns, extendRuns, type Op, type Runs } from "../../document/patch";
import type { DocumentState } from "../../document/state";
import { labelsOf } from "../details/references";
import { FACES } from "../labels";

/** Their fields are typed one by one, so a proposal fills in those that are lacking. */
export const TYPED_KINDS = ["attributes", "physics", "inside"];

export type Standing = ProposedItem["standing"];

/** It leaves alone whatever has been painted or set since it was proposed, and all that is locked. */
export function opsOf(item: ProposedItem, state: DocumentState, isLocked: (label: string) => boolean): Op[] {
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
  const records = item.records.flatMap((record) => {
    const { kind, id, fields } = record;
    const now = state.records(kind).get(id);
    const about = kind === "alignment" ? [] : (labelsOf(kind, fields) ?? [id]);
    if (about.some((label) => !exists(label) || isLocked(label))) return [];
    if (TYPED_KINDS.includes(kind)) {
      const lacking = Object.entries(fields).filter(([key]) => now?.[key] === undefined);
      return lacking.length ? { ...record, fields: Object.fromEntries(lacking) } : [];
    }
    const differs = (name: string) => JSON.stringify(now?.[name] ?? null) !== JSON.stringify(fields[name]);
    return !now || (item.replaces && Object.keys(fields).some(differs)) ? record : [];
  });
  return [...records, ...paints];
}
