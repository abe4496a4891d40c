import { signal } from "@preact/signals";
import { Box as BoxIcon, Hand, MousePointer2, Spline, Waypoints } from "lucide-preact";
import { Plane, Vector3 } from "three";
import { pixelsTo } from "../../viewport/drawing";
import { following, type Handle, nearest, REACH_PIXELS, shifted, snapped } from "../../viewport/handles";
import type { Gesture, Pointer, Tool } from "../../viewport/input";
import { clickOrDrag, clickOrLook } from "../../viewport/tools/clicking";
import { type Box, edgesOf, pointIn, sidesOf } from "../boxes/box";
import { HandleTools } from "../handle-tools";
import type { Label } from "../labels";
import type { MotionEditor } from "./editor";
import { alongLine, draggedTo, type Joint, motionOf, UNITS } from "./joint";

export const MOTION_TOOLS = {
  adjust: {
    name: "Select and adjust",
    key: "V",
    icon: MousePointer2,
    hint: "Click a part to select it. Drag a dot to move or aim the axis.",
  },
  limits: {
    name: "Drag the part to its limits",
    key: "G",
    icon: Hand,
    hint: "Drag the part as far as it opens. If it was scanned open, Shift+drag it shut.",
  },
  edge: { name: "Axis from an edge", key: "E", icon: BoxIcon, hint: "Click an edge of the part's box." },
  points: {
    name: "Axis from two points",
    key: "T",
    icon: Spline,
    hint: "Click two points of the surface that lie on the axis.",
  },
  base: {
    name: "Choose the base",
    key: "B",
    icon: Waypoints,
    hint: "Click the part that the selected one is attached to, or drag from a dot to its base.",
  },
};
const AXIS_PIXELS = 110;
const PLACES = [-1, 0, 1];

/** What the pointer does in the Motion tab. */
export class MotionTools extends HandleTools<keyof typeof MOTION_TOOLS> {
  /** A line that is being drawn. */
  readonly sketch = signal<Vector3[]>([]);

  constructor(private readonly editor: MotionEditor) {
    super(editor.workspace, "adjust");
  }

  protected takeUp(id: keyof typeof MOTION_TOOLS, select: Tool): Tool {
    this.sketch.value = [];
    if (id !== "adjust") this.editor.player.rest();
    if (id === "limits") return this.dragger(select);
    if (id === "points") return this.pointPicker(select);
    return id === "base" ? this.basePicker(select) : select;
  }

  get handles(): Handle[] {
    const { joint, panel, player, part, structure } = this.editor;
    const id = this.current.value;
    if (id === "base") return this.nodes();
    // Handles are where the joint was scanned, so they wait while its base is moved.
    if (!joint || !part || player.poseOf(structure.baseOf(part))) return [];
    if (id === "edge") return panel ? edgesOf(panel).map((edge, i) => this.edge(edge, i, panel)) : [];
    return id === "adjust" ? [this.originHandle(joint), this.axisHandle(joint)] : [];
  }

  /** Where the arrow of a joint's axis ends. */
  tipOf({ origin, axis }: Joint): Vector3 {
    void this.viewport.moves.value;
    return shifted(origin, axis, AXIS_PIXELS * this.viewport.pixelSizeAt(origin));
  }

  centerOf(label: Label): Vector3 | undefined {
    const { structure, player } = this.editor;
    const [stored, pose] = [structure.connectivity.centers[label.id], player.poseOf(label)];
    const center = stored && structure.upright.value.point(stored);
    return center && pose ? center.applyMatrix4(pose) : center;
  }

  private originHandle(joint: Joint): Handle {
    const { viewport } = this;
    const { panel } = this.editor;
    const onFace = panel ? PLACES.flatMap((a) => PLACES.map((b) => pointIn(panel, [a, b, 1]))) : [];
    const originAt = (to: Pointer) =>
      (to.shift ? undefined : nearest(onFace, (point) => pixelsTo(viewport, [point], to), REACH_PIXELS)) ??
      viewport.pick(to)?.point ??
      this.onScreenPlane(to, joint.origin);
    return {
      id: "origin",
      line: [joint.origin],
      hint: "Drag to move the axis. It snaps to the part's corners and edges, unless you hold Shift.",
      begin: (start) => this.drag(start, (to) => ({ ...joint, origin: originAt(to) })),
    };
  }

  private axisHandle(joint: Joint): Handle {
    const { panel } = this.editor;
    const [tip, usual] = [this.tipOf(joint), panel ? sidesOf(panel) : []];
    const axisAt = (to: Pointer) => {
      const miss = (axis: Vector3) => pixelsTo(this.viewport, [this.tipOf({ ...joint, axis })], to);
      const free = this.onScreenPlane(to, tip).sub(joint.origin).normalize();
      return (to.shift ? undefined : nearest(usual, miss, 2.5 * REACH_PIXELS)) ?? free;
    };
    return {
      id: "axis",
      line: [tip],
      hint: "Drag to aim the axis. It snaps to the part's sides, unless you hold Shift.",
      begin: (start) => this.drag(start, (to) => ({ ...joint, axis: axisAt(to) })),
    };
  }

