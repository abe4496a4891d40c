import { expect, test } from "vitest";
import * as shapes from "../../static/src/scans/fronts/outlines";

/** A wide drawer over a pair of doors. */
const CABINET: shapes.Outline[] = [
  { bounds: [0, 0.6, 1, 0.8], opens: "drawer" },
  { bounds: [0, 0, 0.49, 0.59], opens: "left", label: "first" },
  { bounds: [0.51, 0, 1, 0.59], opens: "right" },
];
const boundsOf = (outlines: shapes.Outline[]) => outlines.map(({ bounds }) => bounds);

test("a seam moves all that lies along it, and turns nothing inside out", () => {
  const seam = shapes.seamAt(CABINET, [0.2, 0.595], 0.01);
  expect(shapes.moveSeam(CABINET, seam, [0.2, 0.5]).map(({ bounds }) => [bounds[1], bounds[3]])).toEqual([
    [0.5, 0.8],
    [0, 0.5],
    [0, 0.5],
  ]);
  expect(shapes.moveSeam(CABINET, seam, [0.2, 5])[0].bounds[1]).toBeCloseTo(0.8 - shapes.SMALLEST);
});

test("a removed seam joins its two sides, and an added one makes a pair that opens from the middle", () => {
  const joined = shapes.removeSeam(CABINET, shapes.seamAt(CABINET, [0.495, 0.3], 0.01));
  expect(boundsOf(joined)).toEqual([CABINET[0].bounds, [0, 0, 1, 0.59]]);
  const [, left, right] = shapes.addSeam(joined, [0.4, 0.3], 0);
  expect([left.opens, left.label, right.opens, right.label]).toEqual(["left", "first", "right", null]);
});

test("a seam at an edge, or beside every outline, changes nothing", () => {
  expect(shapes.addSeam(CABINET, [0.005, 0.3], 0)).toBe(CABINET);
  expect(shapes.addSeam(CABINET, [2, 2], 1)).toBe(CABINET);
});

test("the smallest outline is the one under the pointer", () => {
  const knob = shapes.drawn([0.45, 0.55], [0.4, 0.5], true) as shapes.Outline;
  expect(shapes.outlineAt([knob, ...CABINET], [0.42, 0.52])).toBe(0);
  expect(shapes.drawn([0, 0], [0.001, 1], false)).toBeUndefined();
});
