/** Goes through a manual a drawing at a time, and keeps a whole step on offer: its pieces, masks and poses. */

import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { v4 as uuid } from "uuid";
import { api } from "../../api";
import type { Job, ProposedPiece, ProposedStep, StepQuestion } from "../../api-types";
import type { Op } from "../../document/patch";
import { finished } from "../../jobs";
import { stopAll } from "../../ui/stopping";
import { toast } from "../../ui/toasts";
import type { Rgb } from "../../viewport/palette";
import { colorsOf } from "../colors";
import { keepAsking } from "../latest";
import { PAGES, PATH } from "../manual";
import { labelOf, type Node, type Part, type Step, shapeOf } from "../plan";
import { pixelsOf, type Row, set, strokesOf } from "../records";
import type { Workspace } from "../workspace";
import { createSteps } from "./edits";
import { StepOffers, skipping } from "./offers";
import { type Place, stepBefore } from "./reading-order";

export interface OfferedPiece extends Omit<ProposedPiece, "parts"> {
  members: Part[];
  color: Rgb;
  /** Its mask and pose have been turned down. */
  isDropped: boolean;
}

type Answer = ProposedStep & { problem?: string };

export function isStep(subject: Place | undefined): subject is Step {
  return Boolean(subject && "id" in subject);
}

export class StepProposer {
  readonly offers: StepOffers;
  readonly isOn = signal(false);
  readonly answer = signal<Answer | undefined>(undefined);
  /** The labels of the proposed pieces whose mask and pose are not wanted. */
  private readonly dropped = signal<string[]>([]);
  /** The steps that need no further proposal, by their signatures. */
  private readonly settled = signal<string[]>([]);
  /** The step that was selected on the way to the present box. Selecting another leaves the box for later. */
  private readonly cameFrom = signal("");
  private readonly answers = new Map<string, Answer>();
  /** With all that its answer depends on, so that no proposal outlives what it was made from. */
  private readonly question = computed(() => {
    const [{ manual }, { subject }] = [this.workspace, this];
    const step = isStep(subject) ? subject : undefined;
    if (!subject || step?.pieces.length === 1) return undefined;
    const { page, box } = subject;
    const asked: StepQuestion = step
      ? { step: step.id }
      : { place: { page, box, after: stepBefore(PAGES, manual.steps, subject)?.id ?? null } };
    const work = step?.pieces.map((piece) => [
      piece.id,
      piece.parts,
      manual.maskKey(piece),
      manual.row("pose", piece.id),
    ]);
    return { asked, basis: [box, work, this.loose.map(({ parts }) => shapeOf(parts))] };
  });

  constructor(private readonly workspace: Workspace) {
    this.offers = new StepOffers(workspace.manual);
  }

  /** The step or the box that the proposal is for. */
  get subject(): Step | Place | undefined {
    const { manual, page } = this.workspace;
    const { step } = manual;
    if (!this.isOn.value) return undefined;
    if (step?.page === page.page.value && this.isUnfinished(step)) return step;
    const isResumed = this.cameFrom.value === manual.stepId.value;
    return isResumed ? this.offers.open.find((place) => place.page === page.page.value) : undefined;
  }

  /** All that is still to be gone through, in reading order. */
  get waiting(): (Step | Place)[] {
    const steps = this.workspace.manual.steps.filter((step) => this.isUnfinished(step));
    return this.isOn.value ? this.offers.order.sorted([...steps, ...this.offers.open]) : [];
  }

  get isBusy(): boolean {
    return Boolean(this.question.value) && !this.answer.value;
  }

  /** Whether the subject's pieces are still to be chosen. */
  get choosesPieces(): boolean {
    const { subject } = this;
    return Boolean(subject && !(isStep(subject) && subject.pieces.length));
  }