  private edge(line: Vector3[], number: number, panel: Box): Handle {
    return {
      id: `edge-${number}`,
      line,
      hint: "Click to put the axis on this edge. A sliding part goes toward the end that you click.",
      begin: (at) => {
        const [to, from] = line.toSorted(
          (a, b) => pixelsTo(this.viewport, [a], at) - pixelsTo(this.viewport, [b], at),
        );
        return this.clickOrLook(at, () => this.setAxis(from, to, panel));
      },
    };
  }

  private setAxis(from: Vector3, to: Vector3, panel: Box | undefined): void {
    const { editor } = this;
    editor.change((joint) => alongLine(joint, from, to, panel?.center ?? from, panel?.front ?? joint.axis));
    this.current.value = "adjust";
    editor.showOnce();
  }

  private pointPicker(select: Tool): Tool {
    let first: Vector3 | undefined;
    const { editor, viewport, sketch } = this;
    const show = (point?: Vector3) => (sketch.value = [first ?? [], point ?? []].flat());
    return {
      hover: (at) => show(editor.joint && viewport.pick(at)?.point),
      leave: () => show(),
      begin: (at) => {
        const point = viewport.pick(at)?.point;
        if (!editor.joint || !point) return select.begin?.(at);
        const click = () => {
          if (first) this.setAxis(first, point, editor.panel);
          else [first, sketch.value] = [point, [point]];
        };
        return this.clickOrLook(at, click);
      },
    };
  }

  private dragger(select: Tool): Tool {
    const { editor, viewport } = this;
    const { player, structure } = editor;
    return {
      begin: (start) => {
        const { part, joint } = editor;
        const hit = viewport.pick(start);
        const held = hit && editor.workspace.scan.labelAt(hit.face);
        if (!part || !joint || !held || !structure.chain(held).includes(part)) return select.begin?.(start);
        const from = player.values.value.get(part.id) ?? joint.state;
        const path = (by: number) => hit.point.clone().applyMatrix4(motionOf(joint, joint.state + by));
        const { step } = UNITS[joint.kind];
        const follow = following(viewport, start, path, 4 * step);
        const valueAt = (to: Pointer) => {
          const value = from + follow(to);
          const isNearSquare =
            joint.kind === "rotation" && Math.abs(value - snapped(value, Math.PI / 2)) < 4 * step;
          return snapped(value, isNearSquare ? Math.PI / 2 : step);
        };
        player.pause();
        return clickOrDrag(start, () => {}, {
          move: (to) => player.hold(part, valueAt(to)),
          end(at) {
            const value = valueAt(at);
            player.rest();
            if (Math.abs(value - joint.state) >= step)
              editor.save(part, draggedTo(joint, value, start.shift));
          },
          cancel: () => player.rest(),
        });
      },
    };
  }

  private basePicker(select: Tool): Tool {
    const { scan } = this.editor.workspace;
    return {
      begin: (at) => {
        const base = this.labelAt(at);
        if (!base || at.control || !scan.active?.owner) return select.begin?.(at);
        return this.clickOrLook(at, () => this.clickBase(base));
      },
    };
  }

  private clickBase(base: Label): void {
    const { scan } = this.editor.workspace;
    const { active } = scan;
    if (!active?.owner || active.owner !== (base.owner ?? base)) scan.select(base.id);
    else if (active !== base) this.editor.attach(active, base);
  }

  private nodes(): (Handle & { label: Label })[] {
    const { editor, sketch } = this;
    const { active } = editor.workspace.scan;
    return (active ? editor.structure.members(active) : []).flatMap((label) => {
      const center = this.centerOf(label);
      if (!center) return [];
      const link: Gesture = {
        move: (to) => (sketch.value = [center, this.onScreenPlane(to, center)]),
        end: (at) => {
          const onNode = nearest(this.nodes(), ({ line }) => pixelsTo(this.viewport, line, at), REACH_PIXELS);
          const base = onNode?.label ?? this.labelAt(at);
          sketch.value = [];
          if (base && base !== label) editor.attach(label, base);
        },
        cancel: () => (sketch.value = []),
      };
      const begin = (at: Pointer) => clickOrDrag(at, () => this.clickBase(label), link);
      return { id: label.fullName, label, line: [center], hint: `${label.name}: drag to its base.`, begin };
    });
  }

  private drag(start: Pointer, jointAt: (to: Pointer) => Joint): Gesture {
    const { editor } = this;
    const { part, draft } = editor;
    editor.player.rest();
    return this.drafting(start, draft, jointAt, (joint) => part && editor.save(part, joint));
  }

  private clickOrLook(at: Pointer, click: () => void): Gesture {
    return clickOrLook(this.editor.workspace.display.navigation, at, click);
  }

  private labelAt({ x, y }: Pointer): Label | undefined {
    const face = this.viewport.visibleFaces.faceAt(x, y);
    return face < 0 ? undefined : this.editor.workspace.scan.labelAt(face);
  }

  /** The point under the pointer that is as far away as another. */
  private onScreenPlane(at: Pointer, like: Vector3): Vector3 {
    const plane = new Plane().setFromNormalAndCoplanarPoint(this.viewport.rig.forward, like);
    return this.viewport.ray(at).intersectPlane(plane, new Vector3()) ?? like.clone();
  }
}
