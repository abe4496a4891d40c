/**
 * A label's colour follows from its name, so it is the same for everyone and in every scan. Only where that would
 * look like an older label that it touches does it take another.
 */

import type { Rgb } from "../viewport/palette";
import { fromHsl, toOklab } from "../viewport/palette";
import { type Label, REMOVE } from "./labels";

export type Coloring = "object" | "part" | "category" | "unlabelled";

const GOLDEN = 0.381966;
/** How far apart two colours are, in Oklab, when they differ clearly. */
export const CLEAR = 0.2;
const CHOICES = 13;
const DEBRIS: Rgb = [70, 66, 74];
/** Large surfaces are pale, so that what stands before them shows. These hues keep them apart. */
const PALE = new Map([
  ["wall", 0.2],
  ["floor", 0.72],
  ["ceiling", 0.47],
]);

function hash(text: string): number {
  let value = 2166136261;
  for (let i = 0; i < text.length; i++) value = Math.imul(value ^ text.charCodeAt(i), 16777619);
  return (Math.imul(value ^ (value >>> 15), 2246822507) >>> 0) / 2 ** 32;
}

/** The colour that a label has by its name, or one of those that it falls back on. */
export function colorOf(label: Label, by: Coloring, fallback = 0): Rgb {
  const object = label.owner ?? label;
  if (object.category === REMOVE) return DEBRIS;
  const steps = (each: Label) =>
    (PALE.get(each.category) ?? hash(each.category)) + (by === "category" ? 0 : each.number * GOLDEN);
  const shown = by === "object" ? object : label;
  const hue =
    shown.owner && by !== "category" ? steps(object) + 0.2 + 0.6 * (steps(shown) % 1) : steps(shown);
  const shade = Math.floor(hash(shown.category) * 997) + (by === "category" ? 0 : shown.number) + fallback;
  const isPale = PALE.has(shown.category);
  return fromHsl(hue + fallback * GOLDEN, isPale ? 0.5 : 0.85, isPale ? 0.7 : 0.46 + 0.07 * (shade % 3));
}

interface Colored {
  label: Label;
  color: Rgb;
  oklab: number[];
}

/** By label id. `labels` has the oldest first, which keep their colours. */
export function assignColors(
  labels: Label[],
  by: Coloring,
  touch: (a: Label, b: Label) => boolean,
): Map<string, Rgb> {
  const keyOf = (label: Label) =>
    ({ category: label.category, object: (label.owner ?? label).id })[by as string] ?? label.id;
  const groups = new Map<string, Label[]>();
  for (const label of labels) groups.set(keyOf(label), [...(groups.get(keyOf(label)) ?? []), label]);
  const done: Colored[] = [];
  for (const members of groups.values()) {
    const touching = done.filter(({ label }) => members.some((each) => touch(each, label)));
    // A part avoids its object's other colours from the start, so that it seldom changes as it is painted.
    const sameObject = done.filter(
      ({ label }) => (members[0].owner ?? members[0]) === (label.owner ?? label),
    );
    const chosen = clearestColor(members[0], by, touching, sameObject);
    for (const label of members) done.push({ ...chosen, label });
  }
  return new Map(done.map(({ label, color }) => [label.id, color]));
}

/** The first of its colours that is clear of both lists, or else the one that is clearest of those it touches. */
function clearestColor(label: Label, by: Coloring, touching: Colored[], sameObject: Colored[]): Colored {
  const tried: Colored[] = [];
  for (let fallback = 0; fallback < CHOICES; fallback++) {
    const color = colorOf(label, by, fallback);
    const choice = { label, color, oklab: toOklab(color) };
    if (contrast(choice, touching) >= 1 && contrast(choice, sameObject) >= 1) return choice;
    tried.push(choice);
  }
  const contrasts = tried.map((choice) => Math.min(contrast(choice, touching), 1));
  return tried[contrasts.indexOf(Math.max(...contrasts))];
}

/** 1 or more for a colour that differs clearly from all the others. Pale ones can only differ half as much. */
function contrast(own: Colored, others: Colored[]): number {
  return others.reduce((least, other) => {
    const distance = Math.hypot(...own.oklab.map((value, k) => value - other.oklab[k]));
    const isPale = PALE.has(own.label.category) || PALE.has(other.label.category);
    return Math.min(least, distance / (isPale ? CLEAR / 2 : CLEAR));
  }, Infinity);
}
