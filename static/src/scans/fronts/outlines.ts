/** Outlines on a front view, and the seams between them. Places are in metres, across and up. */

import type { FrontOutline } from "../../api-types";

export type Point = [across: number, up: number];
export type Opens = FrontOutline["opens"];
export type Bounds = FrontOutline["bounds"];
export type Axis = 0 | 1;

export interface Outline extends FrontOutline {
  /** Proposed by the machine, and not changed since. */
  isProposed?: boolean;
}

/** One edge of one outline. A side indexes its bounds: left, bottom, right, top. */
export interface Edge {
  index: number;
  side: number;
}

/** Metres. Edges that are nearer than this are one seam. */
const SEAM = 0.03;
export const SMALLEST = 0.02;
/** Metres. A lower front is taken for a drawer. */
const LOWEST_DOOR = 0.32;

const size = ({ bounds }: Outline, axis: number) => bounds[axis + 2] - bounds[axis];
const axisOf = ({ side }: Edge) => (side % 2) as Axis;

/** The smallest that holds the point, or -1. */
export function outlineAt(outlines: Outline[], point: Point): number {
  const area = (each: Outline) => size(each, 0) * size(each, 1);
  const holding = outlines.filter(({ bounds }) =>
    point.every((value, axis) => value >= bounds[axis] && value <= bounds[axis + 2]),
  );
  return outlines.indexOf(holding.sort((a, b) => area(a) - area(b))[0]);
}

/** The nearest edge within `reach`, and those that lie on the same seam, end to end or back to back. */
export function seamAt(outlines: Outline[], point: Point, reach: number): Edge[] {
  const edges = outlines.flatMap((_, index) => [0, 1, 2, 3].map((side) => ({ index, side })));
  const place = ({ index, side }: Edge) => outlines[index].bounds[side];
  const span = (edge: Edge) => [1, 3].map((end) => outlines[edge.index].bounds[end - axisOf(edge)]);
  const distance = (edge: Edge) => {
    const [[low, high], along] = [span(edge), point[1 - axisOf(edge)]];
    return Math.hypot(place(edge) - point[axisOf(edge)], Math.max(low - along, along - high, 0));
  };
  const seam = edges.filter((edge) => distance(edge) <= reach).sort((a, b) => distance(a) - distance(b));
  seam.splice(1);
  for (const edge of seam) {
    const [low, high] = span(edge);
    const faces = (other: Edge) =>
      other.side === (edge.side + 2) % 4 &&
      other.index !== edge.index &&
      Math.abs(place(other) - place(edge)) < SEAM &&
      Math.min(high, span(other)[1]) - Math.max(low, span(other)[0]) > SEAM;
    seam.push(...edges.filter((other) => faces(other) && !seam.includes(other)));
  }
  return seam;
}

/** As far as it can go without turning an outline inside out. */
export function moveSeam(outlines: Outline[], seam: Edge[], to: Point): Outline[] {
  const limits = (isHigh: boolean) =>
    seam
      .filter(({ side }) => side >= 2 === isHigh)
      .map(({ index, side }) => outlines[index].bounds[(side + 2) % 4] + (isHigh ? SMALLEST : -SMALLEST));
  const place = Math.min(Math.max(to[axisOf(seam[0])], ...limits(true)), ...limits(false));
  return outlines.map((outline, index) => {
    const edge = seam.find((each) => each.index === index);
    return edge ? reshaped(outline, outline.bounds.with(edge.side, place) as Bounds) : outline;
  });
}

/** Cuts the outline under the point in two. Two doors side by side open from the middle. */
export function addSeam(outlines: Outline[], point: Point, axis: Axis): Outline[] {
  const index = outlineAt(outlines, point);
  const whole = outlines[index];
  if (!whole || whole.is_round) return outlines;
  const pieces = [axis + 2, axis].map((side) =>
    reshaped(whole, whole.bounds.with(side, point[axis]) as Bounds),
  );
  if (pieces.some((piece) => size(piece, axis) < SMALLEST)) return outlines;
  pieces[1].label = null;
  pieces.forEach((piece, i) => {
    if (whole.opens === "fixed" || whole.opens === "drawer") return;
    if (size(piece, 1) < LOWEST_DOOR) piece.opens = "drawer";
    else if (axis === 0) piece.opens = i ? "right" : "left";
  });
  return outlines.toSpliced(index, 1, ...pieces);
}

/** Joins the outlines on both sides of it into the largest of them. */
export function removeSeam(outlines: Outline[], seam: Edge[]): Outline[] {
  if (seam.length < 2) return outlines;
  const joined = seam.map(({ index }) => outlines[index]);
  const [largest] = joined.toSorted((a, b) => size(b, 0) * size(b, 1) - size(a, 0) * size(a, 1));
  const bounds = [0, 1, 2, 3].map((side) =>
    Math[side < 2 ? "min" : "max"](...joined.map((each) => each.bounds[side])),
  );
  return outlines.flatMap((each) =>
    each === largest ? [reshaped(each, bounds as Bounds)] : joined.includes(each) ? [] : [each],
  );
}

export function drawn(from: Point, to: Point, isRound: boolean): Outline | undefined {
  const bounds = [Math.min, Math.max].flatMap((end) => [0, 1].map((axis) => end(from[axis], to[axis])));
  const outline: Outline = { bounds: bounds as Bounds, opens: "left", is_round: isRound };
  if (size(outline, 1) < LOWEST_DOOR) outline.opens = isRound ? "fixed" : "drawer";
  return Math.min(size(outline, 0), size(outline, 1)) < SMALLEST ? undefined : outline;
}

export function opening(outline: Outline, opens: Opens): Outline {
  return { ...outline, opens, edited: outline.edited === "shape" ? "shape" : "opening" };
}

function reshaped(outline: Outline, bounds: Bounds): Outline {
  return { ...outline, bounds, edited: "shape", isProposed: false };
}