  /** What the subject's pieces can be. */
  get loose(): Node[] {
    const [{ steps, roots }, { subject }] = [this.workspace.manual.plan.value, this];
    if (!subject || isStep(subject)) return subject?.loose ?? [];
    return steps[stepBefore(PAGES, steps, subject)?.number ?? 0]?.loose ?? roots;
  }

  get pieces(): OfferedPiece[] {
    const [{ manual }, { subject }] = [this.workspace, this];
    const pieces = this.answer.value?.pieces ?? [];
    const colors = colorsOf(
      pieces.map((_, i) => ({ id: String(i) })),
      [],
    );
    return pieces.map((piece, i) => {
      const members = manual.parts.value.filter(({ id }) => piece.parts.includes(id));
      const own = isStep(subject) ? subject.pieces.find(({ id }) => id === piece.id) : undefined;
      return {
        ...piece,
        members,
        color: own?.color ?? colors[i],
        isDropped: this.dropped.value.includes(labelOf(members)),
      };
    });
  }

  /** Keeps the subject's proposal at hand, until what it returns is called. */
  watch(): () => void {
    return stopAll(
      keepAsking(
        () => this.question.value,
        (question) => this.ask(question),
        (answer) => batch(() => ([this.answer.value, this.dropped.value] = [answer, []])),
      ),
      effect(() => void (this.answer.value?.joins_nothing && untracked(() => this.passOver()))),
    );
  }

  async findSteps(): Promise<void> {
    if (!(await this.offers.find())) return;
    batch(() => {
      [this.isOn.value, this.settled.value] = [true, []];
      if (this.waiting.length) this.show(this.waiting[0]);
      else toast("No further steps were found. Drag a box around any that is missing.");
    });
  }

  /** Proposes what a step still lacks. */
  complete(step: Step): void {
    batch(() => {
      [this.isOn.value, this.settled.value] = [true, []];
      if (this.isUnfinished(step)) this.show(step);
      else toast(`Each piece of step ${step.number} has a mask and a pose.`);
    });
  }

  stop(): void {
    batch(() => {
      this.isOn.value = false;
      this.offers.clear();
    });
  }

  /** To the next of what is waiting; with `wraps`, from the start if nothing comes later. */
  goOn(wraps = false): void {
    const from = this.offers.order.isFolded ? 0 : this.workspace.page.page.value;
    const next = this.waiting.find(({ page }) => page >= from);
    const shown = next ?? (wraps ? this.waiting[0] : undefined);
    if (shown) this.show(shown);
  }

  /** Saves all of the proposal as one edit. A box that has none yet becomes a step with no pieces. */
  accept(): void {
    const [{ subject, pieces, choosesPieces }, { manual, joiner }] = [this, this.workspace];
    if (!subject || (isStep(subject) && !this.answer.value)) return;
    const ids = pieces.map(({ id }) => id ?? uuid());
    batch(() => {
      const [step, creating] = this.stepFor(subject);
      const added = choosesPieces ? pieces.map(({ members }, i) => ({ id: ids[i], members })) : [];
      const work = pieces.flatMap((piece, i) => (piece.isDropped ? [] : workOps(step, ids[i], piece)));
      const save = (adding: Op[]) => manual.edit([...creating, ...adding, ...work], "machine");
      joiner.addAll(step, added, save, true);
      manual.stepId.value = step.id;
      if ((manual.step?.pieces.length ?? 0) > 1) this.skip();
    });
  }

  /** Marks boxes as steps, with no pieces yet. */
  mark(places: Place[]): void {
    const { manual } = this.workspace;
    const steps = places.map((place) => ({ ...place, id: uuid() }));
    batch(() => {
      manual.edit(createSteps(manual, steps), "machine");
      manual.stepId.value = steps[0].id;
      if (this.workspace.page.page.value !== steps[0].page) this.workspace.showStep();
    });
  }

  /** Turns down a box for good, or leaves a step as it is. */
  skip(): void {
    const [{ subject }, { manual }] = [this, this.workspace];
    batch(() => {
      if (isStep(subject)) this.settle(subject);
      else if (subject) manual.edit([skipping(subject)]);
      this.goOn();
    });
  }

