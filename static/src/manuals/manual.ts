import { batch, computed, type ReadonlySignal, signal } from "@preact/signals";
import { askTool, type Tools } from "../api";
import type { PairRecord } from "../api-types";
import { context } from "../context";
import type { OpenDocument } from "../document/connection";
import { extendRuns, type Op, type Origin, type Runs } from "../document/patch";
import type { DocumentState } from "../document/state";
import { stored } from "../ui/stored";
import { colorsOf } from "./colors";
import { type Part, type Piece, Plan, type Step } from "./plan";
import { FACES, type Kind, type Pixel, pixelsOf, type Row, strokesOf } from "./records";

type ManualTools = Tools<"manuals">;

export const PATH = `manuals/${context.manual.id}/` as const;
export const PAGES = context.manual.pages.map((page) => ({
  ...page,
  columns: Math.round(page.width),
  rows: Math.round(page.height),
}));

/** An open manual's document, read as parts and steps, with what is selected in it. */
export class Manual {
  readonly state: DocumentState;
  readonly parts: ReadonlySignal<Part[]>;
  readonly plan: ReadonlySignal<Plan>;
  /** Changes whenever any face changes its part. */
  readonly facesKey: ReadonlySignal<number>;
  readonly selectedIds = signal<string[]>([]);
  readonly stepId = stored(`step.${context.manual.document}`, "");
  readonly pieceId = signal("");
  /** The parts that touched when the server last looked. */
  readonly contacts = signal<PairRecord[]>([]);
  private readonly tasks = signal(0);
  private readonly watched = new Map<string, ReadonlySignal<unknown>>();
  /** Patches that are undone together with the one before, such as a fill with its stroke. */
  private readonly chained = stored<string[]>(`chained.${context.manual.document}`, []);

  constructor(readonly document: OpenDocument) {
    this.state = document.replica.state;
    this.facesKey = computed(() => this.keyOf(FACES));
    // As text, so that the parts stay the same objects while their colours do.
    const colorsText = computed(() =>
      JSON.stringify(colorsOf(this.rows("part"), [...this.rows("connection"), ...this.contacts.value])),
    );
    this.parts = computed(() => {
      const colors = JSON.parse(colorsText.value);
      void this.facesKey.value;
      const [counts, sums] = [new Uint32Array(65536), new Float64Array(65536)];
      const slots = this.state.array(FACES);
      for (let face = 0; face < slots.length; face++) {
        counts[slots[face]]++;
        sums[slots[face]] += face;
      }
      let index = 0;
      return this.rows("part").map((row, position) => {
        const slot = this.state.slotOf(row.id);
        const label = counts[slot] ? String(index++) : "new";
        return { ...row, label, color: colors[position], faces: counts[slot], sum: sums[slot] };
      });
    });
    this.plan = computed(
      () => new Plan(this.parts.value, this.rows("step"), this.rows("piece"), this.rows("join")),
    );
  }

  /** In their order, where they have one. It changes only when they do. */
  rows<K extends Kind>(kind: K): Row<K>[] {
    return this.watch(kind, () => {
      const records = this.document.replica.watch<{ order?: number }>(kind);
      return computed(() => {
        const rows = [...records.value].map(([id, fields]) => ({ ...fields, id }));
        return rows.sort((a, b) =>
          a.order === undefined ? 0 : a.order - (b.order ?? 0) || (a.id < b.id ? -1 : 1),
        );
      });
    }) as Row<K>[];
  }

  row<K extends Kind>(kind: K, id: string | undefined): Row<K> | undefined {
    return this.rows(kind).find((row) => row.id === id);
  }

  /** A number that changes when the array does. */
  keyOf(array: string): number {
    return this.watch(array, () =>
      computed(() => {
        const values = this.version >= 0 ? this.state.array(array) : [];
        let key = 0;
        for (let i = 0; i < values.length; i++) if (values[i]) key = Math.imul(key ^ i, 16777619) + values[i];
        return key;
      }),
    ) as number;
  }

  /** A number that changes when the piece's mask does. Unlike `keyOf`, it is the same after a reload. */
  maskKey(piece: Piece): number {
    return this.watch(`mask of ${piece.id}`, () =>
      computed(() => {
        const step = this.row("step", piece.step);
        const slots = step && this.keyOf(pixelsOf(step)) ? this.state.array(pixelsOf(step)) : [];
        const slot = this.state.slotOf(piece.id);
        let key = 0;
        for (let i = 0; i < slots.length; i++) if (slots[i] === slot) key = Math.imul(key ^ i, 16777619) + 1;
        return key;
      }),
    ) as number;
  }

