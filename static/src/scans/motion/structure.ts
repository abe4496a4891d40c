import { computed } from "@preact/signals";
import type { Category, Connectivity, JointRecord, TraitsRecord } from "../../api-types";
import type { Op } from "../../document/patch";
import { Answers } from "../answers";
import { family, type Label, REMOVE } from "../labels";
import type { Progress } from "../panels/placing";
import type { Scan } from "../scan";
import { Stamps } from "../stamps";
import { Upright } from "../upright";
import { type Joint, readJoint } from "./joint";
import { partMoves } from "./mobility";

/** What moves, and what rides on what: as people set it, and otherwise by the vocabulary and by contact. */
export class Structure {
  readonly stamps: Stamps;
  readonly upright;
  readonly answers: Answers<"connectivity">;
  private readonly joints;
  private readonly traits;
  private readonly question;
  private readonly outcome;
  private latest: Connectivity = { centers: {}, contacts: [], bases: {} };

  constructor(
    private readonly scan: Scan,
    private readonly vocabulary: Category[],
  ) {
    this.stamps = new Stamps(scan);
    this.upright = computed(() => new Upright(scan.frame.value));
    this.answers = new Answers(scan, "connectivity");
    this.joints = scan.document.replica.watch<JointRecord>("joint");
    this.traits = scan.document.replica.watch<TraitsRecord>("traits");
    this.question = computed(() => ({
      about: this.objects
        .filter((object) => object.parts.length)
        .flatMap(family)
        .map((each) => [
          each.id,
          each.owner?.id,
          this.stamps.of([each]),
          this.isMoving(each),
          this.traitsOf(each).base,
        ]),
    }));
    this.outcome = computed(() => this.answers.outcome(this.question.value));
  }

  get objects(): Label[] {
    return this.scan.labels.value.objects.filter(
      (each) => each.category !== REMOVE && this.scan.isPainted(each),
    );
  }

  get movingParts(): Label[] {
    return this.objects.flatMap((each) => this.members(each)).filter((each) => this.isMoving(each));
  }

  /** The last that came, while a newer one is awaited. */
  get connectivity(): Connectivity {
    const outcome = this.outcome.value;
    if (outcome && !(outcome instanceof Error)) this.latest = outcome;
    return this.latest;
  }

  /** Of a label's object, those that have faces. */
  members(label: Label): Label[] {
    return family(label.owner ?? label).filter((each) => this.scan.faceCount(each) > 0);
  }

  traitsOf(label: Label): TraitsRecord {
    return this.traits.value.get(label.id) ?? {};
  }

  jointOf(label: Label): Joint | undefined {
    const fields = this.joints.value.get(label.id);
    return fields?.axis && readJoint(fields, this.upright.value);
  }

  /** An object's. */
  mobilityOf(label: Label): string {
    return this.traitsOf(label).mobility ?? this.entry(label)?.mobility ?? "movable";
  }

  isMoving(label: Label): boolean {
    if (this.joints.value.has(label.id)) return true;
    if (!label.owner) return false;
    return partMoves(this.vocabulary, label.owner.category, label.category, this.traitsOf(label).mobility);
  }

  /** Of a moving part. */
  progressOf(label: Label): Progress {
    const [fields, now] = [this.joints.value.get(label.id), this.stamps.of([label])];
    return !fields ? "todo" : (fields.stamp ?? now) === now && !fields.unchecked ? "done" : "stale";
  }

  isUnchecked(label: Label): boolean {
    return Boolean(this.joints.value.get(label.id)?.unchecked);
  }

  baseOf(label: Label): Label | undefined {
    const labels = this.scan.labels.value;
    const chosen = labels.get(this.traitsOf(label).base);
    // A part that was moved in another scan has left the base that is stored in this one.
    const members = family(label.owner ?? label);
    if (chosen && members.some(({ id }) => id === chosen.id) && this.scan.faceCount(chosen)) return chosen;
    return members.find(({ id }) => id === this.connectivity.bases[label.id]) ?? label.owner;
  }

  /** The parts that are attached to a part, directly or not. Offline, only those that are known to be. */
  async ridersOf(part: Label): Promise<Label[]> {
    const others = part.owner?.parts.filter((each) => each !== part) ?? [];
    if (others.length) await this.answers.fetch(this.question.value).catch(() => {});
    return others.filter((each) => this.chain(each).some(({ id }) => id === part.id));
  }

  /** A label, its base, that one's base, and so on. */
  chain(label: Label): Label[] {
    const links = [label];
    for (let base = this.baseOf(label); base && !links.includes(base); base = this.baseOf(base))
      links.push(base);
    return links;
  }

  /** Stores what a part and its riders are attached to, so that a later repaint cannot change how they move. */
  baseOps(part: Label): Op[] {
    const affected = this.members(part).filter((each) => this.chain(each).includes(part));
    return affected.flatMap((each) => {
      const base = this.baseOf(each);
      const isKnown = base && this.connectivity.bases[each.id] === base.id && !this.traitsOf(each).base;
      return isKnown ? [traitsOp(each, { base: base.id })] : [];
    });
  }

  private entry(label: Label): Category | undefined {
    return this.vocabulary.find((each) => each.name === label.category);
  }
}

export function traitsOp(label: Label, fields: TraitsRecord): Op {
  return { op: "set", kind: "traits", id: label.id, fields: { ...fields } };
}
