/** A joint in metres and radians with Z up. `limits` and `state` share one scale; `state` is as scanned. */

import { Matrix4, type Vector3 } from "three";
import type { JointRecord } from "../../api-types";
import type { Upright } from "../upright";

export type Kind = JointRecord["kind"];
export type End = JointRecord["closed_at"];

export interface Joint {
  kind: Kind;
  origin: Vector3;
  axis: Vector3;
  limits: number[];
  state: number;
  closedAt: End;
  /** It turns without limit. Its `limits` are then one whole turn, to play. */
  continuous?: boolean;
}

/** How values are typed and shown, and the steps to which a drag snaps. */
export const UNITS = {
  rotation: { unit: "°", factor: 180 / Math.PI, step: Math.PI / 180, usual: Math.PI / 2 },
  translation: { unit: "cm", factor: 100, step: 0.005, usual: 0.4 },
};
const TOLERANCE = 1e-3;

export function readJoint(
  { kind, origin, axis, limits, state, closed_at, continuous }: JointRecord,
  upright: Upright,
): Joint {
  const scale = kind === "translation" ? upright.scale : 1;
  return {
    kind,
    origin: upright.point(origin),
    axis: upright.direction(axis),
    limits: limits.map((limit) => limit * scale),
    state: state * scale,
    closedAt: closed_at,
    continuous,
  };
}

export function jointFields(
  { kind, origin, axis, limits, state, closedAt, continuous }: Joint,
  upright: Upright,
): JointRecord {
  const scale = kind === "translation" ? upright.scale : 1;
  return {
    kind,
    origin: upright.storedPoint(origin),
    axis: upright.storedDirection(axis),
    limits: [limits[0] / scale, limits[1] / scale],
    state: Math.min(Math.max(state, limits[0]), limits[1]) / scale,
    closed_at: closedAt,
    continuous: continuous ?? false,
  };
}

export function describeValue(kind: Kind, value: number): string {
  const { unit, factor } = UNITS[kind];
  return `${Number((value * factor).toFixed(kind === "rotation" ? 0 : 1)) + 0}${unit === "°" ? "" : " "}${unit}`;
}

/** Why no simulator could use it, if none could. An imported hinge may keep the empty range that it had `before`. */
export function faultOf(
  { kind, axis, limits: [lower, upper], state }: Joint,
  before?: Joint,
): string | undefined {
  const wasEmpty = kind === "rotation" && before?.limits.every((limit) => limit === lower);
  if (axis.length() < 1e-9) return "The axis must have some length.";
  if (lower > upper) return "The range would be inverted: it must run from the lower value to the higher.";
  if (upper - lower < TOLERANCE && !wasEmpty) return "The range would be empty, so the part could not move.";
  if (state < lower - TOLERANCE || state > upper + TOLERANCE)
    return `The state in which it was scanned, ${describeValue(kind, state)}, would lie outside the range.`;
  return undefined;
}

export function endsOf({ limits: [lower, upper], closedAt }: Joint): { closed: number; open: number } {
  return closedAt === "lower" ? { closed: lower, open: upper } : { closed: upper, open: lower };
}

function isScannedClosed(joint: Joint): boolean {
  return Math.abs(joint.state - endsOf(joint).closed) < TOLERANCE;
}

/** Takes the scanned part to `value`. */
export function motionOf({ kind, origin, axis, state }: Joint, value: number): Matrix4 {
  if (kind === "translation")
    return new Matrix4().makeTranslation(axis.clone().multiplyScalar(value - state));
  const rotation = new Matrix4().makeRotationAxis(axis, value - state);
  return rotation.setPosition(origin.clone().sub(origin.clone().applyMatrix4(rotation)));
}

/** Closed and open at these of its values, but counted afresh: from 0 when closed, and rising as it opens. */
export function withEnds(joint: Joint, closed: number, open: number): Joint {
  const sign = open < closed ? -1 : 1;
  return {
    ...joint,
    axis: joint.axis.clone().multiplyScalar(sign),
    limits: [0, Math.abs(open - closed)],
    state: sign * (joint.state - closed) + 0,
    closedAt: "lower",
    continuous: false,
  };
}

/**
 * After its part has been dragged to `value`. A part that was scanned closed opens whichever way it is dragged,
 * unless that is said to be `closing`. Any other sets the end toward which it went.
 */
export function draggedTo(joint: Joint, value: number, closing: boolean): Joint {
  const { closed, open } = endsOf(joint);
  const way = value - joint.state;
  if (closing) {
    const isBeyond = (open - joint.state) * way < 0;
    const reach = Math.max(Math.abs(way), Math.abs(open - closed));
    return withEnds(joint, value, isBeyond ? open : value - Math.sign(way) * reach);
  }
  const opens = isScannedClosed(joint) || way * (open - closed) > 0;
  return opens ? withEnds(joint, closed, value) : withEnds(joint, value, open);
}

/** With the usual range of the other kind. */
export function withKind(joint: Joint, kind: Kind): Joint {
  return { ...joint, kind, limits: [0, UNITS[kind].usual], state: 0, closedAt: "lower", continuous: false };
}

/** Turning without limit, or with the usual range again. */
export function withContinuous(joint: Joint, continuous: boolean): Joint {
  return { ...withKind(joint, "rotation"), ...(continuous && { continuous, limits: [0, 2 * Math.PI] }) };
}

/** Along the line from `from` to `to`. A hinge takes the sense in which the part at `center` opens `outward`. */
export function alongLine(
  joint: Joint,
  from: Vector3,
  to: Vector3,
  center: Vector3,
  outward: Vector3,
): Joint {
  const [axis, origin] = [to.clone().sub(from).normalize(), from.clone().lerp(to, 0.5)];
  const swing = joint.kind === "rotation" ? axis.clone().cross(center.clone().sub(origin)).dot(outward) : 1;
  return { ...joint, origin, axis: swing < 0 === (joint.closedAt === "lower") ? axis.negate() : axis };
}
