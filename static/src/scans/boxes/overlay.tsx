import type { Vector3 } from "three";
import { arrowOf, pathOf, segmentsOf } from "../../viewport/drawing";
import { shifted } from "../../viewport/handles";
import { css } from "../../viewport/palette";
import type { Viewport } from "../../viewport/viewport";
import { Handles } from "../panels/placing";
import { type Box, edgesOf, middleOfSide, outlineOfSide, sidesOf } from "./box";
import type { BoxEditor } from "./editor";
import type { BoxTools } from "./tools";

export function BoxDrawing({ editor, tools }: { editor: BoxEditor; tools: BoxTools }) {
  const { display } = editor.workspace;
  const { viewport } = display;
  const { box, label } = editor;
  const others = editor.objectBoxes().filter(([each]) => each !== label && !display.isHidden(each));
  const hovered = box && sidesOf(box)[tools.hoveredSide.value];
  return (
    <svg class="drawing" aria-hidden="true">
      {others.map(([each, other]) => (
        <path
          key={each.id}
          data-box={each.fullName}
          class={`${editor.progressOf(each)} ${box ? "faint" : ""}`}
          stroke={css(display.colorOf(each))}
          d={
            pathOf(viewport, ...edgesOf(other)) + arrowOf(viewport, pointer(viewport, other, other.front, 24))
          }
        />
      ))}
      {box && label && (
        <g class="raised">
          <path class="front-side" d={pathOf(viewport, outlineOfSide(box, box.front))} />
          {hovered && <path class="hovered-side" d={pathOf(viewport, outlineOfSide(box, hovered))} />}
          <path
            data-box={label.fullName}
            class={editor.progressOf(label)}
            d={pathOf(viewport, ...edgesOf(box))}
          />
          <Direction viewport={viewport} box={box} name="front" />
          <Direction viewport={viewport} box={box} name="up" />
          <Handles viewport={viewport} handles={tools.handles} hovered={tools.hovered.value} />
        </g>
      )}
    </svg>
  );
}

function pointer(viewport: Viewport, box: Box, side: Vector3, pixels: number): Vector3[] {
  const from = middleOfSide(box, side);
  return [from, shifted(from, side, pixels * viewport.pixelSizeAt(from))];
}

function Direction({ viewport, box, name }: { viewport: Viewport; box: Box; name: "front" | "up" }) {
  const at = segmentsOf(viewport, pointer(viewport, box, box[name], 88).slice(1))[0]?.[0];
  return (
    <g class={`direction ${name}`}>
      <path d={arrowOf(viewport, pointer(viewport, box, box[name], 64))} />
      {at && <text {...at}>{name}</text>}
    </g>
  );
}
