import { expect, test } from "vitest";
import { assignColors, CLEAR, colorOf } from "../../static/src/scans/colors";
import { type Label, Labels } from "../../static/src/scans/labels";
import { type Rgb, toOklab } from "../../static/src/viewport/palette";

function distance(a: Rgb, b: Rgb): number {
  return Math.hypot(...toOklab(a).map((value, k) => value - toOklab(b)[k]));
}

test.each(["cabinet", "wardrobe", "refrigerator", "oven", "door"])(
  "a %s, its door and its handle differ clearly, whatever their numbers",
  (category) => {
    for (let i = 0; i < 64; i++) {
      const { oldestFirst } = new Labels(
        new Map([
          ["object", { category, number: 1 + (i % 4) }],
          ["door", { category: "door", number: 1 + ((i >> 2) % 4), parent: "object" }],
          ["handle", { category: "handle", number: 1 + (i >> 4), parent: "object" }],
        ]),
      );
      const [object, door, handle] = assignColors(oldestFirst, "part", () => true).values();
      const least = Math.min(distance(object, door), distance(door, handle), distance(object, handle));
      expect(least).toBeGreaterThanOrEqual(CLEAR);
    }
  },
);

test("a label keeps the colour of its name unless it touches an older one that looks alike", () => {
  const chairs = Array.from({ length: 20 }, (_, i) => [`${i}`, { category: "chair", number: i }] as const);
  const { oldestFirst } = new Labels(new Map(chairs));
  const named = oldestFirst.map((label) => colorOf(label, "part"));
  expect([...assignColors(oldestFirst, "part", () => false).values()]).toEqual(named);

  const twin = named.findIndex((color, i) => i > 0 && distance(color, named[0]) < CLEAR);
  const touch = (a: Label, b: Label) => a.number === twin && b.number === 0;
  const colors = [...assignColors(oldestFirst, "part", touch).values()];
  expect(distance(colors[0], colors[twin])).toBeGreaterThanOrEqual(CLEAR);
  expect(colors.toSpliced(twin, 1)).toEqual(named.toSpliced(twin, 1));
});
