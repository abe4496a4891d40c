import { computed, type ReadonlySignal, signal } from "@preact/signals";
import { v4 as uuid } from "uuid";
import type { LogEntry, Patch, Refinement, Snapshot } from "../api-types";
import { History } from "./history";
import { type Op, type Origin, opsOverlap } from "./patch";
import { onPresentElements } from "./refinements";
import { DocumentState } from "./state";

/** A patch that the server has not confirmed. `preview` is what it is expected to do. */
export interface Unsent {
  patch: Patch;
  preview?: Op[];
}

/** The server's state at `revision`, with this tab's unconfirmed patches laid over it. */
export class Replica {
  readonly state: DocumentState;
  readonly refinements: Refinement[];
  readonly history = new History();
  /** Rises with every change, for the interface to follow. */
  readonly version = signal(0);
  revision: number;
  pending: Unsent[] = [];
  /** It shows the past, and drops every edit. */
  isFrozen = false;
  onSubmit: (unsent: Unsent) => void = () => {};
  private readonly inverses = new Map<string, Op[]>();

  constructor(
    snapshot: Snapshot,
    unsent: Unsent[],
    private readonly client: string,
  ) {
    this.state = new DocumentState(snapshot.lengths);
    this.refinements = snapshot.refinements ?? [];
    this.state.apply(snapshot.ops);
    this.revision = snapshot.revision;
    for (const [id, undoes] of snapshot.history) this.history.note(id, undoes);
    const logged = new Set(snapshot.history.map(([id]) => id));
    for (const each of unsent) {
      // One whose answer was lost is sent again only to hear that answer.
      if (logged.has(each.patch.id)) this.pending.push({ patch: each.patch, preview: [] });
      else this.take(each);
    }
  }

  /** The records of one kind. It changes only when they do, not with every stroke. */
  watch<T>(kind: string): ReadonlySignal<Map<string, T>> {
    const { state, version } = this;
    const text = computed(() => version.value >= 0 && JSON.stringify([...state.records(kind)]));
    return computed(() => new Map(JSON.parse(text.value || "[]")));
  }

  /** Whether an undo is waiting that only the server can work out, since the edit is from before a reload. */
  get hasUnseenUndo(): boolean {
    const isUnseen = ({ patch, preview }: Unsent) => patch.undoes && !preview?.length;
    return this.version.value >= 0 && this.pending.some(isUnseen);
  }

  /** Returns the patch's id. */
  edit(ops: Op[], origin: Origin = "human"): string {
    return this.submit({ ops, origin });
  }

  undo(id = this.history.undoable.at(-1)): void {
    if (id) this.submit({ undoes: id }, this.inverses.get(id) ?? []);
  }

  /** Whether one of this person's later edits, but for the `ignored`, wrote over some of a patch. */
  isOverwritten(id: string, ignored: string[] = []): boolean {
    const { undoable } = this.history;
    const later = undoable
      .slice(undoable.indexOf(id) + 1)
      .filter((each) => !ignored.includes(each))
      .flatMap((each) => this.inverses.get(each) ?? []);
    return (this.inverses.get(id) ?? []).some((own) => later.some((other) => opsOverlap(own, other)));
  }

  redo(): void {
    if (this.history.redoable.length) this.undo(this.history.redoable.at(-1));
  }

  /** Takes in the log up to `revision`, and drops the pending patches that are `settled`. */
  advance(revision: number, entries: LogEntry[], settled: Set<string>): void {
    for (const each of this.pending.toReversed()) this.state.apply(this.inverses.get(each.patch.id) ?? []);
    const own = new Set(this.pending.map((each) => each.patch.id));
    for (const entry of entries) {
      const inverse = this.state.apply(entry.effects);
      if (own.has(entry.id)) this.inverses.set(entry.id, inverse);
    }
    this.revision = revision;
    this.pending = this.pending.filter((each) => !settled.has(each.patch.id));
    for (const each of this.pending) this.show(each);
    this.version.value++;
  }

  private submit(content: Partial<Patch>, preview?: Op[]): string {
    const unsent = { patch: { id: uuid(), base: this.revision, client: this.client, ...content }, preview };
    if (this.isFrozen) return unsent.patch.id;
    this.take(unsent);
    this.onSubmit(unsent);
    this.version.value++;
    return unsent.patch.id;
  }

  private take(unsent: Unsent): void {
    this.pending.push(unsent);
    this.history.note(unsent.patch.id, unsent.patch.undoes);
    this.show(unsent);
  }

  private show({ patch, preview }: Unsent): void {
    const ops = onPresentElements(preview ?? patch.ops ?? [], patch.base, this.refinements);
    this.inverses.set(patch.id, this.state.apply(ops));
  }
}
