import { batch, computed, effect, type Signal, signal } from "@preact/signals";
import { Box3, Vector3 } from "three";
import { ApiError, api } from "../../api";
import type { Change, Job, Proposal, ProposalQuestion, ProposedItem } from "../../api-types";
import { context } from "../../context";
import { eachInRuns, type Op, runsInclude } from "../../document/patch";
import { isActive } from "../../jobs";
import { counted } from "../../ui/format";
import { stored } from "../../ui/stored";
import { announce } from "../../ui/undoing";
import { family, type Label } from "../labels";
import type { Workspace } from "../workspace";
import { preview } from "./preview";
import { opsOf, type Standing } from "./proposal";

const POLL_MS = 250;
/** The order of the list: what needs a look comes first. */
export const STANDINGS: Standing[] = ["unsure", "changed", "missing", "unseen", "sure"];

export interface Row {
  item: ProposedItem;
  /** What accepting it would do now. A thing that was not found has nothing to do. */
  ops: Op[];
}

export type Wanted = ProposalQuestion["wanted"];

interface Memory {
  job: string;
  wanted?: Wanted;
  /** By an item's position: the patch that accepted it, or "" if it was dropped. */
  settled: Record<number, string>;
}

/** One proposal, from asking for it until it is accepted or dropped. */
export class Review {
  readonly title = signal("");
  /** While it is being worked out. */
  readonly job = signal<Job | null>(null);
  readonly proposal = signal<Proposal | null>(null);
  readonly problem = signal("");
  readonly focused = signal<ProposedItem | null>(null);
  /** Whether it is drawn on the scan. */
  readonly isShown = signal(false);
  readonly rows = computed(() => this.remaining());
  private readonly changes = signal<Change[]>([]);
  /** The label that it copies or fits, and how that was when it was asked for. */
  private model?: { id: string; fingerprint: string };
  private readonly memory: Signal<Memory | null>;
  private wanted?: Wanted;
  private asked = 0;

  /** With a `key`, a reload finds the proposal as it was left. */
  constructor(
    private readonly workspace: Workspace,
    key?: string,
  ) {
    const { scan, display } = workspace;
    this.memory = key ? stored(`proposal.${key}.${context.scan.document}`, null) : signal(null);
    effect(() => {
      if (!this.isShown.value || !this.proposal.value) return;
      const shown = this.rows.value.map(({ item, ops }) => ({
        ops,
        isFocused: item === this.focused.value,
        isHighlighted: !item.label,
      }));
      return preview(scan, display, shown);
    });
    effect(() => {
      const [now, then] = [scan.frame.value, this.proposal.value?.frame];
      if (then && (now.up !== then.up || now.metres_per_unit !== then.metres_per_unit)) {
        this.proposal.value = null;
        this.problem.value = "The up axis or the unit has changed. Ask again.";
      }
    });
  }

  get isOpen(): boolean {
    return this.title.value !== "";
  }

  /** Why it may be wrong by now, if it may. Enter then asks again, and does not accept. */
  get outdated(): string | undefined {
    const { scan } = this.workspace;
    if (!this.proposal.value) return undefined;
    if (this.changes.value.some((change) => change.scan !== scan.id))
      return "The other scan has changed since this was proposed.";
    if (this.model && this.model.fingerprint !== this.fingerprint(this.model.id))
      return `${scan.labels.value.get(this.model.id)?.fullName ?? "The label"} has changed since this was proposed.`;
    return undefined;
  }

  /** Whether this scan has had edits since, other than accepting. It never overwrites those, so it still holds. */
  get isBehind(): boolean {
    const accepted = Object.values(this.memory.value?.settled ?? {});
    return this.changes.value.some(({ patches }) => patches.some((patch) => !accepted.includes(patch)));
  }

