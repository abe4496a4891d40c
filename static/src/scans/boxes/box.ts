/** An oriented box with a front and an up, in metres with Z up. Each function returns a new one. */

import { Euler, Matrix4, Quaternion, type Ray, Vector3 } from "three";
import type { BoxRecord } from "../../api-types";
import type { Written } from "../../document/patch";
import { nearest, shifted } from "../../viewport/handles";
import type { Triple, Upright } from "../upright";

/** The least length that a person can give a side, in metres. A fit to a flat thing may be thinner. */
export const LEAST_SIDE = 0.001;

export interface Box {
  center: Vector3;
  axes: Vector3[];
  lengths: number[];
  front: Vector3;
  up: Vector3;
  /** Whether it follows the paint. Otherwise a person sized it. */
  fitted: boolean;
}

export function readBox(fields: BoxRecord, upright: Upright): Box {
  return {
    center: upright.point(fields.center),
    axes: fields.axes.map((axis) => upright.direction(axis)),
    lengths: fields.lengths.map((length) => length * upright.scale),
    front: upright.direction(fields.front),
    up: upright.direction(fields.up),
    fitted: Boolean(fields.fitted),
  };
}

export function boxFields(box: Box, upright: Upright): Written<BoxRecord> {
  return {
    center: upright.storedPoint(box.center),
    axes: box.axes.map((axis) => upright.storedDirection(axis)) as BoxRecord["axes"],
    lengths: box.lengths.map((length) => length / upright.scale) as Triple,
    front: upright.storedDirection(box.front),
    up: upright.storedDirection(box.up),
    fitted: box.fitted || null,
    scan_up: null,
    object_facing: null,
  };
}

/** The point at places that run from -1 to 1 along each axis. */
export function pointIn({ center, axes, lengths }: Box, places: number[]): Vector3 {
  return axes.reduce(
    (point, axis, k) => point.addScaledVector(axis, (places[k] * lengths[k]) / 2),
    center.clone(),
  );
}

const SIGNS = [-1, 1];
const ROUND = [
  [-1, -1],
  [1, -1],
  [1, 1],
  [-1, 1],
];

export function cornersOf(box: Box): Vector3[] {
  return SIGNS.flatMap((sign) => ROUND.map((rest) => pointIn(box, [sign, ...rest])));
}

export function edgesOf(box: Box): Vector3[][] {
  return [0, 1, 2].flatMap((k) =>
    ROUND.map((rest) => SIGNS.map((sign) => pointIn(box, rest.toSpliced(k, 0, sign)))),
  );
}

/** The six outward directions. */
export function sidesOf({ axes }: Box): Vector3[] {
  return [...axes, ...axes.map((axis) => axis.clone().negate())];
}

function nearestSide(box: Box, direction: Vector3): Vector3 {
  return nearest(sidesOf(box), (side) => -side.dot(direction)) as Vector3;
}

/** The number of the axis that lies most along a direction. */
function axisAlong({ axes }: Box, direction: Vector3): number {
  return nearest([0, 1, 2], (k) => -Math.abs(axes[k].dot(direction))) as number;
}

export function middleOfSide(box: Box, side: Vector3): Vector3 {
  return shifted(box.center, nearestSide(box, side), box.lengths[axisAlong(box, side)] / 2);
}

/** A closed line round one side. */
export function outlineOfSide(box: Box, side: Vector3): Vector3[] {
  const k = axisAlong(box, side);
  const sign = Math.sign(box.axes[k].dot(side));
  return [...ROUND, ROUND[0]].map((rest) => pointIn(box, rest.toSpliced(k, 0, sign)));
}

