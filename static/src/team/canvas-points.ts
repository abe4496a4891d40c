/** Between the window's pixels and a canvas's own. Both give nothing for a point outside the canvas. */

import type { Point } from "../viewport/selection";

export function onCanvas(canvas: HTMLElement, { x, y }: Point): Point | undefined {
  const { left, top, right, bottom } = canvas.getBoundingClientRect();
  return x >= left && x < right && y >= top && y < bottom ? { x: x - left, y: y - top } : undefined;
}

export function inWindow(canvas: HTMLElement, { x, y }: Point): Point | undefined {
  const { left, top } = canvas.getBoundingClientRect();
  const point = { x: x + left, y: y + top };
  return onCanvas(canvas, point) && point;
}
