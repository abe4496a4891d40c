import { computed, type ReadonlySignal } from "@preact/signals";
import { v4 as uuid } from "uuid";
import type { Definitions, DescriptionRecord, Field, RelationKind, RelationRecord } from "../../api-types";
import type { Op } from "../../document/patch";
import type { Label } from "../labels";
import type { Scan } from "../scan";
import { fits, isAsked, type Value } from "./values";

export interface Relation {
  id: string;
  kind: RelationKind;
  source: Label;
  target: Label;
}

export interface Description {
  id: string;
  text: string;
  labels: Label[];
}

/** A scan's values, relations and descriptions, read with the project's definitions. */
export class Details {
  readonly fields: Field[];
  readonly kinds: RelationKind[];
  readonly relations: ReadonlySignal<Relation[]>;
  readonly descriptions: ReadonlySignal<Description[]>;
  private readonly values: ReadonlySignal<Map<string, Record<string, Value>>>;

  constructor(
    private readonly scan: Scan,
    private readonly definitions: Definitions,
  ) {
    const { replica } = scan.document;
    this.fields = definitions.fields.filter((each) => !each.is_retired);
    this.kinds = definitions.relation_kinds.filter((each) => !each.is_retired);
    this.values = replica.watch("attributes");
    const relations = replica.watch<RelationRecord>("relation");
    const descriptions = replica.watch<Partial<DescriptionRecord>>("description");
    this.relations = computed(() =>
      [...relations.value].flatMap(([id, record]) => this.read(id, record) ?? []),
    );
    this.descriptions = computed(() =>
      [...descriptions.value]
        .map(([id, { text = "", labels = [] }]) => ({
          id,
          text,
          labels: labels.flatMap((each) => scan.labels.value.get(each) ?? []),
        }))
        .filter(({ labels }) => labels.length),
    );
  }

  get hasDescriptions(): boolean {
    return this.definitions.has_descriptions || this.descriptions.value.length > 0;
  }

  get isInUse(): boolean {
    return this.fields.length > 0 || this.kinds.length > 0 || this.hasDescriptions;
  }

  /** Undefined if its kind has been removed, or one of its labels is gone. */
  read(id: string, record: RelationRecord): Relation | undefined {
    const [source, target] = [record.source, record.target].map((each) => this.scan.labels.value.get(each));
    const kind = this.kinds.find(({ key }) => key === record.kind);
    return kind && source && target && { id, kind, source, target };
  }

  get(label: Label, field: Field): Value | undefined {
    return this.values.value.get(label.id)?.[field.key];
  }

  /** What the checks will say of a cell. */
  problem(label: Label, field: Field): "missing" | "unfit" | undefined {
    const value = this.get(label, field);
    if (value !== undefined) return fits(field, value) ? undefined : "unfit";
    return field.is_required && isAsked(field, label) ? "missing" : undefined;
  }

  /** In one patch. Where the field is not asked, a value can only be cleared. */
  set(labels: Label[], field: Field, valueFor: (label: Label) => Value | undefined): void {
    const ops = labels.flatMap((label): Op[] => {
      const value = valueFor(label);
      const isSame = JSON.stringify(value) === JSON.stringify(this.get(label, field));
      if (isSame || (value !== undefined && !isAsked(field, label))) return [];
      return [{ op: "set", kind: "attributes", id: label.id, fields: { [field.key]: value ?? null } }];
    });
    this.scan.edit(ops);
  }

  has({ kind, source, target }: Omit<Relation, "id">): boolean {
    return this.relations.value.some(
      (each) => each.kind === kind && each.source.id === source.id && each.target.id === target.id,
    );
  }

  describe(text: string, labels: Label[], id = uuid()): void {
    this.scan.edit([
      { op: "set", kind: "description", id, fields: { text, labels: labels.map((each) => each.id) } },
    ]);
  }
}

export function relationOp({ kind, source, target }: Omit<Relation, "id">): Op {
  const fields = { kind: kind.key, source: source.id, target: target.id };
  return { op: "set", kind: "relation", id: uuid(), fields };
}

export function sentenceOf({ kind, source, target }: Omit<Relation, "id">): string {
  return `${source.fullName} ${kind.name} ${target.fullName}`;
}
