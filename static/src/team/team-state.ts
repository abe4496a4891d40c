import { computed, effect, type Signal, signal, untracked } from "@preact/signals";
import { ClipboardCheck, MessageSquarePlus } from "lucide-preact";
import { api } from "../api";
import type { ActionRequest, Comment, Finding, Phase, Review, Stop } from "../api-types";
import { context } from "../context";
import type { OpenDocument } from "../document/connection";
import type { Command } from "../ui/shortcuts";
import { stored } from "../ui/stored";
import { toast, toastError } from "../ui/toasts";
import type { Point } from "../viewport/selection";
import { isDone, isToDo } from "./phases";

/** A place and a view, in whatever form the workspace likes. */
type Spot = Record<string, unknown>;

/** What reviewing needs of a workspace. Points are in the window's pixels. */
export interface Reviewable {
  document: OpenDocument;
  /** The name of what is selected, for colleagues to see. */
  selection(): string;
  /** Selects a record and brings it into view; with a phase, in that phase's tab. `key` is a finding's. */
  goTo(target: { target?: string | null; face?: number | null; phase?: string; key?: string }): void;
  /** Shows an object or piece as a verifier should see it, joints playing. */
  present(id: string): void;
  spotAt(point: Point): Spot | undefined;
  /** Where a spot is now, if it is in view. It reads the signals that move it. */
  locate(spot: Spot): Point | undefined;
  visit(spot: Spot): void;
}

export type Action = ActionRequest["action"];
export const SECTIONS = ["Phases", "Walk", "Comments", "History", "Guidelines"] as const;
export type Section = (typeof SECTIONS)[number];
const RECHECK_MS = 1200;

/** The team's side of an open document, kept current. */
export class TeamState {
  readonly isOpen: Signal<boolean>;
  readonly section = signal<Section>("Phases");
  readonly review = signal<Review | null>(null);
  readonly checks = signal<{ revision: number; findings: Finding[]; walk: Stop[] } | null>(null);
  readonly isChecking = signal(false);
  readonly comments = signal<Comment[]>([]);
  readonly onlyChanged = signal(true);
  readonly stopId = signal<string | null>(null);
  /** "aiming" until the spot of a new comment is clicked. */
  readonly newSpot = signal<Spot | "aiming" | null>(null);
  readonly openThread = signal<number | null>(null);
  readonly mayVerify = context.project.role !== "annotator";
  readonly path: `documents/${string}/`;
  readonly commands;
  private readonly drafts = new Map<string, Signal<string>>();
  private lastCheck = 0;
  private lastLoad = 0;

  constructor(readonly workspace: Reviewable) {
    const { id, activity, replica, sync, tell } = workspace.document;
    this.path = `documents/${id}/`;
    this.isOpen = stored(`desk-open.${id}`, false);
    const asked = new URLSearchParams(location.search).get("review");
    if (asked !== null) this.open(SECTIONS.find((each) => each.toLowerCase() === asked) ?? "Walk");
    effect(() => tell(workspace.selection()));
    effect(() => void (activity.value >= -1 && untracked(() => this.load().catch(() => {}))));
    effect(() => {
      // An admin may still need to change the private marks, which is all that the server then takes.
      if (this.review.value?.edit_refusal && context.project.role !== "admin") replica.isFrozen = true;
    });
    const [movedAt, openedAt] = [computed(() => this.review.value?.moved_revision ?? 0), replica.revision];
    effect(() => {
      if (movedAt.value <= openedAt || workspace.document.shownRevision) return;
      const action = { name: "Reload", run: () => location.reload() };
      untracked(() =>
        toast("This scan has been moved to another scene. Your work went with it.", { action }),
      );
    });
    const needsChecks = computed(() => this.isOpen.value && ["Phases", "Walk"].includes(this.section.value));
    effect(() => {
      void [replica.version.value, activity.value];
      if (!needsChecks.value || sync.unsaved.value) return;
      const timer = setTimeout(() => this.check().catch(() => {}), this.checks.peek() ? RECHECK_MS : 0);
      return () => clearTimeout(timer);
    });
    this.commands = {
      toggle: {
        name: "Checks, review and history",
        keys: ["Shift+V"],
        icon: ClipboardCheck,
        run: () => (this.isOpen.value = !this.isOpen.value),
        isOn: () => this.isOpen.value,
      },
      next: { name: "Next to review", keys: ["Alt+ArrowDown"], repeats: true, run: () => this.step(1) },
      previous: {
        name: "Previous to review",
        keys: ["Alt+ArrowUp"],
        repeats: true,
        run: () => this.step(-1),
      },
      comment: { name: "Pin a comment", keys: ["Shift+C"], icon: MessageSquarePlus, run: () => this.aim() },
      finish: {
        name: "Submit all, or approve all",
        keys: ["Ctrl+Enter"],
        run: () => this.finish().catch(toastError),
      },
    } satisfies Record<string, Command>;
  }

