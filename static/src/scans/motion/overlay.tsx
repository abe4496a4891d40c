import { Matrix4, type Vector3 } from "three";
import { arrowOf, pathOf } from "../../viewport/drawing";
import { nearest, shifted } from "../../viewport/handles";
import { pointIn } from "../boxes/box";
import type { Label } from "../labels";
import { Handles } from "../panels/placing";
import type { MotionEditor } from "./editor";
import { endsOf, type Joint, motionOf } from "./joint";
import type { MotionTools } from "./tools";

type Props = { editor: MotionEditor; tools: MotionTools };
const RIM = [
  [-1, 0, 1],
  [1, 0, 1],
  [0, -1, 1],
  [0, 1, 1],
];

export function MotionDrawing({ editor, tools }: Props) {
  const { part, joint, structure } = editor;
  const { scan, display } = editor.workspace;
  const { viewport } = display;
  const sketch = tools.sketch.value;
  const others = structure.movingParts.filter((each) => each !== part && !display.isHidden(each));
  return (
    <svg class="drawing" aria-hidden="true">
      <g class="raised">
        {!scan.active && others.map((each) => <OtherAxis key={each.id} editor={editor} part={each} />)}
        {scan.active && <Graph editor={editor} tools={tools} selected={scan.active} />}
        {part && joint && <JointLines editor={editor} tools={tools} part={part} joint={joint} />}
        <Handles viewport={viewport} handles={tools.handles} hovered={tools.hovered.value} />
        <path class="axis" d={pathOf(viewport, sketch)} />
        <path class="handle dot" d={pathOf(viewport, ...sketch.map((point) => [point]))} />
      </g>
    </svg>
  );
}

function posed(editor: MotionEditor, part: Label): (points: Vector3[]) => Vector3[] {
  const pose = editor.player.poseOf(editor.structure.baseOf(part)) ?? new Matrix4();
  return (points) => points.map((point) => point.clone().applyMatrix4(pose));
}

function OtherAxis({ editor, part }: { editor: MotionEditor; part: Label }) {
  const joint = editor.structure.jointOf(part);
  const { viewport } = editor.workspace.display;
  if (!joint) return null;
  const line = [joint.origin, shifted(joint.origin, joint.axis, 28 * viewport.pixelSizeAt(joint.origin))];
  return <path class="axis thin" d={arrowOf(viewport, posed(editor, part)(line))} />;
}

/** The axis, the way that the part's far edge travels from closed to open, and where it hits. */
function JointLines({ editor, tools, part, joint }: Props & { part: Label; joint: Joint }) {
  const { viewport } = editor.workspace.display;
  const [{ panel, hits }, place, { closed, open }] = [editor, posed(editor, part), endsOf(joint)];
  const tip = tools.tipOf(joint);
  const tail = joint.kind === "rotation" ? tip.clone().lerp(joint.origin, 2) : joint.origin;
  const arm = (point: Vector3) => point.clone().sub(joint.origin).cross(joint.axis).length();
  const rim = panel && joint.kind === "rotation" ? RIM.map((places) => pointIn(panel, places)) : [];
  const far = nearest(rim, (point) => -arm(point)) ?? joint.origin;
  const way = Array.from({ length: 31 }, (_, i) =>
    far.clone().applyMatrix4(motionOf(joint, closed + ((open - closed) * i) / 30)),
  );
  return (
    <>
      <path class="way" d={arrowOf(viewport, place(way))} />
      <path class="axis" d={pathOf(viewport, place([tail, tip]))} />
      <path
        class="hits"
        d={pathOf(viewport, ...place((hits ?? []).flatMap((hit) => hit.points)).map((each) => [each]))}
      />
    </>
  );
}

/** Arrows lead from each part to its base, and dashes join others that touch. */
function Graph({ editor, tools, selected }: Props & { selected: Label }) {
  const { structure } = editor;
  const { viewport } = editor.workspace.display;
  const members = structure.members(selected);
  if (editor.part && tools.current.value !== "base") return null;
  const line = (...ends: (Label | undefined)[]) => {
    const centers = ends.flatMap((each) => (each && tools.centerOf(each)) ?? []);
    return centers.length === ends.length ? centers : [];
  };
  const touching = structure.connectivity.contacts
    .map((ids) => members.filter((each) => ids.includes(each.id)))
    .filter(([a, b]) => b && structure.baseOf(a) !== b && structure.baseOf(b) !== a);
  return (
    <g data-graph>
      <path class="contact" d={pathOf(viewport, ...touching.map((pair) => line(...pair)))} />
      {members.map((each) => {
        const [from, to] = line(each, structure.baseOf(each));
        return (
          <g key={each.id} class={`link ${structure.isMoving(each) ? "moving" : ""}`} data-link={each.name}>
            {to && (
              <path
                d={pathOf(viewport, [from, to]) + arrowOf(viewport, [from, from.clone().lerp(to, 0.55)])}
              />
            )}
            <path class="node" d={pathOf(viewport, line(each))} />
          </g>
        );
      })}
    </g>
  );
}
