import type { Vector3 } from "three";
import type { Viewport } from "../../viewport/viewport";

interface Props {
  viewport: Viewport;
  pins: { at: Vector3; text: string; isAgainst?: boolean }[];
  lines?: Vector3[][];
}

/** Small signs and lines over the canvas, at points of the scan. */
export function Pins({ viewport, pins, lines = [] }: Props) {
  void viewport.moves.value;
  const { camera, forward } = viewport.rig;
  const isAhead = (point: Vector3) => point.clone().sub(camera.position).dot(forward) > camera.near;
  const pixel = (point: Vector3) => Object.values(viewport.project(point)).join(",");
  return (
    <svg class="cursor pins" aria-hidden="true">
      {lines
        .filter((line) => line.every(isAhead))
        .map((line, i) => (
          <polyline key={i} points={line.map(pixel).join(" ")} />
        ))}
      {pins
        .filter(({ at }) => isAhead(at))
        .map(({ at, text, isAgainst }, i) => (
          <g key={i} class={isAgainst ? "against" : ""} transform={`translate(${pixel(at)})`}>
            <circle r="7" />
            <text>{text}</text>
          </g>
        ))}
    </svg>
  );
}
