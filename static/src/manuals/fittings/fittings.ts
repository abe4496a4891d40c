/** How the current step fastens its parts: the fittings, the selected one, and the tool that places it. */

import { batch, signal } from "@preact/signals";
import { Vector3 } from "three";
import { v4 as uuid } from "uuid";
import { deleteItem } from "../../ui/deleting";
import { toast } from "../../ui/toasts";
import type { Pointer, Tool } from "../../viewport/input";
import type { Part } from "../plan";
import { nextOrder, type Row, remove, set, type Xyz } from "../records";
import type { Workspace } from "../workspace";

export type Fitting = Row<"fitting">;
export const MAX_COUNT = 999;
const GRIP_PIXELS = 10;

export class Fittings {
  readonly selectedId = signal("");
  private readonly offeredKinds = signal<string[]>([]);

  constructor(private readonly workspace: Workspace) {}

  get all(): Fitting[] {
    const { manual } = this.workspace;
    return manual.rows("fitting").filter(({ step }) => step === manual.step?.id);
  }

  get selected(): Fitting | undefined {
    return this.all.find(({ id }) => id === this.selectedId.value) ?? this.all.at(-1);
  }

  /** The usual ones, and those that the project has added. */
  get kinds(): string[] {
    const used = this.workspace.manual.rows("fitting").map(({ kind }) => kind);
    return [...new Set([...this.offeredKinds.value, ...used])];
  }

  async loadKinds(): Promise<void> {
    this.offeredKinds.value = (await this.workspace.manual.ask("fitting-kinds")).kinds;
  }

  /** The parts that the step can fasten: first those that it brings together, then those joined before. */
  get pairs(): [Part, Part][] {
    const { manual, joiner } = this.workspace;
    const pieceOf = (part: Part) => manual.step?.pieces.find(({ members }) => members.includes(part));
    const isOld = ([a, b]: Part[]) => Number(pieceOf(a) === pieceOf(b));
    return (manual.step?.groups ?? [])
      .flatMap((group) => {
        const parts = manual.parts.value.filter((part) =>
          group.some(({ members }) => members.includes(part)),
        );
        const all = parts.flatMap((a, i) => parts.slice(i + 1).map((b): [Part, Part] => [a, b]));
        const touching = all.filter(([a, b]) => joiner.touch(a, b));
        return touching.some((pair) => !isOld(pair)) ? touching : all;
      })
      .sort((one, other) => isOld(one) - isOld(other));
  }

  /** A new one is of the kind used last, between the first parts that have no fitting yet. */
  add(pair?: [Part, Part], places: Xyz[] = []): void {
    const { manual } = this.workspace;
    const isFree = ([a, b]: Part[]) => !this.all.some((each) => each.a === a.id && each.b === b.id);
    const [a, b] = pair ?? this.pairs.find(isFree) ?? this.pairs[0] ?? [];
    if (!a || !manual.step) {
      toast("A fitting needs a step that joins pieces. Choose them first.");
      return;
    }
    const [id, rows] = [uuid(), manual.rows("fitting")];
    const kind = this.selected?.kind ?? rows.at(-1)?.kind ?? "screw";
    const fields = { step: manual.step.id, a: a.id, b: b.id, kind, count: 1, places, order: nextOrder(rows) };
    batch(() => {
      manual.edit([set("fitting", id, fields)]);
      this.selectedId.value = id;
    });
  }

  change({ id }: Fitting, fields: Partial<Omit<Fitting, "id">>): void {
    const { manual } = this.workspace;
    if (manual.row("fitting", id)) manual.edit([set("fitting", id, fields)]);
  }

  delete(fitting: Fitting): void {
    const { manual } = this.workspace;
    deleteItem(manual.undoer, {
      what: nameOfFitting(fitting),
      item: fitting,
      siblings: this.all,
      remove: () => manual.edit(remove("fitting", [fitting])),
      select: (neighbour) => (this.selectedId.value = neighbour?.id ?? ""),
    });
  }

  partsOf({ a, b }: Fitting): Part[] {
    return this.workspace.manual.parts.value.filter(({ id }) => id === a || id === b);
  }

  /** Where a place is shown: in an exploded model, it goes with the nearer of its parts. */
  shownAt(fitting: Fitting, place: Xyz): Vector3 {
    const point = new Vector3(...place);
    const [part] = this.partsOf(fitting).sort((a, b) => this.gap([a], point) - this.gap([b], point));
    return part ? point.add(this.offsetOf(part)) : point;
  }

  readonly placer: Tool = {
    begin: (at) =>
      this.workspace.model.clicking(at, () => (at.shift ? this.removePlace(at) : this.addPlace(at))),
  };

  /** A place goes to the selected fitting if it is on one of its parts, and else starts a new one. */
  private addPlace(at: Pointer): void {
    const { model } = this.workspace;
    const [part, seen, { selected }] = [model.partAt(at), model.pointAt(at, false), this];
    if (!part || !seen) return;
    const point = new Vector3(...seen).sub(this.offsetOf(part));
    if (selected && this.partsOf(selected).includes(part)) {
      const places = [...(selected.places ?? []), point.toArray()].slice(0, MAX_COUNT);
      this.change(selected, { places, count: Math.max(selected.count ?? 1, places.length) });
      return;
    }
    const [nearest] = this.pairs
      .filter((pair) => pair.includes(part))
      .sort((one, other) => this.gap(one, point) - this.gap(other, point));
    if (nearest) this.add(nearest, [point.toArray()]);
    else toast(`This step does not join part ${part.label} to anything.`);
  }

  private removePlace(at: Pointer): void {
    for (const fitting of this.all) {
      const { places = [], count = 1 } = fitting;
      const gripped = places.findIndex((place) => {
        const { x, y } = this.workspace.model.toScreen(this.shownAt(fitting, place));
        return Math.hypot(x - at.x, y - at.y) < GRIP_PIXELS;
      });
      // A count that only followed the places goes down with them.
      const fewer = count === places.length ? Math.max(count - 1, 1) : count;
      if (gripped < 0) continue;
      this.change(fitting, { places: places.toSpliced(gripped, 1), count: fewer });
      return;
    }
  }

  private gap(parts: Part[], point: Vector3): number {
    return Math.max(...parts.map((part) => this.workspace.model.boxOf([part]).distanceToPoint(point)));
  }

  private offsetOf(part: Part): Vector3 {
    const { placement } = this.workspace.model.styling.value(part);
    return placement ? new Vector3().setFromMatrixPosition(placement) : new Vector3();
  }
}

export function nameOfFitting({ count = 1, kind }: Fitting): string {
  return `${count} × ${kind}`;
}