  /** Makes the step with the proposed pieces, and this one added or taken out. Its masks are proposed next. */
  acceptChanged(parts: Part[]): void {
    const [{ subject }, { manual, joiner }] = [this, this.workspace];
    const proposed = this.pieces.map(({ members }) => members);
    const others = proposed.filter((members) => labelOf(members) !== labelOf(parts));
    const chosen = others.length < proposed.length ? others : [...proposed, parts];
    if (!subject) return;
    batch(() => {
      const [step, creating] = this.stepFor(subject);
      const added = chosen.map((members) => ({ id: uuid(), members }));
      joiner.addAll(step, added, (adding) => manual.edit([...creating, ...adding]));
      if (!added.length) this.settle(step); // or the piece that was taken out would be proposed again
      manual.stepId.value = step.id;
    });
  }

  toggleDropped({ members, isDropped }: OfferedPiece): void {
    const others = this.dropped.value.filter((label) => label !== labelOf(members));
    this.dropped.value = isDropped ? others : [...others, labelOf(members)];
  }

  private stepFor(subject: Step | Place): [Pick<Step, "id" | "page" | "pieces" | "joins">, Op[]] {
    const step = { ...subject, id: uuid(), pieces: [], joins: [] };
    return isStep(subject) ? [subject, []] : [step, createSteps(this.workspace.manual, [step])];
  }

  private isUnfinished(step: Step): boolean {
    const { manual } = this.workspace;
    const lacks = step.pieces.some(({ id }) => !manual.row("mask", id) || !manual.row("pose", id));
    return (lacks || step.pieces.length < 2) && !this.settled.value.includes(signatureOf(step));
  }

  private settle(step: Pick<Step, "id" | "pieces">): void {
    this.settled.value = [...this.settled.value, signatureOf(step)];
  }

  private show(subject: Step | Place): void {
    const { manual, page } = this.workspace;
    if (isStep(subject)) manual.stepId.value = subject.id;
    this.cameFrom.value = manual.stepId.value;
    page.show(subject.page, subject.box);
  }

  private passOver(): void {
    const { subject } = this;
    if (!subject || isStep(subject)) return;
    batch(() => {
      this.answer.value = undefined;
      this.offers.pass(subject);
      this.goOn();
    });
  }

  private async ask(question: { asked: StepQuestion }): Promise<Answer> {
    const text = JSON.stringify(question);
    const cancelIfStale = (job: Job) => {
      if (!job.is_cancelled && JSON.stringify(this.question.peek()) !== text)
        api("POST", `jobs/${job.id}/cancel/`).catch(() => {}); // it may have ended meanwhile
    };
    const known = this.answers.get(text);
    if (known) return known;
    try {
      const job = await finished(
        await this.workspace.manual.ask("step-proposals", question.asked),
        cancelIfStale,
      );
      const answer = await api("GET", `${PATH}step-proposals/${job.id}/`);
      this.answers.set(text, answer);
      return answer;
    } catch (error) {
      return { pieces: [], joins_nothing: false, problem: (error as Error).message };
    }
  }
}

function signatureOf({ id, pieces }: Pick<Step, "id" | "pieces">): string {
  return [id, ...pieces.map(({ label }) => label)].join(" ");
}

function workOps(
  step: Pick<Row<"step">, "id" | "page">,
  id: string,
  { pixels, strokes, pose }: OfferedPiece,
): Op[] {
  const ops: Op[] = pose ? [set("pose", id, pose)] : [];
  if (pixels.length)
    ops.push(set("mask", id, { made: "painted" }), {
      op: "paint",
      array: pixelsOf(step),
      label: id,
      runs: pixels,
    });
  if (strokes.length) ops.push({ op: "paint", array: strokesOf(step), label: id, runs: strokes });
  return ops;
}
