import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { ApiError, api } from "../../api";
import type { ClickQuestion } from "../../api-types";
import { eachInRuns, extendRuns, type Runs, runsInclude } from "../../document/patch";
import { toast, toastError } from "../../ui/toasts";
import type { Gesture, Pointer, Tool } from "../../viewport/input";
import type { Point } from "../../viewport/selection";
import { clickOrDrag } from "../../viewport/tools/clicking";
import { FACES, family, type Label } from "../labels";
import type { Painter } from "../painter";
import { pointsAlong } from "./drag-points";

const HOVER_DELAY_MS = 110;
const MOST_CLICKS = 60;
export const MOST_GROWTH = 6;
const UNNAMED = [80, 110, 255];

export const NEEDS_SERVER =
  "Smart select needs the server, which cannot be reached. The brushes work without it.";

type Click = [face: number, wanted: boolean];

/** Turns clicks into a choice of faces, which shows as marks until it is accepted. */
export class SmartSelect {
  readonly clicks = signal<Click[]>([]);
  readonly grow = signal(0);
  /** False until the server has prepared this scan. */
  readonly isReady = signal(false);
  readonly chosen = signal<Runs>([]);
  readonly tool: Tool;
  private readonly within = signal<string | null>(null);

  private shown: Runs = [];
  private latest?: { key: string; runs: Promise<Runs> };
  private answeredGrowth = 0;
  private readonly answeredClicks = signal<Click[]>([]);
  /** For each list of clicks, the one before the click or drag that made it. */
  private readonly before = new WeakMap<Click[], Click[]>();
  /** Accepted choices that wait for the server, each with the edit that came before it. */
  private readonly awaited = new Set<{ after?: string }>();
  private hovered = -1;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(private readonly painter: Painter) {
    const { scan } = painter;
    this.tool = {
      begin: (start) => this.press(start),
      hover: (at) => this.hover(at),
      leave: () => this.rest(),
    };
    const question = computed((): ClickQuestion => {
      void scan.document.replica.version.value; // a colleague may label some of the choice
      return { clicks: this.clicks.value, within: this.within.value, grow: this.grow.value };
    });
    effect(() => {
      const asked = question.value;
      if (asked.clicks.length) untracked(() => this.answer(asked, () => question.peek() === asked));
    });
  }

  get isChoosing(): boolean {
    return this.clicks.value.length > 0;
  }

  /** Whether the server has yet to answer the latest click. */
  get isWaiting(): boolean {
    return this.isChoosing && this.clicks.value !== this.answeredClicks.value;
  }

  /** The label that the choice would take faces from. */
  get host(): Label | undefined {
    return this.painter.scan.labels.value.get(this.within.value);
  }

  prepare(): void {
    if (!this.isReady.peek()) this.ask({ clicks: [], within: null, grow: 0 }).catch(report);
  }

  click(face: number, withShift: boolean): void {
    this.clickAll([face], withShift);
  }

  /**
   * A click on one face, or a drag over several. It takes away if they are all chosen, or with Shift.
   * A drag passes over the faces that have another label than the choice.
   */
  private clickAll(faces: number[], withShift: boolean): void {
    const { scan } = this.painter;
    const clicks = this.clicks.value;
    const label = scan.labelAt(
      faces.find((face) => clicks.length && scan.labelAt(face) === this.host) ?? faces[0],
    );
    const refusal = clicks.length ? this.refusalOfMore(label) : this.refusalOfFirst(label, withShift);
    if (refusal) {
      toast(refusal);
      return;
    }
    if (!clicks.length) this.within.value = label?.id ?? null;
    const own = [...new Set(faces)].filter((face) => scan.labelAt(face) === label);
    const wanted = !withShift && !own.every((face) => runsInclude(this.chosen.peek(), face));
    const earlier = clicks.filter(([face]) => !own.includes(face));
    const now = [...earlier, ...own.map((face): Click => [face, wanted])].slice(0, MOST_CLICKS);
    this.before.set(now, clicks);
    this.clicks.value = now;
  }

  takeBack(): void {
    const earlier = this.before.get(this.clicks.value);
    if (earlier?.length) this.clicks.value = earlier;
    else this.cancel();
  }

  cancel(): void {
    [this.chosen.value, this.clicks.value, this.grow.value] = [[], [], 0];
    this.answeredClicks.value = [];
    this.rest();
  }

  /** The tool is free at once. If the server has yet to answer, the choice is painted when it does. */
  accept(): void {
    const { scan, display, marksPrivate } = this.painter;
    const label = marksPrivate.value ? null : scan.active;
    if (label === undefined || label === this.host) this.painter.onNoLabel();
    else if (label && display.isLocked(label))
      toast(`${label.fullName} is locked. Unlock it to paint with it.`);
    else if (this.isWaiting || this.grow.value !== this.answeredGrowth) {
      scan.document.sync.expect(this.paintOnAnswer(label).catch(report));
    } else {
      // Together, so that whatever follows the new paint finds the choice over.
      batch(() => this.paint(this.chosen.value, this.within.value, label) && this.cancel());
    }
  }

  /** Undoes an accepted choice that is not painted yet. False unless that is the last thing that was done. */
  withdraw(): boolean {
    const last = [...this.awaited].at(-1);
    return last !== undefined && last.after === this.lastEdit && this.awaited.delete(last);
  }

  private get lastEdit(): string | undefined {
    return this.painter.scan.document.replica.history.undoable.at(-1);
  }

