/** From shapes on the screen to faces. */

import type { VisibleFaces } from "./visible-faces";

export interface Point {
  x: number;
  y: number;
}

type Visit = (face: number) => void;

/** How far before and behind the surface under its centre a brush reaches, in radii. */
const DEPTH_REACH = 2.5;

/**
 * Visits the visible faces within `radius` pixels of the line between two points, some more than once.
 * With `nearSurface`, it leaves out those far before or behind the surface that the line runs over.
 */
export function sweep(
  visibleFaces: VisibleFaces,
  from: Point,
  to: Point,
  radius: number,
  nearSurface: boolean,
  visit: Visit,
): void {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const squared = dx * dx + dy * dy || 1;
  const steps = Math.ceil(Math.sqrt(squared) / 2);
  const nears = new Float64Array(steps + 1).fill(Number.NEGATIVE_INFINITY);
  const fars = new Float64Array(steps + 1).fill(Number.POSITIVE_INFINITY);
  for (let step = 0; nearSurface && step <= steps; step++) {
    const face = visibleFaces.faceAt(from.x + (dx * step) / steps, from.y + (dy * step) / steps);
    if (face < 0) continue;
    const [near, far] = visibleFaces.depthsOf(face);
    const reach = DEPTH_REACH * Math.max(radius, 6) * visibleFaces.pixelSize * far;
    [nears[step], fars[step]] = [near - reach, far + reach];
  }

  const { owners, width, height } = visibleFaces;
  const reach = Math.max(radius, 0.75); // always the pixel under the pointer
  const top = Math.max(Math.floor(Math.min(from.y, to.y) - reach), 0);
  const bottom = Math.min(Math.ceil(Math.max(from.y, to.y) + reach), height - 1);
  let step = 0;
  const visitNear = (face: number) => {
    if (visibleFaces.reaches(face, nears[step], fars[step])) visit(face);
  };
  const visitSmall = nearSurface ? visitNear : visit;
  for (let row = top; row <= bottom; row++) {
    // Only the stretch of the line that comes within reach of this row matters.
    const y = row + 0.5 - from.y;
    const first = from.x + dx * (dy ? clamp((y - reach) / dy) : 0);
    const last = from.x + dx * (dy ? clamp((y + reach) / dy) : 1);
    const right = Math.min(Math.ceil(Math.max(first, last) + reach), width - 1);
    let taken = 0;
    for (let column = Math.max(Math.floor(Math.min(first, last) - reach), 0); column <= right; column++) {
      const x = column + 0.5 - from.x;
      const along = clamp((x * dx + y * dy) / squared);
      if ((x - along * dx) ** 2 + (y - along * dy) ** 2 > reach * reach) continue;
      step = Math.round(along * steps);
      const pixel = row * width + column;
      const owner = owners[pixel];
      if (
        owner &&
        owner !== taken &&
        (!nearSurface || visibleFaces.reaches(owner - 1, nears[step], fars[step]))
      ) {
        visit(owner - 1);
        taken = owner;
      }
      visibleFaces.eachSmallAt(pixel, visitSmall);
    }
  }
}

function clamp(value: number): number {
  return Math.min(Math.max(value, 0), 1);
}

/** Visits the faces that show mostly inside the mask's non-zero pixels; if none does, all that it touches. */
export function visibleIn(
  visibleFaces: VisibleFaces,
  mask: ArrayLike<number>,
  faceCount: number,
  visit: Visit,
): void {
  const balance = new Int32Array(faceCount + 1);
  const { owners } = visibleFaces;
  for (let pixel = 0; pixel < owners.length; pixel++) balance[owners[pixel]] += mask[pixel] ? 1 : -1;
  const mostlyInside = balance.some((votes, owner) => owner > 0 && votes > 0);
  for (let pixel = 0; pixel < owners.length; pixel++) {
    if (!mask[pixel]) continue;
    if (owners[pixel] && (balance[owners[pixel]] >= 0 || !mostlyInside)) visit(owners[pixel] - 1);
    visibleFaces.eachSmallAt(pixel, visit);
  }
}

/** Visits the faces whose centre is inside the mask, whatever is in front of them. */
export function allIn(
  visibleFaces: VisibleFaces,
  mask: ArrayLike<number>,
  faceCount: number,
  visit: Visit,
): void {
  for (let face = 0; face < faceCount; face++) {
    const pixel = visibleFaces.pixelOf(face);
    if (pixel >= 0 && mask[pixel]) visit(face);
  }
}

export function maskOf(outline: Point[], width: number, height: number): Uint32Array {
  const pen = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  if (!pen) throw new Error("This browser cannot draw off screen.");
  for (const { x, y } of outline) pen.lineTo(x, y);
  pen.fill();
  return new Uint32Array(pen.getImageData(0, 0, width, height).data.buffer);
}
