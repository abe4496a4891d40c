import { computed, effect, signal, untracked } from "@preact/signals";
import type { Vector3 } from "three";
import type { JointRecord, JointSuggestions } from "../../api-types";
import type { Op, Origin } from "../../document/patch";
import { stopAll } from "../../ui/stopping";
import { toast } from "../../ui/toasts";
import { announce } from "../../ui/undoing";
import { Answers, ask, type Question } from "../answers";
import { type Box, readBox } from "../boxes/box";
import type { Label } from "../labels";
import { nextOf } from "../panels/placing";
import type { Workspace } from "../workspace";
import { faultOf, type Joint, jointFields, type Kind, readJoint, withKind } from "./joint";
import { Player } from "./player";
import { Simulation } from "./simulation";
import { type Structure, traitsOp } from "./structure";

export interface Hit {
  value: number;
  points: Vector3[];
}

const PREVIEW_CYCLES = 2;

/** The selected part's joint, stored or suggested, and the edits to it. */
export class MotionEditor {
  readonly structure: Structure;
  readonly player: Player;
  readonly simulation: Simulation;
  readonly advice: Answers<"suggest-joints">;
  /** The selected part's joint while a handle is being dragged. */
  readonly draft = signal<Joint | undefined>(undefined);
  /** The suggestion that a person has turned to. With none, the stored joint shows, or else the best. */
  private readonly choice = signal<{ id: string; rank: number } | undefined>(undefined);
  private readonly collisions: Answers<"joint-hits">;
  private isAccepting = false;

  constructor(readonly workspace: Workspace) {
    const { scan, display } = workspace;
    this.structure = workspace.structure;
    const shown = (label: Label) => (label === this.part ? this.joint : this.structure.jointOf(label));
    this.player = new Player(scan, display.viewport, this.structure, shown);
    this.advice = new Answers(scan, "suggest-joints");
    this.collisions = new Answers(scan, "joint-hits");
    this.simulation = new Simulation(this);
  }

  /** Plays each suggestion as it comes up, and fetches the next part's, until what it returns is called. */
  use(): () => void {
    const { player } = this;
    const selected = computed(() => this.workspace.scan.active?.id);
    const previewed = computed(
      () => this.joint && (this.rank !== undefined || this.isUnchecked) && `${selected.value} ${this.rank}`,
    );
    return stopAll(
      player.use(),
      selected.subscribe(() => (this.choice.value = undefined)),
      effect(() => {
        void selected.value;
        const shouldPlay = previewed.value && !prefersReducedMotion();
        untracked(() => {
          if (player.playing.value === "all") return;
          if (shouldPlay && this.part) player.play("one", [this.part], PREVIEW_CYCLES);
          else player.rest();
        });
      }),
      effect(
        () =>
          void (this.upcoming && (!this.part || this.panel) && this.advice.get(this.question(this.upcoming))),
      ),
    );
  }

  /** The selected label, if it is a moving part. */
  get part(): Label | undefined {
    const { scan } = this.workspace;
    return scan.active && scan.faceCount(scan.active) && this.structure.isMoving(scan.active)
      ? scan.active
      : undefined;
  }

  get isUnchecked(): boolean {
    return this.part !== undefined && this.structure.isUnchecked(this.part);
  }

  get suggestions(): JointSuggestions["suggestions"] {
    return (this.part && this.advice.get(this.question(this.part))?.suggestions) ?? [];
  }

  /** Of the suggestion that is shown, if one is. */
  get rank(): number | undefined {
    const [{ part }, choice] = [this, this.choice.value];
    if (part && choice?.id === part.id) return choice.rank;
    return part && this.structure.progressOf(part) === "todo" ? 0 : undefined;
  }

  get joint(): Joint | undefined {
    const { part, rank, structure } = this;
    if (!part || this.draft.value) return this.draft.value;
    if (rank === undefined) return structure.jointOf(part);
    const fields = (this.suggestions[rank] ?? this.suggestions[0])?.joint;
    return fields && readJoint(fields, structure.upright.value);
  }

  /** The selected part's box, without its handle. */
  get panel(): Box | undefined {
    const advice = this.part && this.advice.get(this.question(this.part));
    return advice && readBox(advice.panel, this.structure.upright.value);
  }

  /** Undefined until they are known. */
  get hits(): Hit[] | undefined {
    const { part, joint } = this;
    if (!part || !joint || this.draft.value) return undefined;
    const upright = this.structure.upright.value;
    const body = { label: part.id, joint: jointFields(joint, upright) };
    return this.collisions.get({ ...this.question(part), body })?.hits.map(({ value, points }) => ({
      value: value * (joint.kind === "translation" ? upright.scale : 1),
      points: points.map((point) => upright.point(point)),
    }));
  }

  /** The part that `accept` will go to. */
  get upcoming(): Label | undefined {
    const { structure } = this;
    const { active } = this.workspace.scan;
    const all = structure.objects.flatMap((object) => [object, ...object.parts]);
    const open = structure.movingParts.filter((each) => structure.progressOf(each) !== "done");
    return nextOf(all, active, (each) => open.includes(each));
  }

