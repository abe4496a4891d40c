/** The posed piece and the keypoints, over the page and the model. */

import { Vector3 } from "three";
import type { Point } from "../../viewport/selection";
import type { PageView } from "../page/view";
import type { Workspace } from "../workspace";
import type { KeypointTools } from "./keypoints";
import type { Keypoint } from "./poser";

type Props = { workspace: Workspace; tools: KeypointTools };

interface DotProps {
  tools: KeypointTools;
  at?: Point;
  keypoint: Keypoint;
  number: number;
  isFaint?: boolean;
}

function Dot({ tools: { poser, isSuspect }, at, keypoint, number, isFaint }: DotProps) {
  const kinds = {
    waiting: !keypoint.point || !keypoint.pixel,
    suspect: isSuspect(keypoint),
    selected: keypoint.id === poser.selectedId.value,
    faint: isFaint,
  };
  return at ? (
    <g
      class={`keypoint ${Object.entries(kinds)
        .flatMap(([kind, isOn]) => (isOn ? kind : []))
        .join(" ")}`}
      transform={`translate(${at.x} ${at.y})`}
    >
      <circle r={4.5} />
      <text x={8} y={-7}>
        {number}
      </text>
    </g>
  ) : null;
}

function Aim({ at, kind = "" }: { at?: Point | false | null; kind?: string }) {
  return at ? <circle class={`aim ${kind}`} cx={at.x} cy={at.y} r={6} /> : null;
}

interface OverlayProps {
  page: PageView;
  pose: { overlay: string; box: number[] };
  transform?: string;
}

export function Overlay({ page, pose: { overlay, box }, transform }: OverlayProps) {
  const [corner, far] = [page.toScreen([box[0], box[1]]), page.toScreen([box[2], box[3]])];
  const size = { width: far.x - corner.x, height: far.y - corner.y };
  return (
    <image
      class="overlay"
      transform={transform}
      href={overlay}
      x={corner.x}
      y={corner.y}
      {...size}
      preserveAspectRatio="none"
    />
  );
}

/** `transform` moves the piece while it is dragged. */
export function PageMarks({
  workspace,
  tools,
  showsPiece,
  transform,
}: Props & { showsPiece: boolean; transform?: string }) {
  const { page } = workspace;
  const { poser, aim, shown, predict, predicted, positionOf, onPage } = tools;
  const [pose, guess] = [
    shown(),
    predicted() ?? (aim.value && "point" in aim.value ? predict(aim.value.point) : undefined),
  ];
  if (!workspace.target) return null;
  return (
    <>
      {pose && showsPiece && <Overlay page={page} pose={pose} transform={transform} />}
      {poser.keypoints.map((keypoint, i) => {
        const [at, projected] = [onPage(keypoint.pixel), onPage(pose?.projected[positionOf(keypoint)])];
        return (
          <g key={keypoint.id}>
            {at && projected && <line class="error" x1={at.x} y1={at.y} x2={projected.x} y2={projected.y} />}
            <Dot tools={tools} at={at} keypoint={keypoint} number={i + 1} />
          </g>
        );
      })}
      <Aim at={onPage(guess)} kind="predicted" />
      <Aim at={aim.value && "pixel" in aim.value && onPage(aim.value.pixel)} />
    </>
  );
}

export function ModelMarks({ workspace: { model }, tools }: Props) {
  const { poser, aim, onModel } = tools;
  void model.rests.value;
  return (
    <>
      {poser.keypoints.map((keypoint, i) => (
        <Dot
          tools={tools}
          key={keypoint.id}
          at={onModel(keypoint.point)}
          keypoint={keypoint}
          number={i + 1}
          isFaint={
            keypoint.point && !model.viewport.isMoving && !model.isSeen(new Vector3(...keypoint.point))
          }
        />
      ))}
      <Aim at={aim.value && "point" in aim.value && onModel(aim.value.point)} />
    </>
  );
}
