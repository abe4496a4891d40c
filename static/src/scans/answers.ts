import { effect, signal, untracked } from "@preact/signals";
import { api } from "../api";
import type { Scan } from "./scan";

const KEPT = 400;

/** Asks the server about the scan as this tab has it, so all edits are saved first. */
export async function ask<T>(scan: Scan, path: string, body?: unknown): Promise<T> {
  const { sync } = scan.document;
  await sync.flush();
  if (sync.trouble.value) throw new Error("Suggestions need the server, which cannot be reached just now.");
  return api<T>(body ? "POST" : "GET", `scans/${scan.id}/${path}/`, body);
}

/** `about` holds all that the answer depends on. */
export interface Question {
  about: unknown[];
  body?: unknown;
}

/** The answers to one kind of question. Each is asked for when it is first wanted. */
export class Answers<T> {
  private readonly asked = new Map<string, Promise<T>>();
  private readonly settled = new Map<string, T | Error>();
  private readonly changes = signal(0);

  constructor(
    private readonly scan: Scan,
    private readonly path: string,
  ) {
    effect(() => void (scan.document.sync.trouble.value || untracked(() => this.retry())));
  }

  /** Undefined until it has arrived. */
  get(question: Question): T | undefined {
    const outcome = this.outcome(question);
    return outcome instanceof Error ? undefined : outcome;
  }

  outcome(question: Question): T | Error | undefined {
    void this.changes.value;
    this.fetch(question).catch(() => {});
    return this.settled.get(this.keyOf(question));
  }

  fetch(question: Question): Promise<T> {
    const key = this.keyOf(question);
    let answer = this.asked.get(key);
    if (!answer) {
      // Later, since saving writes to signals, and this may be called while one is being computed.
      answer = Promise.resolve().then(() => ask<T>(this.scan, this.path, question.body));
      this.asked.set(key, answer);
      const settle = (outcome: T | Error) => {
        this.settled.set(key, outcome);
        for (const old of [...this.settled.keys()].slice(0, -KEPT)) this.forget(old);
        this.changes.value++;
      };
      answer.then(settle, settle);
    }
    return answer;
  }

  retry(): void {
    for (const [key, outcome] of this.settled) if (outcome instanceof Error) this.forget(key);
    this.changes.value++;
  }

  private forget(key: string): void {
    this.asked.delete(key);
    this.settled.delete(key);
  }

  private keyOf({ about, body }: Question): string {
    return JSON.stringify([this.scan.frame.value, body, about]);
  }
}