  question(part: Label): Question<"suggest-joints"> {
    const { structure } = this;
    const about = structure
      .members(part)
      .map((each) => [
        each.fullName,
        structure.stamps.of([each]),
        structure.isMoving(each),
        structure.baseOf(each)?.id,
      ]);
    return { body: { label: part.id }, about };
  }

  /** With no rank, back to the stored joint. */
  choose(rank?: number): void {
    const [{ part }, count] = [this, this.suggestions.length];
    this.choice.value =
      part && count && rank !== undefined ? { id: part.id, rank: (rank + count) % count } : undefined;
  }

  change(edit: (joint: Joint) => Joint): void {
    if (this.part && this.joint) this.save(this.part, edit(this.joint));
  }

  save(part: Label, joint: Joint, origin: Origin = "human"): void {
    const fault = faultOf(joint, this.structure.jointOf(part));
    if (fault) {
      toast(fault, { isError: true });
      return;
    }
    this.edit(this.jointOps(part, jointFields(joint, this.structure.upright.value)), origin);
    this.choose();
  }

  /** Keeps the joint that is shown, and goes to the next part that needs one. */
  async accept(): Promise<void> {
    const { part, rank, structure } = this;
    const { scan, display } = this.workspace;
    if (this.isAccepting) return;
    this.isAccepting = true;
    try {
      if (part && rank !== undefined) {
        const { suggestions } = await this.advice.fetch(this.question(part));
        this.save(
          part,
          readJoint((suggestions[rank] ?? suggestions[0]).joint, structure.upright.value),
          "machine",
        );
      } else if (part && structure.progressOf(part) === "stale") this.change((joint) => joint);
    } finally {
      this.isAccepting = false;
    }
    const next = this.upcoming;
    if (part !== this.part) return;
    if (!next)
      return toast(structure.movingParts.length ? "Every moving part has its joint." : NOTHING_MOVES);
    this.player.rest();
    scan.select(next.id);
    const { panel } = await this.advice.fetch(this.question(next));
    if (scan.active === next) display.visit(next, structure.upright.value.direction(panel.front), 1.7);
  }

  async copy(mirror: boolean): Promise<void> {
    const { part } = this;
    const { scan } = this.workspace;
    if (!part || !this.joint) return;
    if (this.rank !== undefined || this.isUnchecked) this.save(part, this.joint, "machine");
    const body = { label: part.id, mirror };
    const { joints } = await ask(scan, "joint-copies", body);
    const targets = Object.keys(joints).flatMap((id) => scan.labels.value.get(id) ?? []);
    this.edit(targets.flatMap((each) => this.jointOps(each, joints[each.id])));
    toast(`${mirror ? "Mirrored" : "Copied"} to ${targets.map((each) => each.name).join(", ")}.`);
    this.showOnce(targets);
  }

  /** Takes the best suggestion of that kind, since a hinge's axis makes a poor slide. */
  setKind(kind: Kind): void {
    const best = this.suggestions.find((each) => each.joint.kind === kind);
    if (kind === this.joint?.kind) return;
    this.change((joint) =>
      best ? readJoint(best.joint, this.structure.upright.value) : withKind(joint, kind),
    );
    this.showOnce();
  }

  /** Plays the selected part through once, to show what an edit did. */
  showOnce(others: Label[] = []): void {
    if (this.part && !prefersReducedMotion()) this.player.play("one", [this.part, ...others], 1);
  }

  removeJoint(part: Label): void {
    const patch = this.edit([
      { op: "delete", kind: "joint", id: part.id },
      traitsOp(part, part.owner ? { mobility: "moving" } : {}),
    ]);
    this.announce(`Deleted the joint of ${part.fullName}.`, patch);
  }

  /** A part that is made fixed loses its joint. */
  setMobility(label: Label, mobility: string): void {
    const loses = label.owner && mobility === "fixed" && this.structure.jointOf(label);
    const patch = this.edit([
      traitsOp(label, { mobility }),
      ...(loses ? [{ op: "delete", kind: "joint", id: label.id } as Op] : []),
    ]);
    if (loses) this.announce(`${label.name} is fixed now, so its joint is gone.`, patch);
  }

  attach(part: Label, base: Label): void {
    if (!part.owner) toast(`${part.name} holds its parts, and has no base itself.`);
    else if (!this.structure.members(part).includes(base)) toast(`The base must be in ${part.owner.name}.`);
    else if (this.structure.chain(base).includes(part))
      toast(`${base.name} rides on ${part.name}, so it cannot also be its base.`, { isError: true });
    else this.edit([traitsOp(part, { base: base.id })]);
  }

  private jointOps(part: Label, joint: JointRecord): Op[] {
    const fields = { continuous: false, ...joint, stamp: this.structure.stamps.of([part]), unchecked: null };
    return [{ op: "set", kind: "joint", id: part.id, fields }, ...this.structure.baseOps(part)];
  }

  private edit(ops: Op[], origin: Origin = "human"): string {
    return this.workspace.scan.document.replica.edit(ops, origin);
  }

  private announce(text: string, patch: string): void {
    announce(this.workspace.scan.document.replica, text, patch);
  }
}

function prefersReducedMotion(): boolean {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

export const NOTHING_MOVES = "No part moves yet. Paint one in the Labels tab, such as “cabinet: door”.";