  get steps(): Step[] {
    return this.plan.value.steps;
  }

  get step(): Step | undefined {
    return this.steps.find((step) => step.id === this.stepId.value) ?? this.steps[0];
  }

  get piece(): Piece | undefined {
    return this.step?.pieces.find((piece) => piece.id === this.pieceId.value) ?? this.step?.pieces[0];
  }

  get selected(): Part[] {
    return this.selectedIds.value.flatMap((id) => this.parts.value.find((part) => part.id === id) ?? []);
  }

  /** With `also`, it joins the selection or leaves it. */
  selectPart(id: string, also = false): void {
    const ids = this.selectedIds.value;
    this.selectedIds.value = !also
      ? [id]
      : ids.includes(id)
        ? ids.filter((each) => each !== id)
        : [...ids, id];
  }

  selectPiece(piece: Piece): void {
    batch(() => ([this.stepId.value, this.pieceId.value] = [piece.step, piece.id]));
  }

  partAt(face: number): Part | undefined {
    const id = this.state.idOf(this.state.array(FACES)[face]);
    return this.parts.value.find((part) => part.id === id);
  }

  runsOf(part: Part): Runs {
    const [slots, slot, runs] = [this.state.array(FACES), this.state.slotOf(part.id), [] as Runs];
    for (let face = 0; face < slots.length; face++) if (slots[face] === slot) extendRuns(runs, face);
    return runs;
  }

  strokeSlots(step: Step): Uint16Array {
    return this.state.array(strokesOf(step), PAGES[step.page].bits);
  }

  pixelSlots(step: Step): Uint16Array {
    return this.state.array(pixelsOf(step), PAGES[step.page].columns * PAGES[step.page].rows);
  }

  /** The piece whose mask holds a point of the step's page. */
  pieceAt(step: Step, [x, y]: Pixel): Piece | undefined {
    const id = this.state.idOf(
      this.pixelSlots(step)[Math.floor(y) * PAGES[step.page].columns + Math.floor(x)],
    );
    return step.pieces.find((piece) => piece.id === id);
  }

  /** Returns the patch's id. */
  edit(ops: Op[], origin: Origin = "human"): string | undefined {
    return ops.length ? this.document.replica.edit(ops, origin) : undefined;
  }

  /** Saves what the server worked out from the last edit, to be undone with it. */
  follow(ops: Op[]): void {
    const { replica } = this.document;
    if (ops.length && !replica.history.redoable.length) this.chain(replica.edit(ops, "machine"));
  }

  /** Undoes a patch on one of the history's stacks, by default the top one, with those chained to it. */
  revert(stack: string[], id = stack.at(-1)): void {
    const { replica } = this.document;
    const isChained = (position: number) => this.chained.value.includes(stack[position]);
    let [first, end] = [stack.indexOf(id ?? ""), stack.indexOf(id ?? "") + 1];
    if (first < 0) return;
    while (first > 0 && isChained(first)) first--;
    while (isChained(end)) end++;
    batch(() => {
      for (const [count, patch] of stack.slice(first, end).reverse().entries()) {
        replica.undo(patch);
        const undoing = replica.pending.at(-1)?.patch.id;
        if (count && undoing) this.chain(undoing);
      }
    });
  }

  /** For the Undo button of a notice. */
  get undoer() {
    const { replica } = this.document;
    return {
      history: replica.history,
      undo: (id?: string) => this.revert(replica.history.undoable, id),
      isOverwritten: (id: string) => replica.isOverwritten(id, this.chained.value),
    };
  }

  /** The server's tools read what is saved, so this waits for that. */
  async ask<Name extends keyof ManualTools>(tool: Name, body?: ManualTools[Name]["body"], query = "") {
    await this.document.sync.flush();
    if (this.document.sync.unsaved.value) throw new Error("This needs the server, which cannot be reached.");
    return askTool<ManualTools[Name]>(`${PATH}${tool}/${query}`, body);
  }

  get isBusy(): boolean {
    return this.tasks.value > 0;
  }

  /** Shows that the server is working on something that was asked for. */
  whileBusy<T>(task: Promise<T>): Promise<T> {
    this.tasks.value = this.tasks.peek() + 1;
    return task.finally(() => this.tasks.value--);
  }

  private get version(): number {
    return this.document.replica.version.value;
  }

  private chain(id: string): void {
    this.chained.value = [...this.chained.value.slice(-300), id];
  }

  private watch(name: string, make: () => ReadonlySignal<unknown>): unknown {
    if (!this.watched.has(name)) this.watched.set(name, make());
    return this.watched.get(name)?.value;
  }
}
