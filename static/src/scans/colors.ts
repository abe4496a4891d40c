/** A label's colour follows from its name alone, so it is the same for everyone and in every scan. */

import type { Rgb } from "../viewport/palette";
import { fromHsl } from "../viewport/palette";
import { type Label, REMOVE } from "./labels";

export type Coloring = "object" | "part" | "category" | "unlabelled";

const GOLDEN = 0.381966;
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

export function colorOf(label: Label, by: Coloring): Rgb {
  const object = label.owner ?? label;
  if (object.category === REMOVE) return DEBRIS;
  const steps = (each: Label) =>
    (PALE.get(each.category) ?? hash(each.category)) + (by === "category" ? 0 : each.number * GOLDEN);
  const shown = by === "object" ? object : label;
  const hue =
    shown.owner && by !== "category" ? steps(object) + 0.2 + 0.6 * (steps(shown) % 1) : steps(shown);
  const lightness =
    0.46 + 0.07 * ((Math.floor(hash(shown.category) * 997) + (by === "category" ? 0 : shown.number)) % 3);
  const isPale = PALE.has(shown.category);
  return fromHsl(hue, isPale ? 0.5 : 0.85, isPale ? 0.7 : lightness);
}
