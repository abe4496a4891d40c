/** Lines in space as SVG paths over the canvas. A component that calls these follows the camera. */

import type { Vector3 } from "three";
import type { Point } from "./selection";
import type { Viewport } from "./viewport";

/** How far lines reach, in half canvases from its middle. A dashed line that ran on for miles would stall the page. */
const BEYOND = 3;

/** The pixels of a line's segments, cut to what lies before the camera and near the canvas. */
export function segmentsOf(viewport: Viewport, points: Vector3[]): [Point, Point][] {
  void viewport.moves.value;
  const { camera } = viewport.rig;
  const margins = points.map((point) => {
    const { x, y, z } = point.clone().applyMatrix4(camera.matrixWorldInverse);
    const [across, up] = [x * camera.projectionMatrix.elements[0], y * camera.projectionMatrix.elements[5]];
    return [-z - camera.near, ...[across, -across, up, -up].map((side) => side - BEYOND * z)];
  });
  return points.slice(0, Math.max(points.length - 1, 1)).flatMap((from, i) => {
    const j = Math.min(i + 1, points.length - 1);
    let [enter, leave] = [0, 1];
    margins[i].forEach((a, k) => {
      const b = margins[j][k];
      if (a < 0) enter = Math.max(enter, b > 0 ? a / (a - b) : 2);
      else if (b < 0) leave = Math.min(leave, a / (a - b));
    });
    const at = (share: number) => viewport.project(from.clone().lerp(points[j], share));
    return enter <= leave ? [[at(enter), at(leave)] as [Point, Point]] : [];
  });
}

const text = ({ x, y }: Point) => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** A line of one point draws as a dot, given round caps. */
export function pathOf(viewport: Viewport, ...lines: Vector3[][]): string {
  const steps = (line: Vector3[]) =>
    segmentsOf(viewport, line).map(([from, to], i, all) =>
      i && text(all[i - 1][1]) === text(from) ? `L${text(to)}` : `M${text(from)}L${text(to)}`,
    );
  return lines.flatMap(steps).join("");
}

/** With a head at its last point. */
export function arrowOf(viewport: Viewport, line: Vector3[]): string {
  const [from, to] = segmentsOf(viewport, line.slice(-2))[0] ?? [];
  if (!from || !to) return "";
  const back = Math.atan2(from.y - to.y, from.x - to.x);
  const barb = (side: number) =>
    text({ x: to.x + 9 * Math.cos(back + side), y: to.y + 9 * Math.sin(back + side) });
  return `${pathOf(viewport, line)}M${barb(-0.45)}L${text(to)}L${barb(0.45)}`;
}

/** From a pixel to the nearest point of a line. */
export function pixelsTo(viewport: Viewport, line: Vector3[], at: Point): number {
  const distances = segmentsOf(viewport, line).map(([a, b]) => {
    const [dx, dy, x, y] = [b.x - a.x, b.y - a.y, at.x - a.x, at.y - a.y];
    const along = Math.min(Math.max((x * dx + y * dy) / (dx * dx + dy * dy || 1), 0), 1);
    return Math.hypot(x - along * dx, y - along * dy);
  });
  return Math.min(...distances);
}

/** For the `points` of an SVG polygon or polyline. */
export function pointsOf(points: Point[]): string {
  return points.map(({ x, y }) => `${x},${y}`).join(" ");
}