  private async paintOnAnswer(label: Label | null): Promise<void> {
    const question = { clicks: this.clicks.value, within: this.within.value, grow: this.grow.value };
    const [answer, turn] = [this.ask(question), { after: this.lastEdit }];
    this.cancel();
    this.awaited.add(turn);
    try {
      const runs = await answer;
      if (!this.awaited.has(turn)) return;
      const before = this.lastEdit;
      this.paint(runs, question.within, label);
      for (const each of this.awaited) if (each.after === before) each.after = this.lastEdit;
    } finally {
      this.awaited.delete(turn);
    }
  }

  /** With no label, it marks the faces as private. False if it did nothing. */
  private paint(chosen: Runs, within: string | null, label: Label | null): boolean {
    const { scan } = this.painter;
    const [slot, runs] = [scan.document.replica.state.slotOf(within), [] as Runs];
    if (label && !scan.labels.value.get(label.id)) return false; // its naming has been undone meanwhile
    eachInRuns(chosen, (face) => {
      if (scan.faceSlots[face] === slot && scan.surface.isShown(face)) extendRuns(runs, face);
    });
    if (!runs.length) toast("These clicks choose no face.");
    else if (!label) scan.markPrivate(runs, true);
    else scan.document.replica.edit([{ op: "paint", array: FACES, label: label.id, runs }], "machine");
    return runs.length > 0;
  }

  /** A drag that starts beside the scan moves the view. */
  private press(start: Pointer): Gesture | undefined {
    const { viewport, outline } = this.painter;
    const path: Point[] = [start];
    const clickAt = (points: Point[]) => {
      const faces = points.flatMap((point) => viewport.pick(point)?.face ?? []);
      if (faces.length) this.clickAll(faces, start.shift);
    };
    if (!viewport.pick(start)) return undefined;
    return clickOrDrag(start, () => clickAt([start]), {
      move(to) {
        path.push(to);
        outline.value = [...path, ...[...path].reverse()]; // there and back, so that it encloses nothing
      },
      cancel: () => (outline.value = []),
      end() {
        outline.value = [];
        clickAt(pointsAlong(path));
      },
    });
  }

  private refusalOfFirst(label: Label | undefined, withShift: boolean): string | undefined {
    const { scan, display, onlyUnlabelled } = this.painter;
    if (withShift) return "Click the thing itself first.";
    if (label && display.isLocked(label)) return `${label.fullName} is locked.`;
    const isKin = label && scan.active?.owner && family(scan.active.owner).includes(label);
    if (label && onlyUnlabelled.value && !isKin)
      return `That is ${label.fullName}, and "Only unlabelled" is on.`;
    return undefined;
  }

  private refusalOfMore(label: Label | undefined): string | undefined {
    if (this.clicks.value.length >= MOST_CLICKS) return "Accept this much, and then choose the rest.";
    if (label === this.host) return undefined;
    return this.host
      ? `This choice stays inside ${this.host.fullName}.`
      : `That is ${label?.fullName} already.`;
  }

  private answer(question: ClickQuestion, isCurrent: () => boolean): void {
    this.ask(question).then(
      (runs) => {
        if (!isCurrent()) return;
        [this.chosen.value, this.answeredClicks.value] = [runs, question.clicks];
        this.answeredGrowth = question.grow ?? 0;
        this.rest();
      },
      (error) => {
        if (!isCurrent()) return;
        // A click that got no answer is taken back, so that the pins show what the choice came from.
        this.clicks.value = this.answeredClicks.peek();
        report(error);
      },
    );
  }

  /** Previews a first click. On labelled faces it does so only where a part is being cut from its object. */
  private hover(at: Pointer): void {
    const { scan, viewport, display } = this.painter;
    const face = viewport.visibleFaces.faceAt(at.x, at.y);
    const label = face < 0 ? undefined : scan.labelAt(face);
    const isOffered = !label || (label === scan.active?.owner && !display.isLocked(label));
    if (this.isChoosing || face < 0 || !isOffered || !this.isReady.value) {
      this.rest();
      return;
    }
    clearTimeout(this.timer);
    this.hovered = face;
    this.timer = setTimeout(async () => {
      const question: ClickQuestion = {
        clicks: [[face, true]],
        within: label?.id ?? null,
        grow: this.grow.value,
      };
      const runs = await this.ask(question).catch(() => []); // a click reports the failure
      if (this.hovered === face && !this.isChoosing) this.show(runs, 0.45);
    }, HOVER_DELAY_MS);
  }

  private rest(): void {
    clearTimeout(this.timer);
    this.hovered = -1;
    this.show(this.chosen.peek(), 0.75);
  }

  private show(runs: Runs, strength: number): void {
    const { scan, display, viewport } = this.painter;
    const { states, uniforms } = scan.surface;
    const label = scan.active === this.host && this.isChoosing ? undefined : scan.active;
    const [red, green, blue] = (label ? display.colorOf(label) : UNNAMED).map((each) => each / 255);
    const isShown = runs === this.shown && states.markCount > 0;
    if (isShown && uniforms.markColor.value.equals({ x: red, y: green, z: blue, w: strength })) return;
    this.painter.clear();
    this.shown = runs;
    uniforms.markColor.value.set(red, green, blue, strength);
    eachInRuns(runs, (face) => states.mark(face));
    if (runs.length) viewport.redraw();
  }

  private ask(question: ClickQuestion): Promise<Runs> {
    const { id, document } = this.painter.scan;
    const key = JSON.stringify([question, document.replica.version.peek()]);
    if (this.latest?.key !== key) {
      const runs = document.sync.flush().then(async () => {
        const answer = await api("POST", `scans/${id}/smart-select/`, question);
        this.isReady.value = true;
        return answer.runs;
      });
      this.latest = { key, runs };
      runs.catch(() => (this.latest = undefined));
    }
    return this.latest.runs;
  }
}

function report(error: unknown): void {
  toastError(error instanceof ApiError && error.status === 0 ? NEEDS_SERVER : error);
}
