import type { PairRecord } from "../api-types";
import type { Rgb } from "../viewport/palette";

/** Any two can be told apart, also as a tint on paper. The first few differ most. */
const PALETTE: Rgb[] = [
  [245, 125, 25],
  [40, 110, 240],
  [40, 175, 70],
  [225, 50, 200],
  [240, 215, 20],
  [30, 205, 225],
  [205, 25, 45],
  [110, 50, 185],
  [115, 75, 30],
  [255, 165, 195],
  [0, 115, 115],
  [25, 35, 95],
];

/** A colour for each item, by its position. Where colours must repeat, items that touch get different ones. */
export function colorsOf(items: { id: string }[], touching: PairRecord[]): Rgb[] {
  const chosen = new Map<string, Rgb>();
  return items.map(({ id }, position) => {
    const taken = touching.map(({ a, b }) => chosen.get(a === id ? b : b === id ? a : ""));
    const candidates = PALETTE.map((_, i) => PALETTE[(position + i) % PALETTE.length]);
    const color = candidates.find((each) => !taken.includes(each)) ?? candidates[0];
    chosen.set(id, color);
    return color;
  });
}
