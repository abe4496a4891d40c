import { effect, signal, untracked } from "@preact/signals";
import { askTool, type Tools } from "../api";
import type { Scan } from "./scan";

const KEPT = 400;

type ScanTools = Tools<"scans">;
type ScanTool = keyof ScanTools;
type BodyOf<Name extends ScanTool> = ScanTools[Name]["body"];
type AnswerOf<Name extends ScanTool> = ScanTools[Name]["answer"];

/** Asks the server about the scan as this tab has it, so all edits are saved first. */
export async function ask<Name extends ScanTool>(
  scan: Scan,
  tool: Name,
  body?: BodyOf<Name>,
): Promise<AnswerOf<Name>> {
  const { sync } = scan.document;
  await sync.flush();
  if (sync.trouble.value) throw new Error("Suggestions need the server, which cannot be reached just now.");
  return askTool<ScanTools[Name]>(`scans/${scan.id}/${tool}/`, body);
}

/** `about` holds all that the answer depends on. */
export interface Question<Name extends ScanTool> {
  about: unknown[];
  body?: BodyOf<Name>;
}

/** The answers to one kind of question. Each is asked for when it is first wanted. */
export class Answers<Name extends ScanTool> {
  private readonly asked = new Map<string, Promise<AnswerOf<Name>>>();
  private readonly settled = new Map<string, AnswerOf<Name> | Error>();
  private readonly changes = signal(0);

  constructor(
    private readonly scan: Scan,
    private readonly tool: Name,
  ) {
    effect(() => void (scan.document.sync.trouble.value || untracked(() => this.retry())));
  }

  /** Undefined until it has arrived. */
  get(question: Question<Name>): AnswerOf<Name> | undefined {
    const outcome = this.outcome(question);
    return outcome instanceof Error ? undefined : outcome;
  }

  outcome(question: Question<Name>): AnswerOf<Name> | Error | undefined {
    void this.changes.value;
    this.fetch(question).catch(() => {});
    return this.settled.get(this.keyOf(question));
  }

  fetch(question: Question<Name>): Promise<AnswerOf<Name>> {
    const key = this.keyOf(question);
    let answer = this.asked.get(key);
    if (!answer) {
      // Later, since saving writes to signals, and this may be called while one is being computed.
      answer = Promise.resolve().then(() => ask(this.scan, this.tool, question.body));
      this.asked.set(key, answer);
      const settle = (outcome: AnswerOf<Name> | Error) => {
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

  private keyOf({ about, body }: Question<Name>): string {
    return JSON.stringify([this.scan.frame.value, body, about]);
  }
}