  /** What the accept key takes: the row in focus, or else all that needs no look. */
  get offered(): Row[] {
    const focused = this.focused.value;
    const isOffered = (item: ProposedItem) => (focused ? item === focused : item.standing !== "unsure");
    return this.rows.value.filter(({ item, ops }) => ops.length && isOffered(item));
  }

  get isOfParts(): boolean {
    return this.wanted?.task === "parts";
  }

  /** The object whose part is in focus. */
  get focusedObject(): Label | undefined {
    return this.objectOf(this.focused.value);
  }

  /** Doubtful ones too: all of the object whose part is in focus, or else the whole list. */
  acceptWhole(): void {
    const object = this.focusedObject;
    const rows = this.rows.value.filter(
      ({ item, ops }) => ops.length && (!object || this.objectOf(item) === object),
    );
    if (this.outdated) this.askAgain();
    else this.accept(rows);
  }

  ask(title: string, wanted: Wanted): Promise<void> {
    const { id, document } = this.workspace.scan;
    this.wanted = wanted;
    return this.follow(title, async () => {
      await document.sync.flush();
      // Accepting some of an object's parts changes that object, and leaves the others good.
      const model = "label" in wanted && !this.isOfParts && wanted.label;
      this.model = model ? { id: model, fingerprint: this.fingerprint(model) } : undefined;
      const job = await api("POST", `scans/${id}/proposals/`, { wanted });
      this.memory.value = { job: job.id, wanted, settled: {} };
      return job;
    });
  }

  askAgain(): void {
    const wanted = this.wanted ?? this.memory.value?.wanted;
    if (wanted) void this.ask(this.title.value, wanted);
  }

  /** What Enter does. */
  proceed(): void {
    if (this.outdated) this.askAgain();
    else this.accept();
  }

  /** Finds out whether the scans that it was made from have changed. Offline, it keeps what it knew. */
  async check(): Promise<void> {
    const [proposal, asked] = [this.proposal.peek(), this.asked];
    const changes = proposal && (await this.fetchChanges().catch(() => undefined));
    if (changes && asked === this.asked && JSON.stringify(changes) !== JSON.stringify(this.changes.peek()))
      this.changes.value = changes;
  }

  /** Takes up the remembered proposal. False if there is none. */
  async resume(title: string): Promise<boolean> {
    const id = this.memory.value?.wanted && this.memory.value.job;
    const job = id && (await api("GET", `jobs/${id}/`).catch(() => undefined));
    if (job) await this.follow(title, async () => job);
    return Boolean(job);
  }

  /** Stops the job that is working it out, if there is one. */
  cancel(): void {
    const job = this.job.peek();
    // It may have ended in the meantime, which is as good.
    if (job) api("POST", `jobs/${job.id}/cancel/`).catch(() => {});
  }

  close(): void {
    this.cancel();
    this.asked++;
    batch(() => {
      [this.title.value, this.problem.value] = ["", ""];
      this.job.value = this.proposal.value = this.focused.value = null;
      this.changes.value = [];
    });
  }

  /** Then it moves on to the next thing that needs a look. */
  accept(rows = this.offered): void {
    const { replica } = this.workspace.scan.document;
    if (rows.length) {
      const patch = replica.edit(
        rows.flatMap(({ ops }) => ops),
        "machine",
      );
      this.settle(rows, patch);

      const what = rows.length > 1 ? counted(rows.length, "proposal") : `“${rows[0].item.title}”`;
      announce(replica, `Accepted ${what}.`, patch);
    }
    this.advance();
  }

  drop(item = this.focused.value): void {
    const hadFocus = item === this.focused.value;
    this.settle(
      this.rows.value.filter((row) => row.item === item),
      "",
    );
    if (hadFocus) this.advance();
  }

  focus(item: ProposedItem | null, fly = true): void {
    const { scan, display } = this.workspace;
    this.focused.value = item;
    if (!item?.place || !fly) return;
    const facing = new Vector3();
    let count = 0;
    for (const { runs } of item.paints) {
      eachInRuns(runs, (face) => face % 16 === 0 && ++count && facing.add(scan.surface.normal(face)));
    }
    const box = new Box3().setFromArray(item.place).expandByScalar(0.15);
    display.navigation.show(box, facing.divideScalar(count || 1));
  }

