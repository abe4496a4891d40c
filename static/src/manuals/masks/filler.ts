import { batch, computed, type ReadonlySignal, signal } from "@preact/signals";
import type { Masks } from "../../api-types";
import { eachInRuns, extendRuns, type Op, type Runs } from "../../document/patch";
import { keepAsking } from "../latest";
import type { Manual } from "../manual";
import type { Piece, Step } from "../plan";
import { type Made, pixelsOf, remove, set, strokesOf } from "../records";

/** A step's pixels after a fill, the pieces whose masks that changes, and the operations that do it. */
interface Refill {
  slots: Uint16Array;
  pieces: Piece[];
  ops: Op[];
}

/** Keeps the current step's fill at hand. Filled masks follow it; for the others it is a proposal. */
export class Filler {
  readonly fill = signal<Masks | undefined>(undefined);
  /** The step whose proposal is shown, and the pieces whose masks it would replace. */
  readonly proposing = signal<{ step: string; pieces: string[] } | null>(null);
  /** What accepting the fill would do. Masks that it has nothing for are left alone. */
  readonly proposal: ReadonlySignal<Refill | undefined>;
  /** Whether filled masks are behind, as after an edit that was made offline. */
  readonly isBehind: ReadonlySignal<boolean>;
  /** The steps that were edited here and are still to be filled. */
  private readonly pending = signal<string[]>([]);

  constructor(private readonly manual: Manual) {
    const refill = (replaced: string[]) =>
      manual.step && this.fill.value && this.refill(manual.step, this.fill.value, replaced);
    this.proposal = computed(() => {
      const proposing = this.proposing.value;
      return proposing && proposing.step === manual.step?.id ? refill(proposing.pieces) : undefined;
    });
    this.isBehind = computed(() => refill([]) !== undefined);
    keepAsking(
      () => {
        const step = manual.steps.find(({ id }) => this.pending.value.includes(id)) ?? manual.step;
        if (!step) return undefined;
        const own = [...manual.rows("seed"), ...manual.rows("closure")].filter((row) => row.step === step.id);
        const inputs = [
          step.box,
          manual.keyOf(strokesOf(step)),
          step.pieces.map(({ id }) => id),
          own.map(({ id }) => id),
        ];
        return { step: step.id, inputs, isPending: this.pending.value.includes(step.id) };
      },
      ({ step }) => manual.ask("fill", { step }),
      (fill, question) =>
        this.take(
          fill,
          manual.steps.find(({ id }) => id === question?.step),
        ),
    );
  }

  get isBusy(): boolean {
    return this.manual.steps.some(({ id }) => this.pending.value.includes(id));
  }

  /** Makes an edit that the step's masks depend on. If `piece` does not follow the fill, that is proposed. */
  edit(step: Step, ops: Op[], piece?: Piece): string | undefined {
    if (!ops.length) return undefined;
    return batch(() => {
      this.pending.value = [...this.pending.value, step.id];
      if (piece && !this.follows(piece)) this.propose([piece]);
      return this.manual.edit(ops);
    });
  }

  /** Proposes the fill for these pieces of the current step, and for those that follow it anyway. */
  propose(pieces: Piece[]): void {
    this.proposing.value = { step: this.manual.step?.id ?? "", pieces: pieces.map(({ id }) => id) };
  }

  accept(): void {
    this.manual.edit(this.proposal.value?.ops ?? [], "machine");
    this.proposing.value = null;
  }

  /**
   * The operations that give the step's pixels these slots, and keep the mask records true. Of the masks
   * that change, those of `pieces` are recorded as `made` so.
   */
  repaint(step: Step, wanted: Uint16Array, made: Made, pieces: Piece[]): Op[] {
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
      .flatMap((piece) => {
        if (!present[state.slotOf(piece.id)]) return remove("mask", [piece]);
        return pieces.some(({ id }) => id === piece.id) ? [set("mask", piece.id, { made })] : [];
      });
    return [
      ...runs.flatMap(
        (each, slot): Op => ({ op: "paint", array: pixelsOf(step), label: state.idOf(slot), runs: each }),
      ),
      ...records,
    ];
  }

  /** Whether its mask is refilled with each edit. A painted, retouched or imported one is not. */
  follows(piece: Piece): boolean {
    return (this.manual.row("mask", piece.id)?.made ?? "filled") === "filled";
  }

  private take(fill: Masks | undefined, step: Step | undefined): void {
    batch(() => {
      this.fill.value = step?.id === this.manual.step?.id ? fill : undefined;
      if (!fill || !step || !this.pending.value.includes(step.id)) return;
      this.manual.follow(this.refill(step, fill, [])?.ops ?? []);
      this.pending.value = this.pending.value.filter((id) => id !== step.id);
    });
  }

  /** Undefined if nothing would change. */
  private refill(step: Step, fill: Masks, replaced: string[]): Refill | undefined {
    void this.manual.keyOf(pixelsOf(step));
    const [wanted, isFree] = [this.manual.pixelSlots(step).slice(), new Uint8Array(65536)];
    const masks = step.pieces.flatMap((piece) => {
      const runs = fill.masks.find((mask) => mask.piece === piece.id)?.runs ?? [];
      const mayChange = this.follows(piece) || (replaced.includes(piece.id) && runs.length > 0);
      return mayChange ? { runs, slot: this.manual.state.slotOf(piece.id) } : [];
    });
    if (!masks.length) return undefined;
    for (const { slot } of masks) isFree[slot] = 1;
    for (let pixel = 0; pixel < wanted.length; pixel++) if (isFree[wanted[pixel]]) wanted[pixel] = 0;
    for (const { runs, slot } of masks) eachInRuns(runs, (pixel) => (wanted[pixel] ||= slot));
    const ops = this.repaint(step, wanted, "filled", step.pieces);
    const pieces = step.pieces.filter(({ id }) => ops.some((op) => "id" in op && op.id === id));
    return ops.length ? { slots: wanted, pieces, ops } : undefined;
  }
}
