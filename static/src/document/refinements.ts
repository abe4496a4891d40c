/** Reads what was written about a document's elements before they were split into pieces. */

import type { Refinement } from "../api-types";
import type { Op } from "./patch";

/** The operations on today's elements, as in the server's `on_present_elements`. */
export function onPresentElements(ops: Op[], revision: number, refinements: Refinement[]): Op[] {
  return refinements.filter((each) => revision < each.revision).reduce(onPieces, ops);
}

function onPieces(ops: Op[], { pieces }: Refinement): Op[] {
  const firsts = new Uint32Array(pieces.length + 1);
  for (const [i, count] of pieces.entries()) firsts[i + 1] = firsts[i] + count;
  return ops.map((op) => {
    if (op.op !== "paint") return op;
    const runs = op.runs.map((value, i) =>
      i % 2 ? firsts[op.runs[i - 1] + value] - firsts[op.runs[i - 1]] : firsts[value],
    );
    return { ...op, runs };
  });
}
