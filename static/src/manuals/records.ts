/** Reading and writing a manual's records. */

import { v4 as uuid } from "uuid";
import type { ManualRecords, MaskRecord, PairRecord, PoseRecord } from "../api-types";
import type { Op, Stored } from "../document/patch";

export const FACES = "faces";
export type Pixel = [x: number, y: number];
export type Xyz = [x: number, y: number, z: number];
export type Box = [left: number, top: number, right: number, bottom: number];
export type Made = MaskRecord["made"];
export type Camera = PoseRecord;

export type Kind = keyof ManualRecords;
export type PairKind = "connection" | "twin" | "join";
export type Row<K extends Kind> = Stored<ManualRecords[K]> & { id: string };

export function set<K extends Kind>(kind: K, id: string, fields: Partial<ManualRecords[K]>): Op {
  return { op: "set", kind, id, fields };
}

export function add<K extends Kind>(kind: K, fields: ManualRecords[K]): Op {
  return set(kind, uuid(), fields);
}

export function remove(kind: Kind, rows: { id: string }[]): Op[] {
  return rows.map(({ id }) => ({ op: "delete", kind, id }));
}

export function links({ a, b }: PairRecord, one: string, other: string): boolean {
  return (a === one && b === other) || (a === other && b === one);
}

export function nextOrder(rows: { order: number }[]): number {
  return Math.max(-1, ...rows.map((row) => row.order)) + 1;
}

export function strokesOf(step: { page: number; id: string }): string {
  return `strokes.${step.page}/${step.id}`;
}

export function pixelsOf(step: { page: number; id: string }): string {
  return `pixels.${step.page}/${step.id}`;
}

export function inBox([left, top, right, bottom]: Box, x: number, y: number): boolean {
  return x >= left && x < right && y >= top && y < bottom;
}

export function cornersOf([left, top, right, bottom]: Box): Pixel[] {
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

export function boxBetween(a: Pixel, b: Pixel): Box {
  return [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[0], b[0]), Math.max(a[1], b[1])];
}

export function apart(a: Pixel, b: Pixel): number {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

/** The square of a point's distance from the line between two others. */
export function squaredToLine(x: number, y: number, ax: number, ay: number, bx: number, by: number): number {
  const dx = bx - ax;
  const dy = by - ay;
  const t = Math.min(Math.max(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1), 0), 1);
  return (x - ax - t * dx) ** 2 + (y - ay - t * dy) ** 2;
}
