import { signal } from "@preact/signals";
import { MousePointerClick, Move3d, Rotate3d, Scaling } from "lucide-preact";
import { MathUtils, Quaternion, type Vector3 } from "three";
import { pixelsTo } from "../../viewport/drawing";
import { arc, following, type Handle, nearest, rotated, shifted, snapped } from "../../viewport/handles";
import type { Gesture, Pointer, Tool } from "../../viewport/input";
import { clickOrLook } from "../../viewport/tools/clicking";
import { HandleTools } from "../handle-tools";
import { family } from "../labels";
import { type Box, middleOfSide, namedAxes, rotatedBy, sideHit, sidesOf, stretched, withFront } from "./box";
import type { BoxEditor } from "./editor";

export const BOX_TOOLS = {
  front: {
    name: "Select, or choose the front",
    key: "V",
    icon: MousePointerClick,
    hint: "Click a side of the box to make it the front. Ctrl+click selects what is inside.",
  },
  move: { name: "Move the box", key: "G", icon: Move3d, hint: "Drag an arrow to move the box." },
  turn: { name: "Turn the box", key: "R", icon: Rotate3d, hint: "Drag a ring to turn the box." },
  resize: { name: "Resize the box", key: "E", icon: Scaling, hint: "Drag a dot to move that side." },
};
const HANDLE_PIXELS = 80;
const AXES = ["width", "depth", "height"];

/** What the pointer does in the Boxes tab. */
export class BoxTools extends HandleTools<keyof typeof BOX_TOOLS> {
  /** The number of the side that a click would make the front. */
  readonly hoveredSide = signal(-1);

  constructor(private readonly editor: BoxEditor) {
    super(editor.workspace, "front");
  }

  protected takeUp(id: keyof typeof BOX_TOOLS, select: Tool): Tool {
    return id === "front" ? this.sidePicker(select) : select;
  }

  get handles(): Handle[] {
    const { box } = this.editor;
    if (!box) return [];
    void this.viewport.moves.value;
    const size = HANDLE_PIXELS * this.viewport.pixelSizeAt(box.center);
    const axes = namedAxes(box).map((k) => box.axes[k]);
    const makers = {
      front: () => [],
      move: () => axes.map((axis, i) => this.mover(box, axis, size, AXES[i])),
      turn: () =>
        axes.map((axis, i) =>
          this.rotationHandle(box, axis, axes[(i + 1) % 3], size * (i === 2 ? 1.4 : 1), AXES[i]),
        ),
      resize: () => sidesOf(box).map((side, i) => this.resizer(box, side, size, i)),
    };
    return makers[this.current.value]();
  }

  private sidePicker(select: Tool): Tool {
    const { editor, viewport } = this;
    const { scan, display } = editor.workspace;
    const sideAt = (at: Pointer) => {
      const { box, label } = editor;
      const hit = box && !at.control ? sideHit(box, viewport.ray(at)) : undefined;
      if (!hit || !label) return undefined;
      const surface = viewport.pick(at);
      const other = surface && scan.labelAt(surface.face);
      const isCovered = surface && surface.point.distanceTo(viewport.rig.camera.position) < hit.distance;
      return isCovered && other && !family(label).includes(other) ? undefined : hit.side;
    };
    return {
      hover: (at) => {
        const side = sideAt(at);
        this.hoveredSide.value =
          side && editor.box ? sidesOf(editor.box).findIndex((each) => each.equals(side)) : -1;
      },
      leave: () => (this.hoveredSide.value = -1),
      begin(at) {
        const side = sideAt(at);
        if (!side) return select.begin?.(at);
        return clickOrLook(display.navigation, at, () => editor.change((box) => withFront(box, side)));
      },
    };
  }

  private mover(box: Box, axis: Vector3, size: number, name: string): Handle {
    const path = (by: number) => shifted(box.center, axis, by);
    return {
      id: `move-${name}`,
      line: [path(size / 6), path(size)],
      arrow: true,
      hint: `Drag to move the box along its ${name}; with Shift, by whole centimetres.`,
      begin: (start) => {
        const follow = following(this.viewport, start, (by) => path(size + by), size / 4);
        return this.drag(start, (to) => ({ ...box, center: path(inSteps(follow(to), to)), fitted: false }));
      },
    };
  }

  private resizer(box: Box, side: Vector3, size: number, number: number): Handle {
    const middle = middleOfSide(box, side);
    return {
      id: `side-${number}`,
      line: [middle],
      hint: "Drag to move this side; with Shift, by whole centimetres.",
      begin: (start) => {
        const follow = following(this.viewport, start, (by) => shifted(middle, side, by), size / 4);
        return this.drag(start, (to) => stretched(box, side, inSteps(follow(to), to)));
      },
    };
  }

  private rotationHandle(box: Box, axis: Vector3, spoke: Vector3, radius: number, name: string): Handle {
    const line = arc(shifted(box.center, spoke, radius), box.center, axis, 0, 2 * Math.PI);
    return {
      id: `turn-${name}`,
      line,
      hint: `Drag to turn the box about its ${name}; with Shift, by 15°.`,
      begin: (start) => {
        const { label } = this.editor;
        const held = nearest(line, (point) => pixelsTo(this.viewport, [point], start));
        if (!label || !held) return undefined;
        const follow = following(this.viewport, start, (by) => rotated(held, box.center, axis, by), 0.1);
        const refit = this.editor.refitter(label, box);
        return this.drag(start, (to) => {
          const angle = snapped(follow(to), MathUtils.degToRad(to.shift ? 15 : 0.5));
          return refit(rotatedBy(box, new Quaternion().setFromAxisAngle(axis, angle)));
        });
      },
    };
  }

  private drag(start: Pointer, boxAt: (to: Pointer) => Box): Gesture {
    const { editor } = this;
    const { label, draft } = editor;
    return this.drafting(start, draft, boxAt, (box) => label && editor.save(label, box));
  }
}

function inSteps(metres: number, { shift }: Pointer): number {
  return snapped(metres, shift ? 0.01 : 0.001);
}
