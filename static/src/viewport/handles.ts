/** Things drawn over the canvas that can be dragged. */

import type { Signal } from "@preact/signals";
import type { Vector3 } from "three";
import { pixelsTo } from "./drawing";
import type { Gesture, Pointer, Tool } from "./input";
import type { Point } from "./selection";
import type { Viewport } from "./viewport";

export const REACH_PIXELS = 12;

export interface Handle {
  id: string;
  /** A dot, if it is one point. */
  line: Vector3[];
  arrow?: boolean;
  /** What it does, for the status bar. */
  hint: string;
  begin(start: Pointer): Gesture | undefined;
}

export function nearest<T>(items: T[], distance: (item: T) => number, within = Infinity): T | undefined {
  const distances = items.map(distance);
  const least = Math.min(within, ...distances);
  return items[distances.indexOf(least)];
}

/** A press on a handle goes to it, and any other to the tool behind. */
export function handleTool(
  viewport: Viewport,
  handles: () => Handle[],
  hovered: Signal<string | undefined>,
  behind: Tool,
): Tool {
  const under = (at: Point) =>
    nearest(handles(), ({ line }) => pixelsTo(viewport, line, at) - (line.length > 1 ? 0 : 4), REACH_PIXELS);
  return {
    hover(at) {
      hovered.value = under(at)?.id;
      if (hovered.value) behind.leave?.();
      else behind.hover?.(at);
    },
    leave() {
      hovered.value = undefined;
      behind.leave?.();
    },
    begin: (at) => (under(at) ?? behind).begin?.(at),
  };
}

/**
 * For a point that is dragged along a path from 0: how far along it the pointer has taken it. It works on the
 * screen, so it holds steady where a line or a circle is seen edge-on. `step` is a small move along the path.
 */
export function following(viewport: Viewport, start: Point, path: (amount: number) => Vector3, step: number) {
  const from = viewport.project(path(0));
  let amount = 0;
  return (to: Point): number => {
    const miss = (tried: number) => {
      const { x, y } = viewport.project(path(tried));
      return Math.hypot(x - from.x - to.x + start.x, y - from.y - to.y + start.y);
    };
    for (let [size, tries] = [step, 0]; size > step / 200 && tries < 400; tries++) {
      const best = nearest([amount, amount + size, amount - size], miss) ?? amount;
      if (best === amount) size /= 2;
      amount = best;
    }
    return amount;
  };
}

/** Points on the circle, or the arc, along which a point turns about an axis through `origin`. */
export function arc(point: Vector3, origin: Vector3, axis: Vector3, from: number, to: number): Vector3[] {
  return Array.from({ length: 41 }, (_, i) => rotated(point, origin, axis, from + ((to - from) * i) / 40));
}

export function rotated(point: Vector3, origin: Vector3, axis: Vector3, angle: number): Vector3 {
  return point.clone().sub(origin).applyAxisAngle(axis, angle).add(origin);
}

export function shifted(point: Vector3, direction: Vector3, by: number): Vector3 {
  return point.clone().addScaledVector(direction, by);
}

export function snapped(value: number, step: number): number {
  return Math.round(value / step) * step;
}
