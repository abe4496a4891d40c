/** The scene's objects and parts, as a tree. */

import type { LabelRecord } from "../api-types";

export const FACES = "faces";
/** The array of the faces whose looks no export shows, and the one record that it is painted with. */
export const PRIVATE = "private";
export const PRIVATE_MARK = "00000000-0000-0000-0000-000000000001";
export const REMOVE = "remove";

export interface Label {
  id: string;
  category: string;
  number: number;
  /** Such as `door.2`. */
  name: string;
  /** Such as `cabinet.1:door.2`. */
  fullName: string;
  /** The object that a part belongs to. */
  owner?: Label;
  parts: Label[];
}

export class Labels {
  readonly objects: Label[];
  readonly oldestFirst: Label[];
  private readonly byId = new Map<string, Label>();

  constructor(records: Map<string, LabelRecord>) {
    // An edit to a label that someone has just deleted is incomplete until the server answers it.
    const whole = [...records].filter(([, { category, number }]) => category && number !== undefined);
    whole.sort(([, a], [, b]) =>
      a.category === b.category ? a.number - b.number : a.category < b.category ? -1 : 1,
    );
    for (const [id, { category, number }] of whole) {
      const name = `${category}.${number}`;
      this.byId.set(id, { id, category, number, name, fullName: name, parts: [] });
    }
    for (const [id, { parent }] of whole) {
      const [part, owner] = [this.get(id), this.get(parent)];
      if (!part || !owner || records.get(owner.id)?.parent) continue;
      Object.assign(part, { owner, fullName: `${owner.name}:${part.name}` });
      owner.parts.push(part);
    }
    this.objects = this.all.filter((label) => !label.owner);
    this.oldestFirst = [...records.keys()].flatMap((id) => this.get(id) ?? []);
  }

  get all(): Label[] {
    return [...this.byId.values()];
  }

  get(id: string | null | undefined): Label | undefined {
    return this.byId.get(id ?? "");
  }
}

/** A label and its parts. */
export function family(label: Label): Label[] {
  return [label, ...label.parts];
}

export function nextNumber(siblings: Pick<Label, "category" | "number">[], category: string): number {
  return 1 + Math.max(0, ...siblings.filter((each) => each.category === category).map((each) => each.number));
}
