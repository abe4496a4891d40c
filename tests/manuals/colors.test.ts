import { expect, test } from "vitest";
import { colorsOf } from "../../static/src/manuals/colors";

const items = (count: number) => Array.from({ length: count }, (_, i) => ({ id: String(i) }));

test("the pieces of a large step all differ clearly", () => {
  const colors = colorsOf(items(12), []);
  const distances = colors.flatMap((one, i) =>
    colors.slice(0, i).map((other) => Math.hypot(...one.map((value, k) => value - other[k]))),
  );
  expect(Math.min(...distances)).toBeGreaterThan(80);
});

test("where colours repeat, parts that touch get different ones", () => {
  const touching = items(40).map(({ id }) => ({ a: "0", b: id }));
  const [seat, ...slats] = colorsOf(items(40), touching);
  expect(slats).not.toContain(seat);
});
