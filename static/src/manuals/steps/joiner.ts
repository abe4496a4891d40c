import { batch, effect, signal, untracked } from "@preact/signals";
import { v4 as uuid } from "uuid";
import type { Op } from "../../document/patch";
import type { Manual } from "../manual";
import type { SuggestedRelations } from "../parts/suggestions";
import type { Part, Piece, Step } from "../plan";
import { add, links } from "../records";
import { addPieces } from "./edits";

type NewPiece = Pick<Piece, "id" | "members">;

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
    this.addAll(step, [{ id: uuid(), members: parts }], (ops) => this.manual.edit(ops));
  }

  /** `save` makes the edit from the operations that add and join them. With `areAll`, no more will follow. */
  addAll(
    step: Pick<Step, "id" | "pieces" | "joins">,
    added: NewPiece[],
    save: (ops: Op[]) => void,
    areAll = false,
  ): void {
    const joins = added.flatMap(({ id, members }, i) =>
      this.joins(id, members, [...step.pieces, ...added.slice(0, i)], step),
    );
    // A step's only two pieces are joined even if the model leaves a gap, as it may under a glass top.
    if (areAll && added.length === 2 && !joins.length)
      joins.push(add("join", { a: added[0].id, b: added[1].id }));
    batch(() => {
      save([...addPieces(step, added), ...joins]);
      const later = added.slice(step.pieces.length ? 0 : 1).map(({ id }) => id);
      if (!this.suggested.areKnown) this.pending.value = [...this.pending.value, ...later];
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

  private joins(id: string, parts: Part[], others: NewPiece[], step: Pick<Step, "joins">): Op[] {
    return others
      .filter((other) => !step.joins.some((join) => links(join, other.id, id)))
      .filter(({ members }) => members.some((one) => parts.some((other) => this.touch(one, other))))
      .map((other) => add("join", { a: other.id, b: id }));
  }

  /** Suggestions stand in for the connections of a part that has none confirmed. */
  touch(one: Part, other: Part): boolean {
    const confirmed = this.manual.rows("connection");
    const isRelated = ({ id }: Part) => confirmed.some(({ a, b }) => a === id || b === id);
    const suggested = isRelated(one) && isRelated(other) ? [] : this.suggested.pairs("connections");
    return [...confirmed, ...suggested].some((pair) => links(pair, one.id, other.id));
  }
}
