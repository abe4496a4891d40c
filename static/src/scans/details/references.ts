/** The labels that relations and descriptions point at. */

import type { Fields, Op } from "../../document/patch";
import type { DocumentState } from "../../document/state";

/** Undefined for any other kind of record. */
export function labelsOf(kind: string, { source, target, labels }: Fields): string[] | undefined {
  return { relation: [source, target], description: labels }[kind] as string[] | undefined;
}

/** The operations that make them point at other labels, which `heirs` gives by the old ones' ids. */
export function repointed(state: DocumentState, heirs: Map<string, string>): Op[] {
  return ["relation", "description"].flatMap((kind) =>
    [...state.records(kind)].flatMap(([id, fields]): Op[] => {
      const old = labelsOf(kind, fields) ?? [];
      if (!old.some((each) => heirs.has(each))) return [];
      const labels = old.map((each) => heirs.get(each) ?? each);
      const [source, target] = labels;
      if (kind === "description") return [{ op: "set", kind, id, fields: { labels } }];
      return [
        source === target ? { op: "delete", kind, id } : { op: "set", kind, id, fields: { source, target } },
      ];
    }),
  );
}
