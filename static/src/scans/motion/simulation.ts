import { signal } from "@preact/signals";
import { api } from "../../api";
import type { InsideRecord, Job, PhysicsRecord, Trial, TrialFinding } from "../../api-types";
import { finished } from "../../jobs";
import { Answers, type Question } from "../answers";
import type { Label } from "../labels";
import type { MotionEditor } from "./editor";
import { endsOf, type Joint, jointFields } from "./joint";

/** How the scan will behave in a simulator: the parts' insides, the labels' physics, and a trial in MuJoCo. */
export class Simulation {
  readonly insides: Answers<"inside">;
  readonly defaults: Answers<"default-physics">;
  readonly running = signal<Pick<Job, "progress" | "message"> | undefined>(undefined);
  readonly trial = signal<Trial | undefined>(undefined);
  private readonly typedInsides;
  private readonly typedPhysics;

  constructor(readonly editor: MotionEditor) {
    const { scan } = editor.workspace;
    this.insides = new Answers(scan, "inside");
    this.defaults = new Answers(scan, "default-physics");
    this.typedInsides = scan.document.replica.watch<InsideRecord>("inside");
    this.typedPhysics = scan.document.replica.watch<PhysicsRecord>("physics");
  }

  /** Whether the scan has been edited since the trial. */
  get isTrialOutdated(): boolean {
    const { replica } = this.editor.workspace.scan.document;
    void replica.version.value;
    return replica.revision > (this.trial.value?.revision ?? Infinity);
  }

  insideOf(part: Label): InsideRecord {
    return this.typedInsides.value.get(part.id) ?? {};
  }

  physicsOf(label: Label): PhysicsRecord {
    return this.typedPhysics.value.get(label.id) ?? {};
  }

  insideQuestion(part: Label, joint: Joint): Question<"inside"> {
    const { structure } = this.editor;
    const { off: _, ...sizes } = this.insideOf(part);
    return {
      body: { label: part.id, joint: jointFields(joint, structure.upright.value) },
      about: [this.editor.question(part).about, sizes, structure.mobilityOf(part.owner ?? part)],
    };
  }

  defaultsQuestion(label: Label): Question<"default-physics"> {
    const object = label.owner ?? label;
    const { scan } = this.editor.workspace;
    void scan.document.replica.version.value;
    const records = [scan.record("box", object), scan.record("joint", label)];
    return {
      body: { label: label.id },
      about: [this.editor.question(label).about, records, label.owner && this.physicsOf(object)],
    };
  }

  /** A null goes back to what is proposed. The part opens, to show the result. */
  setInside(part: Label, fields: { [Name in keyof InsideRecord]: InsideRecord[Name] | null }): void {
    const { player, structure } = this.editor;
    this.set("inside", part, fields);
    const joint = structure.jointOf(part);
    if (joint && !player.playing.value) player.hold(part, endsOf(joint).open);
  }

  setPhysics(label: Label, fields: PhysicsRecord): void {
    this.set("physics", label, fields);
  }

  async runTrial(): Promise<void> {
    const { scan } = this.editor.workspace;
    if (this.running.value) return;
    this.running.value = { progress: 0, message: "Saving" };
    try {
      await scan.document.sync.flush();
      await finished(await api("POST", `scans/${scan.id}/trial/`), (job) => (this.running.value = job));
      this.trial.value = (await api("GET", `scans/${scan.id}/trial/`)).trial ?? undefined;
    } finally {
      this.running.value = undefined;
    }
  }

  /** Goes to its label. A part that is blocked is shown where it stops. */
  visit({ label: id, value }: TrialFinding): void {
    const { scan, display } = this.editor.workspace;
    const label = scan.labels.value.get(id);
    if (!label) return;
    scan.select(id);
    display.visit(label, undefined, 2);
    if (value !== null) this.editor.player.hold(label, value);
  }

  private set(kind: string, { id }: Label, fields: object): void {
    this.editor.workspace.scan.document.replica.edit([{ op: "set", kind, id, fields: { ...fields } }]);
  }
}
