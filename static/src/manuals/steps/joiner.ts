import { batch, effect, signal, untracked } from "@preact/signals";
import { v4 as uuid } from "uuid";
import type { Op } from "../../document/patch";
import type { Manual } from "../manual";
import type { SuggestedRelations } from "../parts/suggestions";
import type { Part, Piece, Step } from "../plan";
import { add, links } from "../records";
import { addPiece } from "./edits";

/** Adds pieces to steps, and joins each to the pieces that it touches. */
export class Joiner {
  /** The pieces that were added before the server had said which parts touch. */
  private readonly pending = signal<string[]>([]);

  constructor(
    private readonly manual: Manual,
    private readonly suggested: SuggestedRelations,
  ) {
    effect(() => {
      if (suggested.areKnown && this.isBusy) untracked(() => this.joinPending());
    });
  }

  get isBusy(): boolean {
    return this.pending.value.length > 0;
  }

  add(step: Step, parts: Part[]): void {
    const id = uuid();
    const joins = this.joins(id, parts, step.pieces, step);
    batch(() => {
      this.manual.edit([addPiece(step, id, parts), ...joins]);
      if (!this.suggested.areKnown && step.pieces.length) this.pending.value = [...this.pending.value, id];
    });
  }

  private joinPending(): void {
    const ops = this.manual.steps.flatMap((step) =>
      step.pieces.flatMap(({ id, members }, position) =>
        this.pending.value.includes(id) ? this.joins(id, members, step.pieces.slice(0, position), step) : [],
      ),
    );
    this.pending.value = [];
    this.manual.follow(ops);
  }

  private joins(id: string, parts: Part[], others: Piece[], step: Step): Op[] {
    return others
      .filter((other) => !step.joins.some((join) => links(join, other.id, id)))
      .filter(({ members }) => members.some((one) => parts.some((other) => this.touch(one, other))))
      .map((other) => add("join", { a: other.id, b: id }));
  }

  /** Suggestions stand in for the connections of a part that has none confirmed. */
  private touch(one: Part, other: Part): boolean {
    const confirmed = this.manual.rows("connection");
    const isRelated = ({ id }: Part) => confirmed.some(({ a, b }) => a === id || b === id);
    const suggested = isRelated(one) && isRelated(other) ? [] : this.suggested.pairs("connections");
    return [...confirmed, ...suggested].some((pair) => links(pair, one.id, other.id));
  }
}
