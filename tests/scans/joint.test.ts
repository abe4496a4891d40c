import { Vector3 } from "three";
import { expect, test } from "vitest";
import {
  draggedTo,
  endsOf,
  faultOf,
  type Joint,
  jointFields,
  motionOf,
  readJoint,
} from "../../static/src/scans/motion/joint";
import { Upright } from "../../static/src/scans/upright";

const door: Joint = {
  kind: "rotation",
  origin: new Vector3(1, 0, 0),
  axis: new Vector3(0, 0, 1),
  limits: [0, 1.5],
  state: 0,
  closedAt: "lower",
};
const HANDLE = new Vector3(2, 0, 0);

/** By how much the handle is turned from where it was scanned, when closed and when open. */
function ends(joint: Joint): number[] {
  return Object.values(endsOf(joint)).map((value) => {
    const { x, y } = HANDLE.clone().applyMatrix4(motionOf(joint, value));
    return Number(Math.atan2(y, x - 1).toFixed(6)) + 0;
  });
}

test("a door that was scanned open moves by its value less its state", () => {
  expect(ends({ ...door, state: 1.5 })).toEqual([-1.5, 0]);
});

test.each([
  ["closed, dragged open", door, 1, false, [0, 1]],
  ["closed, dragged the other way", door, -1, false, [0, -1]],
  ["thought closed, dragged shut", door, -0.5, true, [-0.5, 1.5]],
  ["thought closed, dragged shut the way that it opened", door, 0.5, true, [0.5, -1]],
  ["ajar, dragged open", { ...door, state: 0.5 }, 2, false, [-0.5, 1.5]],
  ["ajar, dragged shut", { ...door, state: 0.5 }, 0.2, false, [-0.3, 1]],
  ["closed at the upper end", { ...door, state: 1.5, closedAt: "upper" as const }, 0.5, false, [0, -1]],
])("%s", (_, joint, value, closing, wanted) => {
  const dragged = draggedTo(joint, value, closing);
  expect(ends(dragged)).toEqual(wanted);
  expect(faultOf(dragged)).toBeUndefined();
});

test("a slide is stored in the mesh's own unit and axes", () => {
  const upright = new Upright({ up: "+y", metres_per_unit: 0.01 });
  const stored = jointFields({ ...door, kind: "translation", state: 0.5 }, upright);
  expect([stored.limits[1], stored.state, stored.origin[0], stored.axis[1]]).toEqual([150, 50, 100, 1]);
  expect(readJoint(stored, upright).axis.z).toBeCloseTo(1);
});

test("a hinge cannot be given an empty range, but may keep one that it was imported with", () => {
  const stuck = { ...door, limits: [0, 0] };
  expect(faultOf(stuck, door)).toMatch("empty");
  expect(faultOf({ ...stuck, axis: new Vector3(1, 0, 0) }, stuck)).toBeUndefined();
});
