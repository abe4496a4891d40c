import { batch, computed, type ReadonlySignal, signal } from "@preact/signals";
import { eachInRuns, extendRuns, type Op, type Runs } from "../../document/patch";
import { keepAsking } from "../latest";
import type { Manual } from "../manual";
import type { Piece, Step } from "../plan";
import { type Made, pixelsOf, remove, set, strokesOf } from "../records";

export interface Fill {
  masks: { piece: string; runs: Runs }[];
  lines: Runs;
}

/** Keeps the current step's fill at hand. Filled masks follow it; for the others it is a proposal. */
export class Filler {
  readonly fill = signal<Fill | undefined>(undefined);
  /** The step whose proposal is shown. */
  readonly proposing = signal("");
  /** What accepting the fill would do. Masks that it has nothing for are left alone. */
  readonly proposal: ReadonlySignal<Op[]>;
  /** Whether filled masks are behind, as after an edit that was made offline. */
  readonly isBehind: ReadonlySignal<boolean>;
  /** The steps that were edited here and are still to be filled. */
  private readonly owed = signal<string[]>([]);

  constructor(private readonly manual: Manual) {
    const changes = (mayChange: (piece: Piece, runs: Runs) => boolean) =>
      manual.step && this.fill.value ? this.changes(manual.step, this.fill.value, mayChange) : [];
    this.proposal = computed(() => changes((piece, runs) => runs.length > 0 || this.follows(piece)));
    this.isBehind = computed(() => changes((piece) => this.follows(piece)).length > 0);
    keepAsking(
      () => {
        const step = manual.steps.find(({ id }) => this.owed.value.includes(id)) ?? manual.step;
        if (!step) return undefined;
        const own = [...manual.rows("seed"), ...manual.rows("closure")].filter((row) => row.step === step.id);
        const inputs = [
          step.box,
          manual.keyOf(strokesOf(step)),
          step.pieces.map(({ id }) => id),
          own.map(({ id }) => id),
        ];
        return { step: step.id, inputs, isOwed: this.owed.value.includes(step.id) };
      },
      ({ step }) => manual.ask<Fill>("fill", { step }),
      (fill, question) =>
        this.take(
          fill,
          manual.steps.find(({ id }) => id === question?.step),
        ),
    );
  }

  get isBusy(): boolean {
    return this.manual.steps.some(({ id }) => this.owed.value.includes(id));
  }

  /** Makes an edit that the step's masks depend on. */
  edit(step: Step, ops: Op[]): void {
    if (!ops.length) return;
    batch(() => {
      this.manual.edit(ops);
      this.owed.value = [...this.owed.value, step.id];
    });
  }

  accept(): void {
    this.manual.edit(this.proposal.value, "machine");
    this.proposing.value = "";
  }

  /** The operations that give the step's pixels these slots, and keep the mask records true. */
  repaint(step: Step, wanted: Uint16Array, made: Made): Op[] {
    const { state } = this.manual;
    const now = this.manual.pixelSlots(step);
    const [runs, touched, present] = [[] as Runs[], new Uint8Array(65536), new Uint8Array(65536)];
    for (let pixel = 0; pixel < now.length; pixel++) {
      const slot = wanted[pixel];
      present[slot] = 1;
      if (slot === now[pixel]) continue;
      touched[slot] = touched[now[pixel]] = 1;
      runs[slot] ??= [];
      extendRuns(runs[slot], pixel);
    }
    const records = step.pieces
      .filter(({ id }) => touched[state.slotOf(id)])
      .flatMap((piece) =>
        present[state.slotOf(piece.id)] ? [set("mask", piece.id, { made })] : remove("mask", [piece]),
      );
    return [
      ...runs.flatMap(
        (each, slot): Op => ({ op: "paint", array: pixelsOf(step), label: state.idOf(slot), runs: each }),
      ),
      ...records,
    ];
  }

  private follows(piece: Piece): boolean {
    return (this.manual.row("mask", piece.id)?.made ?? "filled") === "filled";
  }

  private take(fill: Fill | undefined, step: Step | undefined): void {
    batch(() => {
      this.fill.value = step?.id === this.manual.step?.id ? fill : undefined;
      if (!fill || !step || !this.owed.value.includes(step.id)) return;
      this.manual.follow(this.changes(step, fill, (piece) => this.follows(piece)));
      this.owed.value = this.owed.value.filter((id) => id !== step.id);
      if (step.pieces.some((piece) => !this.follows(piece))) this.proposing.value = step.id;
    });
  }

  private changes(step: Step, fill: Fill, mayChange: (piece: Piece, runs: Runs) => boolean): Op[] {
    void this.manual.keyOf(pixelsOf(step));
    const [wanted, isFree] = [this.manual.pixelSlots(step).slice(), new Uint8Array(65536)];
    const masks = step.pieces.flatMap((piece) => {
      const runs = fill.masks.find((mask) => mask.piece === piece.id)?.runs ?? [];
      return mayChange(piece, runs) ? { runs, slot: this.manual.state.slotOf(piece.id) } : [];
    });
    if (!masks.length) return [];
    for (const { slot } of masks) isFree[slot] = 1;
    for (let pixel = 0; pixel < wanted.length; pixel++) if (isFree[wanted[pixel]]) wanted[pixel] = 0;
    for (const { runs, slot } of masks) eachInRuns(runs, (pixel) => (wanted[pixel] ||= slot));
    return this.repaint(step, wanted, "filled");
  }
}