/** The side through which a ray enters the box, and how far along the ray that is. */
export function sideHit(box: Box, ray: Ray): { side: Vector3; distance: number } | undefined {
  const hits = sidesOf(box).flatMap((side) => {
    const middle = middleOfSide(box, side);
    const distance = middle.clone().sub(ray.origin).dot(side) / ray.direction.dot(side);
    const faces = ray.direction.dot(side) < 0 && distance > 0;
    return faces && holds(box, ray.at(distance, new Vector3()), 1e-6) ? [{ side, distance }] : [];
  });
  return hits[0];
}

export function holds({ center, axes, lengths }: Box, point: Vector3, margin: number): boolean {
  return axes.every((axis, k) => Math.abs(point.dot(axis) - center.dot(axis)) <= lengths[k] / 2 + margin);
}

/** If the side was its top or bottom, the box is tipped over, as it would be by hand. */
export function withFront(box: Box, side: Vector3): Box {
  const [front, up] = [nearestSide(box, side), nearestSide(box, box.up)];
  const tipped = Math.round(front.dot(up));
  return { ...box, front, up: tipped ? nearestSide(box, box.front.clone().multiplyScalar(-tipped)) : up };
}

export function withNextFront(box: Box): Box {
  return withFront(box, box.up.clone().cross(box.front));
}

/** Six steps go through all the sides. The front stays, unless it is in the way. */
export function withNextUp(box: Box): Box {
  const sides = sidesOf(box);
  const up = sides[(sides.findIndex((side) => side.equals(nearestSide(box, box.up))) + 1) % 6];
  const front = nearestSide(box, box.front);
  const tipped = Math.round(front.dot(up));
  return { ...box, up, front: tipped ? nearestSide(box, box.up.clone().multiplyScalar(-tipped)) : front };
}

export function rotatedBy(box: Box, rotation: Quaternion): Box {
  const [front, up, ...axes] = [box.front, box.up, ...box.axes].map((each) =>
    each.clone().applyQuaternion(rotation),
  );
  return { ...box, axes, front, up };
}

/** The same axes, tight around the points, which are given as x, y, z, x, y, z, ... */
export function fittedTo(box: Box, points: number[]): Box {
  if (!points.length) return box;
  const center = new Vector3();
  const lengths = box.axes.map((axis) => {
    let [low, high] = [Infinity, -Infinity];
    for (let i = 0; i < points.length; i += 3) {
      const along = points[i] * axis.x + points[i + 1] * axis.y + points[i + 2] * axis.z;
      low = Math.min(low, along);
      high = Math.max(high, along);
    }
    center.addScaledVector(axis, (low + high) / 2);
    return high - low;
  });
  return { ...box, center, lengths };
}

/** Moves one side outward, and leaves the opposite one. */
export function stretched(box: Box, side: Vector3, by: number): Box {
  const k = axisAlong(box, side);
  const change = Math.max(by, LEAST_SIDE - box.lengths[k]);
  const lengths = box.lengths.with(k, box.lengths[k] + change);
  return { ...box, lengths, center: shifted(box.center, side, change / 2), fitted: false };
}

/** The numbers of the axes along its width, depth and height. */
export function namedAxes(box: Box): number[] {
  const [depth, height] = [axisAlong(box, box.front), axisAlong(box, box.up)];
  return [[0, 1, 2].find((k) => k !== depth && k !== height) as number, depth, height];
}

function orientationOf({ front, up }: Box): Quaternion {
  const across = up.clone().cross(front).normalize();
  return new Quaternion().setFromRotationMatrix(
    new Matrix4().makeBasis(across, up.clone().cross(across), up),
  );
}

/** Heading, tilt and roll. All are 0 for an upright box whose front faces -Y. */
export function anglesOf(box: Box): number[] {
  const { x, y, z } = new Euler().setFromQuaternion(orientationOf(box), "ZXY");
  return [z, x, y];
}

export function withAngles(box: Box, [heading, tilt, roll]: number[]): Box {
  const wanted = new Quaternion().setFromEuler(new Euler(tilt, roll, heading, "ZXY"));
  return rotatedBy(box, wanted.multiply(orientationOf(box).invert()));
}
