import type { Point } from "../../viewport/selection";

const SPACING_PIXELS = 30;
const MOST_POINTS = 8;

/**
 * The clicks that a drag stands for, spaced evenly along its path. The very ends are left out, since people
 * overshoot, and the middle comes first, since it is surest to lie on the thing that is meant.
 */
export function pointsAlong(path: Point[]): Point[] {
  const reached = [0];
  for (let i = 1; i < path.length; i++) {
    reached.push(reached[i - 1] + Math.hypot(path[i].x - path[i - 1].x, path[i].y - path[i - 1].y));
  }
  const length = reached[path.length - 1];
  if (!length) return path.slice(0, 1);
  const count = Math.min(Math.ceil(length / SPACING_PIXELS), MOST_POINTS);
  return Array.from({ length: count }, (_, i) => ((i + 0.5) / count) * length)
    .sort((a, b) => Math.abs(a - length / 2) - Math.abs(b - length / 2))
    .map((distance) => {
      const i = reached.findIndex((each) => each >= distance);
      const [from, to, share] = [
        path[i - 1],
        path[i],
        (distance - reached[i - 1]) / (reached[i] - reached[i - 1]),
      ];
      return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
    });
}
