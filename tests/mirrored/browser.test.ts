/** The browser's copies of the server's logic. test_server.py holds the server to the same cases. */

import { Vector3 } from "three";
import { expect, test } from "vitest";
import type { Field } from "../../static/src/api-types";
import { type Node, type Part, Plan, shapeOf } from "../../static/src/manuals/plan";
import { DOUBLE_SHEET } from "../../static/src/manuals/steps/reading-order";
import { TYPED_KINDS } from "../../static/src/scans/assist/proposal";
import { fits } from "../../static/src/scans/details/values";
import { faultOf, type Joint } from "../../static/src/scans/motion/joint";
import { partMoves } from "../../static/src/scans/motion/mobility";
import { stampsBySlot } from "../../static/src/scans/stamps";
import { Upright } from "../../static/src/scans/upright";
import cases from "./cases.json";

test("constants", () => {
  expect([TYPED_KINDS, DOUBLE_SHEET]).toEqual([cases.typed_kinds, cases.double_sheet]);
});

test.each(cases.stamps)("stamps: $name", ({ labels_and_counts, stamps }) => {
  const slots = labels_and_counts.flatMap(([label, count]) => Array(count).fill(label + 1));
  expect([...stampsBySlot(slots).subarray(1, 3)]).toEqual(stamps);
});

test.each(cases.frames)("frames: $up is up", ({ up, metres_per_unit, stored, upright }) => {
  expect(new Upright({ up, metres_per_unit }).point(stored).toArray()).toEqual(upright);
});

test.each(cases.values)("a field of type $type and the value $value", (each) => {
  expect(fits({ type: each.type, choices: cases.choices } as Field, each.value)).toBe(each.fits);
});

test.each(cases.joints)("joints: $name", ({ kind, axis, limits, state, usable }) => {
  const joint = { kind, origin: new Vector3(), axis: new Vector3(...axis), limits, state } as Joint;
  expect(faultOf(joint, joint) === undefined).toBe(usable);
});

test.each(cases.moving)("what moves: $name", ({ object, part, mobility, moves }) => {
  expect(partMoves(cases.vocabulary, object, part, mobility)).toBe(moves);
});

function partWith(faces: number[], index: number): Part {
  const sum = faces.reduce((a, b) => a + b);
  return {
    id: String(index),
    order: index,
    label: String(index),
    color: [0, 0, 0],
    faces: faces.length,
    sum,
  };
}

function spelt({ parts, children }: Node): string {
  return `(${children.length ? children.map(spelt).sort().join("") : parts[0].label})`;
}

test.each(cases.plans)("plans: $name", ({ parts, steps, left, sound }) => {
  const plan = new Plan(
    Array.from({ length: parts }, (_, i) => partWith([i], i)),
    steps.map((_, i) => ({ id: `${i}`, page: 0, box: [0, 0, 1, 1], order: i })),
    steps.flatMap(({ pieces }, i) =>
      pieces.map((own, order) => ({ id: `${i}.${order}`, step: `${i}`, parts: own.map(String), order })),
    ),
    steps.flatMap(({ joins }, i) => joins.map(([a, b]) => ({ id: "", a: `${i}.${a}`, b: `${i}.${b}` }))),
  );
  expect(plan.roots.map(spelt).sort()).toEqual(left);
  expect(plan.roots.length === 1 && plan.steps.every(({ faults }) => !faults.length)).toBe(sound);
});

test.each(cases.shapes)("a piece's shape: $shape", ({ faces, shape }) => {
  expect(shapeOf(faces.map(partWith))).toBe(shape);
});
