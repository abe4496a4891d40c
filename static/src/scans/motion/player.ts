import { effect, signal } from "@preact/signals";
import { Matrix4 } from "three";
import type { Viewport } from "../../viewport/viewport";
import type { Label } from "../labels";
import type { Scan } from "../scan";
import { endsOf, type Joint, motionOf } from "./joint";
import type { Structure } from "./structure";

const CYCLE_MS = 2800;

/** Poses the parts on the screen. None of this is part of the annotation. */
export class Player {
  /** The joints' values, by label id. A joint that has none is as it was scanned. */
  readonly values = signal(new Map<string, number>());
  readonly playing = signal<"one" | "all" | undefined>(undefined);
  private frame = 0;

  constructor(
    private readonly scan: Scan,
    private readonly viewport: Viewport,
    private readonly structure: Structure,
    private readonly shownJoint: (label: Label) => Joint | undefined,
  ) {}

  /** Moves the faces, until what it returns is called. */
  use(): () => void {
    const { scan, viewport } = this;
    const stop = effect(() => {
      const { matrix } = scan.surface;
      const [toMesh, poses] = [matrix.clone().invert(), new Map<number, Matrix4>()];
      for (const label of this.values.value.size ? scan.labels.value.all : []) {
        const pose = this.poseOf(label);
        if (pose) poses.set(scan.slotOf(label), pose.premultiply(toMesh).multiply(matrix));
      }
      scan.surface.move(poses);
      viewport.invalidate();
    });
    return () => {
      stop();
      this.rest();
      scan.surface.move(new Map());
      viewport.invalidate();
    };
  }

  /** How a label is moved now, through all the joints that it rides on. Undefined if it is at rest. */
  poseOf(label: Label | undefined): Matrix4 | undefined {
    const motions = (label ? this.structure.chain(label) : []).flatMap((link) => {
      const value = this.values.value.get(link.id);
      const joint = value === undefined ? undefined : this.shownJoint(link);
      return joint && value !== undefined ? [motionOf(joint, value)] : [];
    });
    return motions.length ? motions.reduce((pose, each) => pose.premultiply(each), new Matrix4()) : undefined;
  }

  /** Back and forth, starting from the scanned state. */
  play(what: "one" | "all", labels: Label[], cycles = Infinity): void {
    const began = performance.now();
    const step = () => {
      const done = (performance.now() - began) / CYCLE_MS;
      if (done >= cycles) return this.rest();
      const values = new Map<string, number>();
      for (const label of labels) {
        const joint = this.shownJoint(label);
        if (joint) values.set(label.id, swing(joint, done));
      }
      this.values.value = values;
      this.frame = requestAnimationFrame(step);
    };
    this.pause();
    this.playing.value = what;
    step();
  }

  hold(label: Label, value: number): void {
    this.pause();
    this.values.value = new Map(this.values.value).set(label.id, value);
  }

  pause(): void {
    cancelAnimationFrame(this.frame);
    this.playing.value = undefined;
  }

  rest(): void {
    this.pause();
    if (this.values.peek().size) this.values.value = new Map();
  }
}

function swing(joint: Joint, cycles: number): number {
  const { closed, open } = endsOf(joint);
  const scanned = Math.min(Math.max((joint.state - closed) / (open - closed || 1), 0), 1);
  return closed + ((open - closed) * (1 - Math.cos(Math.acos(1 - 2 * scanned) + 2 * Math.PI * cycles))) / 2;
}
