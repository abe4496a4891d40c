import { expect, test } from "vitest";
import type { ProposedItem } from "../../static/src/api-types";
import { DocumentState } from "../../static/src/document/state";
import { opsOf } from "../../static/src/scans/assist/proposal";
import { repointed } from "../../static/src/scans/details/references";

const set = (kind: string, id: string, fields: Record<string, unknown>) => ({
  op: "set" as const,
  kind,
  id,
  fields,
});

function scan(): DocumentState {
  const state = new DocumentState({ faces: 4 });
  state.apply([set("label", "a", {}), set("label", "b", {}), set("attributes", "a", { state: "on" })]);
  return state;
}

test("carried details overwrite no value, and need all of their labels", () => {
  const relation = set("relation", "r", { kind: "controls", source: "a", target: "b" });
  const records = [
    set("attributes", "a", { state: "off", watts: 5 }),
    relation,
    set("description", "d", { text: "Gone", labels: ["a", "c"] }),
  ];
  const item = { paints: [], records, replaces: false } as unknown as ProposedItem;
  expect(opsOf(item, scan(), () => false)).toEqual([set("attributes", "a", { watts: 5 }), relation]);
});

test("carried physics fills in what has not been typed", () => {
  const state = scan();
  state.apply([set("physics", "a", { mass: 2 })]);
  const item = { paints: [], records: [set("physics", "a", { mass: 5, friction: 1 })] };
  expect(opsOf(item as unknown as ProposedItem, state, () => false)).toEqual([
    set("physics", "a", { friction: 1 }),
  ]);
});

test("when two labels trade places, so do the ends of their relation", () => {
  const state = scan();
  state.apply([set("relation", "r", { kind: "controls", source: "a", target: "b" })]);
  const heirs = new Map(Object.entries({ a: "b", b: "a" }));
  expect(repointed(state, heirs)).toEqual([set("relation", "r", { source: "b", target: "a" })]);
});
