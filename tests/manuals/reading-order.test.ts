import { expect, test } from "vitest";
import { type Place, ReadingOrder, stepBefore } from "../../static/src/manuals/steps/reading-order";

const sheets = (count: number) => Array.from({ length: count }, () => ({ width: 1600, height: 1100 }));
const left = (page: number): Place => ({ page, box: [50, 50, 750, 1000] });
const right = (page: number): Place => ({ page, box: [850, 50, 1550, 1000] });

test("a folded booklet is read from the back of its cover to the page beside it", () => {
  const read = [left(1), right(2), left(3), right(3), left(2), right(1), left(0)];
  const printed = read.toSorted((a, b) => a.page - b.page || a.box[0] - b.box[0]);
  expect(new ReadingOrder(sheets(4), printed).sorted(printed)).toEqual(read);
  expect(stepBefore(sheets(4), read.slice(0, -1), left(0))).toEqual(right(1));
});

test("sheets with a step where the cover would be, and single pages, are read in the file's order", () => {
  const spreads = [left(0), right(0), left(1), right(1)];
  expect(new ReadingOrder(sheets(2), spreads).sorted(spreads)).toEqual(spreads);
  const pages = sheets(2).map(() => ({ width: 1600, height: 2200 }));
  expect(stepBefore(pages, [left(1)], left(0))).toBeUndefined();
});
