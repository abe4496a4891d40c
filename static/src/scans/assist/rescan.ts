import { effect, signal } from "@preact/signals";
import { Matrix4, type Vector3 } from "three";
import { api } from "../../api";
import { stored } from "../../ui/stored";
import { toast, toastError } from "../../ui/toasts";
import { announce } from "../../ui/undoing";
import { clicking } from "../../viewport/tools/clicking";
import type { Hit } from "../../viewport/viewport";
import { family, type Label } from "../labels";
import type { Triple } from "../upright";
import type { Workspace } from "../workspace";
import { exchange } from "./identities";
import { OtherScan, type Showing, type Sibling } from "./other-scan";
import { Review } from "./review";

export const PAIRS = 3;
const CARRYING = "Labels from another scan";

/** This scan beside another of its scene: aligning them, carrying labels over, and matching by hand. */
export class Rescan {
  /** The scene's other scans, the most labelled first; null until they are known. */
  readonly siblings = signal<Sibling[] | null>(null);
  readonly other = signal<OtherScan | null>(null);
  readonly showing = stored<Showing>("other-scan", "beside");
  readonly carrying: Review;
  readonly fitting: Review;
  /** The points picked so far in the other scan and in this one, while pairs are being picked. */
  readonly picked = signal<[Vector3[], Vector3[]] | null>(null);
  /** The label that was clicked in the other scan, and waits for its match in this one. */
  readonly matching = signal<Label | null>(null);
  private readonly opened = new Map<string, Promise<OtherScan>>();
  private readonly sourceId = signal(0);
  private pairs: [Triple, Triple][] = [];

  constructor(private readonly workspace: Workspace) {
    this.carrying = new Review(workspace, "rescan");
    this.fitting = new Review(workspace);
    effect(() => {
      const [other, overlay] = [this.other.value, this.carrying.proposal.value?.overlay];
      const isUsed = overlay && overlay.scan === other?.about.id && !this.picked.value;
      if (other) other.alignment.value = isUsed ? new Matrix4().fromArray(overlay.matrix).transpose() : null;
    });
    // The other view shows that scan as the proposal saw it.
    this.carrying.proposal.subscribe((proposal) => {
      if (proposal) this.findSiblings().then(() => this.showSource(), toastError);
    });
    effect(() => {
      if (this.fitting.proposal.value && !this.fitting.rows.value.length) this.fitting.close();
    });
  }

  get review(): Review {
    return this.fitting.isOpen ? this.fitting : this.carrying;
  }

  get source(): Sibling | undefined {
    return this.siblings.value?.find(({ id }) => id === this.sourceId.value);
  }

  /** Finds the scene's other scans, and takes up the last proposal if it still holds, or asks for one. */
  async start(): Promise<void> {
    const { carrying } = this;
    const siblings = await this.findSiblings();
    if (!siblings.length) return carrying.close();
    if (carrying.isOpen) await carrying.check();
    else await carrying.resume(CARRYING);
    const wanted = this.sourceId.value || carrying.proposal.value?.overlay?.scan;
    const known = siblings.find(({ id }) => id === wanted);
    if (!known) this.choose(siblings[0].id);
    else {
      this.sourceId.value = known.id;
      if (carrying.outdated || !carrying.isOpen) carrying.askAgain();
      this.showSource();
    }
  }

  choose(id: number): void {
    [this.sourceId.value, this.other.value, this.matching.value] = [id, null, null];
    this.carry();
    this.showSource();
  }

  private async findSiblings(): Promise<Sibling[]> {
    const { id } = this.workspace.scan;
    const { scene } = await api("GET", `scans/${id}/`);
    const { results } = await api("GET", `scans/?scene=${scene}&page_size=100`);
    this.siblings.value = results.filter((each) => each.id !== id).sort((a, b) => b.progress - a.progress);
    return this.siblings.value;
  }