  step(by: number): void {
    const rows = this.rows.value;
    const at = rows.findIndex(({ item }) => item === this.focused.value);
    this.focus(rows.at(at < 0 ? Math.min(by, 0) : (at + by) % rows.length)?.item ?? null);
  }

  rowAt(face: number): Row | undefined {
    return this.rows.value.find(({ ops }) =>
      ops.some((op) => op.op === "paint" && runsInclude(op.runs, face)),
    );
  }

  private async fetchChanges(job = this.memory.peek()?.job): Promise<Change[]> {
    return (await api("GET", `proposals/${job}/changes/`)).changes;
  }

  private fingerprint(id: string): string {
    const { scan, structure } = this.workspace;
    const label = scan.labels.value.get(id);
    const parts = label ? family(label) : [];
    const records = parts.flatMap((each) =>
      scan.kindsAboutFaces.map((kind) => scan.record(kind, each) ?? {}),
    );
    const fields = records.map((record) => Object.entries(record).sort());
    return JSON.stringify([parts.map((each) => structure.stamps.of([each])), fields]);
  }

  private objectOf(item: ProposedItem | null): Label | undefined {
    const labels = this.workspace.scan.labels.value;
    const made = item?.records.find(({ kind, id }) => kind === "label" && id === item.label);
    return made ? labels.get(made.fields.parent as string) : labels.get(item?.label)?.owner;
  }

  private advance(): void {
    this.focus(this.rows.value.find(({ item }) => item.standing === "unsure")?.item ?? null);
  }

  private settle(rows: Row[], patch: string): void {
    const [memory, items] = [this.memory.value, this.proposal.value?.items ?? []];
    const settled = Object.fromEntries(rows.map(({ item }) => [items.indexOf(item), patch]));
    if (memory) this.memory.value = { ...memory, settled: { ...memory.settled, ...settled } };
  }

  private remaining(): Row[] {
    const { scan, display } = this.workspace;
    const { state, version, history } = scan.document.replica;
    const [items, settled] = [this.proposal.value?.items ?? [], this.memory.value?.settled ?? {}];
    const isLocked = (id: string) => {
      const label = scan.labels.value.get(id);
      return label !== undefined && display.isLocked(label);
    };
    const isAwaited = ({ standing, label }: ProposedItem) => {
      const known = scan.labels.value.get(label);
      return (standing === "missing" || standing === "unseen") && known && !scan.isPainted(known);
    };
    if (items.length) void version.value;
    return items
      .filter((_, i) => settled[i] !== "" && !history.undoable.includes(settled[i]))
      .map((item) => ({ item, ops: opsOf(item, state, isLocked) }))
      .filter(({ item, ops }) => ops.length || isAwaited(item))
      .sort((a, b) => STANDINGS.indexOf(a.item.standing) - STANDINGS.indexOf(b.item.standing));
  }

  private async follow(title: string, start: () => Promise<Job>): Promise<void> {
    this.close();
    const asked = this.asked;
    this.title.value = title;
    try {
      let job = await start();
      while (isActive(job) && asked === this.asked) {
        this.job.value = job;
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
        job = await api("GET", `jobs/${job.id}/`);
      }
      if (asked !== this.asked) return;
      this.job.value = null;
      if (job.status === "failed") throw new ApiError(400, job.message);
      const [proposal, changes] = await Promise.all([
        api("GET", `proposals/${job.id}/`),
        this.fetchChanges(job.id),
      ]);
      if (asked === this.asked) [this.changes.value, this.proposal.value] = [changes, proposal];
    } catch (error) {
      if (asked === this.asked) this.problem.value = (error as Error).message;
    }
  }
}
