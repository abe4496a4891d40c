import { signal } from "@preact/signals";
import type { Log, LogEntry, Patch, Receipt } from "../api-types";
import type { Leftover, Outbox } from "./outbox";
import type { Replica } from "./replica";

/** Failures carry the HTTP `status`. */
export interface Server {
  send(patch: Patch, after?: number): Promise<Receipt>;
  read(after: number): Promise<Log>;
}

type Trouble = "offline" | "signed-out" | "no-access";
type Delivery = { receipt?: Receipt; leftover?: Leftover };

const RETRY_MS = 1500;
/** While a long queue drains, the picture is rebuilt only this often. */
const REBASE_MS = 250;
/** Each receipt brings the others' edits, so someone who is painting seldom needs to ask for them. */
const READ_GAP_MS = 1000;

/** Throws where trying again could help. A patch that can never be accepted becomes a leftover. */
export async function deliver(server: Server, patch: Patch, after?: number): Promise<Delivery> {
  try {
    const receipt = await server.send(patch, after);
    const { held, revision } = receipt.entry;
    return { receipt, leftover: held.length ? { id: patch.id, ops: held, revision } : undefined };
  } catch (error) {
    const { status, message } = error as { status?: number; message: string };
    if (status !== 400 && status !== 413) throw error;
    return { leftover: { id: patch.id, ops: patch.ops ?? [], revision: patch.base, refusal: message } };
  }
}

/** Sends a replica's patches in order, one at a time, and brings it what others have done. */
export class Sync {
  readonly unsaved = signal(0);
  readonly trouble = signal<Trouble | null>(null);
  /** False once this browser has failed to store a patch, so that closing the tab would lose it. */
  readonly durable = signal(true);
  readonly leftovers = signal<Leftover[]>([]);
  /**
   * The document's elements have been split since the page was opened. The replica then stays at its revision, so
   * that the server knows which elements its patches mean.
   */
  readonly isOutdated = signal(false);
  onNotice: (text: string) => void = () => {};

  private head = 0;
  private shouldRead = false;
  private cursor: number;
  private entries: LogEntry[] = [];
  private settled = new Set<string>();
  private readonly expected = new Set<Promise<void>>();
  private running?: Promise<void>;
  private exchangedAt = -Infinity;
  private reading?: ReturnType<typeof setTimeout>;
  private retry?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly replica: Replica,
    private readonly outbox: Outbox,
    private readonly server: Server,
  ) {
    this.cursor = replica.revision;
    replica.onSubmit = (unsent) => {
      outbox.add(unsent).catch(() => (this.durable.value = false));
      void this.start();
    };
    outbox.leftovers().then(
      (stored) => (this.leftovers.value = [...stored, ...this.leftovers.value]),
      () => (this.durable.value = false),
    );
    void this.flush();
  }

  /** The server has reached this revision. */
  heard(revision: number): void {
    clearTimeout(this.reading);
    const wait = this.exchangedAt + READ_GAP_MS - performance.now();
    if (revision > this.cursor && wait > 0) this.reading = setTimeout(() => this.heard(revision), wait);
    else if (revision > this.cursor || this.trouble.value) {
      this.head = Math.max(this.head, revision);
      void this.flush();
    }
  }

  /** Reads the log even if nothing is known to be new. */
  poll(): Promise<void> {
    this.shouldRead = true;
    return this.flush();
  }

  /** Resolves when all is exchanged, or when the attempt has failed and another is planned. */
  flush(): Promise<void> {
    const exchanged = this.start();
    return this.expected.size ? Promise.all(this.expected).then(() => this.start()) : exchanged;
  }

  /**
   * For a finished gesture whose edit still waits for a tool's answer. It counts as unsaved, and each later `flush`
   * waits for it, so `editing` itself must not call that any more.
   */
  expect(editing: Promise<unknown>): void {
    const forget = () => {
      this.expected.delete(done);
      this.countUnsaved();
    };
    const done = editing.then(forget, forget);
    this.expected.add(done);
    this.countUnsaved();
  }

  dismiss(leftover: Leftover): void {
    this.leftovers.value = this.leftovers.value.filter((each) => each.id !== leftover.id);
    this.outbox.dismiss(leftover.id).catch(() => {});
  }

  private start(): Promise<void> {
    this.countUnsaved();
    this.running ??= Promise.resolve().then(() => this.exchange());
    return this.running;
  }

  private countUnsaved(): void {
    this.unsaved.value = this.replica.pending.length - this.settled.size + this.expected.size;
  }

  private async exchange(): Promise<void> {
    clearTimeout(this.retry);
    this.shouldRead ||= this.trouble.value !== null;
    try {
      for (let rebased = Date.now(); ;) {
        const next = this.replica.pending[this.settled.size];
        if (next) await this.push(next.patch);
        else if (this.head > this.cursor || this.shouldRead) this.absorb(await this.server.read(this.cursor));
        else break;
        this.trouble.value = null;
        this.exchangedAt = performance.now();
        this.shouldRead = false;
        if (Date.now() - rebased > REBASE_MS) {
          this.rebase();
          rebased = Date.now();
        }
      }
    } catch (error) {
      const { status } = error as { status?: number };
      this.trouble.value =
        status === 401 || status === 403 ? "signed-out" : status === 404 ? "no-access" : "offline";
      this.retry = setTimeout(() => this.poll(), RETRY_MS);
    }
    this.running = undefined;
    this.rebase();
  }

  private async push(patch: Patch): Promise<void> {
    const { receipt, leftover } = await deliver(this.server, patch, this.cursor);
    if (receipt?.log) this.absorb(receipt.log);
    if (receipt?.log?.more) return; // far behind: sending it again brings the next stretch of the log
    if (receipt) this.absorb({ revision: receipt.entry.revision, more: false, entries: [receipt.entry] });
    else this.replica.history.forget(patch.id);
    for (const notice of receipt?.entry.notices ?? []) this.onNotice(notice);
    if (leftover) this.leftovers.value = [...this.leftovers.value, leftover];
    this.settled.add(patch.id);
    this.outbox.settle(patch.id, leftover).catch(() => {}); // if it stays, it is only sent once more
  }

  private absorb(log: Log): void {
    if (log.entries.some((entry) => entry.origin === "refine" && entry.revision > this.cursor))
      this.isOutdated.value = true;
    this.entries.push(...log.entries.filter((entry) => entry.revision > this.cursor));
    this.cursor = Math.max(this.cursor, log.revision);
    if (log.more) this.head = Math.max(this.head, this.cursor + 1);
  }

  private rebase(): void {
    const { entries, settled } = this;
    this.entries = [];
    if (!this.isOutdated.value) {
      this.settled = new Set();
      if (entries.length || settled.size) this.replica.advance(this.cursor, entries, settled);
    }
    this.countUnsaved();
  }
}
