import { expect, test } from "vitest";
import { Labels } from "../../static/src/scans/labels";
import { suggest } from "../../static/src/scans/naming";

const labels = new Labels(
  new Map([
    ["c", { category: "cabinet", number: 1 }],
    ["d", { category: "door", number: 1, parent: "c" }],
    ["h", { category: "chair", number: 4 }],
    ["t", { category: "table", number: 2 }],
    ["r", { category: "remove", number: 1 }],
  ]),
);
const vocabulary = [
  { name: "cabinet", mobility: "fixed", parts: ["door", "drawer"], synonyms: [] },
  { name: "wall_cabinet", mobility: "fixed", parts: [], synonyms: [] },
  { name: "refrigerator", mobility: "fixed", parts: [], synonyms: ["fridge"] },
  { name: "electric_switch", mobility: "fixed", parts: [], synonyms: ["light_switch"] },
  { name: "ceiling_light", mobility: "fixed", parts: [], synonyms: [] },
  { name: "rug", mobility: "movable", parts: [], synonyms: ["carpet"] },
];
const around = {
  labels,
  vocabulary,
  current: labels.get("d"),
  isAwaited: ({ id }: { id: string }) => id === "t",
};

test.each([
  ["Cabinet 1: Door 2", "cabinet.1:door.2"],
  ["cabinet.1:door.1", "cabinet.1:door.1"],
  ["cabinet 1: door", "cabinet.1:door.2"],
  [":dra", "cabinet.1:drawer.1"],
  ["cabinet: handle", "cabinet.1:handle.1"],
  ["cabinet 3：door", "cabinet.3:door.1"],
  ["chair", "chair.5"],
  ["chair4", "chair.4"],
  ["  CHAIR_04 ", "chair.4"],
  ["table", "table.2"],
  ["Wall Cabinet", "wall_cabinet.1"],
  ["fridge", "refrigerator.1"],
  ["refri", "refrigerator.1"],
  ["light", "light.1"],
  ["car", "car.1"],
  ["carpet", "rug.1"],
  ["chair: leg", "chair.4:leg.1"],
  ["table: leg", "table.2:leg.1"],
  ["fridge: door", "refrigerator.1:door.1"],
  ["Stühle & <b>", "stühle_&_<b>.1"],
  ["3d printer", "3d_printer.1"],
  ["remove", "remove.1"],
  ["remover", undefined],
  ["remove: door", undefined],
])("%s means %s", (typed, meant) => {
  const { suggestions, best } = suggest(typed, around);
  expect(suggestions[best]?.text).toBe(meant);
});

test("the scene's objects come before the vocabulary", () => {
  const texts = suggest("cab", around).suggestions.map((each) => each.text);
  expect(texts).toEqual(["cabinet.1", "cabinet.2", "wall_cabinet.1", "cab.1"]);
});

test.each([
  ["d", "drawer", "cabinet.1:drawer.1"],
  ["d", "door", "cabinet.1:door.1"],
  ["d", "door 3", "cabinet.1:door.3"],
  ["d", "chair: door", "chair.4:door.1"],
  ["d", "remove", "remove.1"],
  ["h", "chair", "chair.4"],
  ["h", "cabinet", "cabinet.2"],
])("renaming %s to %s gives %s", (id, typed, meant) => {
  const { suggestions, best } = suggest(typed, {
    ...around,
    current: labels.get(id),
    renamed: labels.get(id),
  });
  expect(suggestions[best].text).toBe(meant);
});

test("a part of one of several objects waits for a choice", () => {
  const chairs = new Labels(new Map([1, 2].map((number) => [`${number}`, { category: "chair", number }])));
  const { suggestions, best } = suggest("chair: leg", { ...around, labels: chairs });
  expect(suggestions.map(({ text }) => text)).toEqual(["chair.1:leg.1", "chair.2:leg.1", "chair.3:leg.1"]);
  expect(best).toBe(-1);
});
