import { extendRuns, type Op, type Runs } from "../../document/patch";
import { repointed } from "../details/references";
import { FACES, family, type Label } from "../labels";
import type { Scan } from "../scan";

/** In this scan, two labels trade their faces and all that is said of them. Their parts are paired by name. */
export function exchange(scan: Scan, a: Label, b: Label): Op[] {
  const ops: Op[] = [];
  const heirs = new Map<string, string>();
  for (const [from, to] of [
    [a, b],
    [b, a],
  ]) {
    for (const each of family(from)) {
      const namesake = each === from ? to : to.parts.find(({ name }) => name === each.name);
      heirs.set(each.id, (namesake ?? to).id);
      const [slot, runs] = [scan.slotOf(each), [] as Runs];
      scan.faceSlots.forEach((has, face) => void (has === slot && extendRuns(runs, face)));
      if (runs.length) ops.push({ op: "paint", array: FACES, label: (namesake ?? to).id, runs });
      for (const kind of namesake ? scan.kindsAboutFaces : []) {
        const { id } = namesake ?? to;
        if (scan.record(kind, each)) ops.push(...scan.carry(each, id, [kind]));
        else if (scan.record(kind, { id })) ops.push({ op: "delete", kind, id });
      }
    }
  }
  return [...ops, ...repointed(scan.document.replica.state, heirs)];
}
