import { eachInRuns, extendRuns, type Fields, type Op, type Runs } from "./patch";

type PaintListener = (index: number, from: number, to: number) => void;

/** Records and label arrays. The arrays hold slots: small numbers that stand for label ids in this tab. */
export class DocumentState {
  readonly arrays = new Map<string, Uint16Array>();
  readonly paintListeners = new Map<string, PaintListener>();
  private readonly kinds = new Map<string, Map<string, Fields>>();
  private readonly slots = new Map<string | null, number>([[null, 0]]);
  private readonly ids: (string | null)[] = [null];

  constructor(lengths: Record<string, number>) {
    for (const [name, length] of Object.entries(lengths)) this.arrays.set(name, new Uint16Array(length));
  }

  records<T = Fields>(kind: string): Map<string, T> {
    if (!this.kinds.has(kind)) this.kinds.set(kind, new Map());
    return this.kinds.get(kind) as Map<string, T>;
  }

  /** A manual's arrays come with its steps and grow with its meshes, so each is made as long as is needed. */
  array(name: string, atLeast = 0): Uint16Array {
    const known = this.arrays.get(name);
    if (known && known.length >= atLeast) return known;
    const values = new Uint16Array(atLeast);
    values.set(known ?? []);
    this.arrays.set(name, values);
    return values;
  }

  slotOf(id: string | null): number {
    const slot = this.slots.get(id) ?? this.ids.push(id) - 1;
    this.slots.set(id, slot);
    return slot;
  }

  idOf(slot: number): string | null {
    return this.ids[slot] ?? null;
  }

  /** Returns the operations that revert it. */
  apply(ops: Op[]): Op[] {
    return ops
      .map((op) => this.applyOne(op))
      .reverse()
      .flat();
  }

  private applyOne(op: Op): Op[] {
    if (op.op === "paint") return this.paint(op.array, op.label, op.runs);
    if (op.op === "relabel") {
      const [values, source, runs] = [this.array(op.array), this.slotOf(op.source), [] as Runs];
      for (let i = values.indexOf(source); i >= 0; i = values.indexOf(source, i + 1)) extendRuns(runs, i);
      return this.paint(op.array, op.target, runs);
    }
    const { kind, id } = op;
    const records = this.records(kind);
    const before = records.get(id);
    if (op.op === "delete") {
      records.delete(id);
      return before ? [{ op: "set", kind, id, fields: before }] : [];
    }
    const merged = Object.entries({ ...before, ...op.fields });
    records.set(id, Object.fromEntries(merged.filter(([, value]) => value != null)));
    if (!before) return [{ op: "delete", kind, id }];
    const fields = Object.fromEntries(Object.keys(op.fields).map((name) => [name, before[name] ?? null]));
    return [{ op: "set", kind, id, fields }];
  }

  private paint(array: string, label: string | null, runs: Runs): Op[] {
    const values = this.array(array, (runs.at(-2) ?? 0) + (runs.at(-1) ?? 0));
    const [slot, listener] = [this.slotOf(label), this.paintListeners.get(array)];
    const replaced: Runs[] = [];
    eachInRuns(runs, (index) => {
      const old = values[index];
      if (old === slot) return;
      replaced[old] ??= [];
      extendRuns(replaced[old], index);
      values[index] = slot;
      listener?.(index, old, slot);
    });
    return replaced.flatMap((runs, old): Op => ({ op: "paint", array, label: this.idOf(old), runs }));
  }
}