  private showSource(): void {
    const { source } = this;
    if (!source) return;
    const key = `${source.id} ${source.face_count}`; // it may have got finer triangles
    const opening = this.opened.get(key) ?? OtherScan.open(this.workspace, source);
    this.opened.set(key, opening);
    opening
      .then((other) => {
        other.input.use(clicking(other, (hit) => this.clickThere(other, hit)));
        if (this.sourceId.value === source.id) this.other.value = other;
        return other.catchUp(source);
      })
      .catch((error) => this.opened.delete(key) && toastError(error));
  }

  carry(pairs: [Triple, Triple][] = []): void {
    [this.pairs, this.picked.value] = [pairs, null];
    this.fitting.close();
    void this.carrying.ask(CARRYING, { task: "rescan", source: this.sourceId.value, pairs });
  }

  fitJoint(): void {
    const part = this.workspace.scan.active;
    const between = { source: this.sourceId.value, pairs: this.pairs };
    if (part?.owner)
      void this.fitting.ask("Joint from two states", { task: "joint", ...between, label: part.id });
    else toast("Click a part that is painted in both scans first.");
  }

  togglePicking(): void {
    this.picked.value = this.picked.value ? null : [[], []];
    this.matching.value = null;
    if (this.picked.value) this.showing.value = "beside";
  }

  clickHere({ face, point }: Hit): void {
    const [{ scan }, wanted, row] = [this.workspace, this.matching.value, this.review.rowAt(face)];
    if (this.picked.value) this.pick(1, point);
    else if (wanted) this.match(face, wanted);
    else {
      this.review.focus(row?.item ?? null, false);
      scan.select(scan.labelAt(face)?.id ?? null);
    }
  }

  private clickThere(other: OtherScan, { face, point }: Hit): void {
    if (this.picked.value) this.pick(0, point);
    else this.matching.value = other.labelAt(face) ?? null;
  }

  /** A side that is ahead of the other has its last point moved, so that the pairs stay in step. */
  private pick(side: 0 | 1, point: Vector3): void {
    const picked = [...(this.picked.value ?? [[], []])] as [Vector3[], Vector3[]];
    picked[side] = [...picked[side].slice(0, picked[1 - side].length), point];
    this.picked.value = picked;
    if (picked.every(({ length }) => length === PAIRS)) {
      this.carry(picked[0].map((there, i) => [there.toArray(), picked[1][i].toArray()]));
    }
  }

  /** Gives what lies at the face the identity of a label of the other scan. */
  private match(face: number, wanted: Label): void {
    const { workspace, carrying } = this;
    const { scan, toolbox } = workspace;
    if (carrying.outdated) {
      toast(`${carrying.outdated} Press Enter to propose again first.`);
      return;
    }
    const clicked = carrying.rowAt(face);
    const competing = carrying.rows.value.filter(
      ({ item, ops }) => ops.length && item.label === (wanted.owner ?? wanted).id,
    );
    this.matching.value = null;
    if (clicked) carrying.accept([...new Set([clicked, ...competing])]);
    const found = scan.labelAt(face);
    if (!found) {
      scan.select(wanted.id);
      toolbox.current.value = "smart";
      addEventListener("hashchange", () => toolbox.smart.click(face, false), { once: true });
      location.hash = "#labels";
      return;
    }
    const areSiblings = found.owner && found.owner === wanted.owner;
    const [from, to] = areSiblings ? [found, wanted] : [found.owner ?? found, wanted.owner ?? wanted];
    if (from === to) toast(`That is ${to.fullName} in both scans.`);
    else if (!scan.isPainted(to) || !scan.isUsedElsewhere(from)) workspace.outline.merge(from, to);
    else if (!workspace.outline.refusesLocked(...family(from), ...family(to))) {
      const patch = scan.edit(exchange(scan, from, to));
      announce(
        scan.document.replica,
        `${from.fullName} and ${to.fullName} traded places in this scan.`,
        patch,
      );
    }
  }
}
