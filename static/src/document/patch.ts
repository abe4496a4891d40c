/** The one format of every edit, and what the server says about it. */

import type { Delete, Paint, Patch, Relabel, Set1 as SetOp } from "../api-types";

/** The id of the records that a document has only one of. */
export const ONLY = "00000000-0000-0000-0000-000000000000";

export type Fields = Record<string, unknown>;
/** start, count, start, count, ... in rising order */
export type Runs = number[];

/** What an operation writes to a record. Null removes a field. */
export type Written<R> = { [Field in keyof R]: R[Field] | null };

/** A record as it is read: it has no null fields. */
export type Stored<R> = { [Field in keyof R]: Exclude<R[Field], null> };

export type Op = SetOp | Delete | Paint | Relabel;

export type Origin = NonNullable<Patch["origin"]>;

/** Adds an index that is above all that the runs hold. */
export function extendRuns(runs: Runs, index: number): void {
  const last = runs.length - 2;
  if (last >= 0 && runs[last] + runs[last + 1] === index) runs[last + 1]++;
  else runs.push(index, 1);
}

export function toRuns(rising: Iterable<number>): Runs {
  const runs: Runs = [];
  for (const index of rising) extendRuns(runs, index);
  return runs;
}

export function eachInRuns(runs: Runs, visit: (index: number) => void): void {
  for (let i = 0; i < runs.length; i += 2) {
    for (let index = runs[i], end = index + runs[i + 1]; index < end; index++) visit(index);
  }
}

export function runsInclude(runs: Runs, index: number): boolean {
  return runs.some((start, i) => i % 2 === 0 && index >= start && index < start + runs[i + 1]);
}

/** Whether two operations write the same record, or some of the same elements. */
export function opsOverlap(a: Op, b: Op): boolean {
  if ("kind" in a && "kind" in b) return a.kind === b.kind && a.id === b.id;
  if (a.op !== "paint" || b.op !== "paint" || a.array !== b.array) return false;
  for (let i = 0, k = 0; i < a.runs.length && k < b.runs.length;) {
    if (a.runs[i] + a.runs[i + 1] <= b.runs[k]) i += 2;
    else if (b.runs[k] + b.runs[k + 1] <= a.runs[i]) k += 2;
    else return true;
  }
  return false;
}

export function countRuns(runs: Runs): number {
  return runs.reduce((sum, value, i) => sum + (i % 2) * value, 0);
}
