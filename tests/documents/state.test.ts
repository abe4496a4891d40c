import { expect, test } from "vitest";
import { History } from "../../static/src/document/history";
import type { Op } from "../../static/src/document/patch";
import { DocumentState } from "../../static/src/document/state";
import cases from "./patch_cases.json";

function contents(state: DocumentState) {
  const faces = Array.from(state.array("faces"), (slot) => state.idOf(slot)?.slice(1) ?? "-").join("");
  return { faces, labels: Object.fromEntries(state.records("label")) };
}

test.each(cases)("$name", ({ ops, faces, labels }) => {
  const state = new DocumentState({ faces: 10 });
  state.apply(
    ["a", "b"].map((category) => ({
      op: "set",
      kind: "label",
      id: `@${category}`,
      fields: { category, number: 1 },
    })),
  );
  const before = contents(state);
  const inverse = state.apply(ops as Op[]);
  expect(contents(state)).toEqual({ faces, labels });
  state.apply(inverse);
  expect(contents(state)).toEqual(before);
});

test("the stacks follow from the log, and a new edit ends redoing", () => {
  const history = new History();
  for (const [id, undoes] of [["a"], ["b"], ["u1", "b"], ["u2", "a"], ["r", "u2"]]) history.note(id, undoes);
  expect([history.undoable, history.redoable]).toEqual([["r"], ["u1"]]);
  history.note("c");
  expect([history.undoable, history.redoable]).toEqual([["r", "c"], []]);
});