  /** What this person would most likely do with all the phases. */
  get mainAction(): "submit" | "approve" | undefined {
    const phases = this.review.value?.phases ?? [];
    if (this.review.value?.status === "rejected") return undefined;
    const isMine = ({ assignee }: Phase) => assignee === context.user.username;
    const toDo = phases.filter((each) => !each.is_gate && isToDo(each));
    if (toDo.some(isMine)) return "submit";
    if (this.mayVerify)
      return phases.every((each) => isDone(each) || each.status === "returned") ? undefined : "approve";
    return toDo.some(({ assignee }) => !assignee) ? "submit" : undefined;
  }

  /** Why approving all would not make it approved. */
  private get standingVerdict(): string | undefined {
    const returned = this.review.value?.phases.filter(({ status }) => status === "returned") ?? [];
    if (returned.some((phase) => phase.is_gate)) return "It was rejected for its quality.";
    const titles = returned.map(({ title }) => title).join(", ");
    return titles ? `Sent back, and not submitted again: ${titles}.` : undefined;
  }

  get stops(): Stop[] {
    const all = this.checks.value?.walk ?? [];
    return this.onlyChanged.value ? all.filter(({ changed }) => changed !== false) : all;
  }

  get threads(): Comment[] {
    return this.comments.value.filter(({ parent }) => parent === null);
  }

  /** Words that have been typed and not sent. They outlive the form, which goes with its tab. */
  draft(key: string): Signal<string> {
    if (!this.drafts.has(key)) this.drafts.set(key, signal(""));
    return this.drafts.get(key) as Signal<string>;
  }

  open(section: Section): void {
    [this.isOpen.value, this.section.value] = [true, section];
  }

  async act(action: Action, phases?: string[], reason = ""): Promise<boolean> {
    const { sync, replica } = this.workspace.document;
    try {
      await sync.flush();
      if (sync.unsaved.value) throw new Error("Some edits are not saved yet. Try again when they are.");
      const review = await api("POST", `${this.path}review/`, {
        action,
        phases,
        reason,
        revision: replica.revision,
      });
      this.review.value = review;
      if (review.notices.length) toast(`${review.notices.join(" ")} The rest is approved.`);
      else if (!phases) toast({ submit: "Submitted.", approve: "Approved." }[action as string] ?? "Done.");
      return true;
    } catch (error) {
      toastError(error);
      this.open("Phases");
      return false;
    }
  }

  async waive(finding: Finding, reason: string): Promise<void> {
    await api("POST", `${this.path}waivers/`, { finding: finding.key, reason });
    await this.check();
  }

  async say(text: string, parent: number | null, spot: Spot | null): Promise<void> {
    const { id } = await api("POST", `${this.path}comments/`, { text, parent, spot });
    [this.newSpot.value, this.openThread.value] = [null, parent ?? id];
    await this.load();
  }

  async changeComment({ id }: Comment, fields: Partial<Pick<Comment, "text" | "resolved">>): Promise<void> {
    await api("PATCH", `comments/${id}/`, fields);
    await this.load();
  }

  async deleteComment({ id }: Comment): Promise<void> {
    await api("DELETE", `comments/${id}/`);
    await this.load();
  }

  showStop({ id }: Stop): void {
    this.stopId.value = id;
    this.workspace.present(id);
  }

  showThread(thread: Comment): void {
    this.open("Comments");
    this.openThread.value = thread.id;
    if (thread.spot) this.workspace.visit(thread.spot);
  }

  private async finish(): Promise<void> {
    await this.load();
    if (this.mainAction) await this.act(this.mainAction);
    else toast(this.standingVerdict ?? "You have nothing to submit or approve here.");
  }

  private aim(): void {
    this.open("Comments");
    this.newSpot.value = this.newSpot.value ? null : "aiming";
  }

  private async step(by: number): Promise<void> {
    this.open("Walk");
    if (!this.checks.value) await this.check().catch(toastError);
    const { stops } = this;
    const at = stops.findIndex(({ id }) => id === this.stopId.value) + by;
    if (stops[Math.max(at, 0)]) this.showStop(stops[Math.max(at, 0)]);
    else toast(stops.length ? "That was the last one." : "There is nothing to look at.");
  }

  private async load(): Promise<void> {
    const asked = ++this.lastLoad;
    const [review, comments] = await Promise.all([
      api("GET", `${this.path}review/`),
      api("GET", `${this.path}comments/?page_size=1000`),
    ]);
    if (asked === this.lastLoad || !this.review.value)
      [this.review.value, this.comments.value] = [review, comments.results];
  }

  private async check(): Promise<void> {
    const asked = ++this.lastCheck;
    this.isChecking.value = true;
    try {
      const checks = await api("GET", `${this.path}checks/`);
      // Mending something lowers its risk, but a walk that has begun keeps its order.
      const order = this.stopId.value ? (this.checks.value?.walk.map(({ id }) => id) ?? []) : [];
      if (order.length) checks.walk.sort((a, b) => (order.indexOf(a.id) >>> 0) - (order.indexOf(b.id) >>> 0));
      if (asked === this.lastCheck || !this.checks.value) this.checks.value = checks;
    } finally {
      if (asked === this.lastCheck) this.isChecking.value = false;
    }
  }
}
