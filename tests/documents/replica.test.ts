import { expect, test } from "vitest";
import type { Op } from "../../static/src/document/patch";
import { Replica } from "../../static/src/document/replica";

const paint = (label: string, ...runs: number[]): Op => ({ op: "paint", array: "faces", label, runs });
const set = (id: string, state: number): Op => ({ op: "set", kind: "joint", id, fields: { state } });

test.each([
  [paint("b", 2, 4), false],
  [paint("b", 3, 1, 7, 1), true],
  [set("other", 1), false],
  [set("door", 1), true],
])("after %j, an earlier patch is overwritten: %s", (op, wanted) => {
  const empty = { revision: 0, lengths: { faces: 10 }, ops: [], history: [], used_elsewhere: [] };
  const replica = new Replica(empty, [], "client");
  const first = replica.edit([paint("a", 0, 2, 6, 2), set("door", 0)]);
  replica.edit([op]);
  expect(replica.isOverwritten(first)).toBe(wanted);
  replica.undo();
  expect(replica.isOverwritten(first)).toBe(false);
});
