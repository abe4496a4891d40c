/** The front view's picture, with its outlines and what the pointer does to them. */

import { useSignal } from "@preact/signals";
import { useMemo, useRef } from "preact/hooks";
import type { Front } from "../../api-types";
import type { FrontEditor } from "./editor";
import { type Bounds, drawn, moveSeam, type Outline, outlineAt, type Point } from "./outlines";

/** Pixels within which the pointer is on a seam, and that it must move for a drag. */
const REACH = 6;
const MOST_ZOOM = 12;

/** SVG's y runs downward, so every height is negated. */
export function FrontCanvas({ editor, front }: { editor: FrontEditor; front: Front }) {
  const svg = useRef<SVGSVGElement>(null);
  const whole = useMemo(() => padded(front.bounds), [front]);
  const picture = useMemo(() => `data:image/webp;base64,${front.picture}`, [front]);
  const shown = useSignal(whole);
  const drag = useRef<(to: Point) => void>(undefined);
  const [outlines, { seam, target }] = [editor.outlines.value, editor];

  function locate({ clientX, clientY }: MouseEvent) {
    const toPlaces = svg.current?.getScreenCTM()?.inverse() ?? new DOMMatrix();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toPlaces);
    return (editor.pointer.value = { at: [x, -y] as Point, reach: REACH * toPlaces.a });
  }

  function press(event: PointerEvent) {
    if (event.button) return;
    const { at: from, reach } = locate(event);
    const [before, tool] = [editor.outlines.value, editor.tool.value];
    const edges = event.shiftKey ? editor.seam.slice(0, 1) : editor.seam;
    let hasBegun = false;
    editor.selected.value = outlineAt(before, from);
    svg.current?.setPointerCapture(event.pointerId);
    drag.current = (to) => {
      // Escape has ended it.
      if (hasBegun && !editor.dragged.value) return;
      if (!hasBegun && Math.hypot(to[0] - from[0], to[1] - from[1]) < reach / 2) return;
      hasBegun = true;
      const made = drawn(from, to, tool === "circle");
      editor.dragged.value = edges.length ? moveSeam(before, edges, to) : made ? [...before, made] : before;
    };
  }

  function release() {
    const dragged = editor.dragged.value;
    const isDrawn = dragged && dragged.length > (editor.draft.value?.states.at(-1)?.length ?? 0);
    drag.current = undefined;
    if (dragged) editor.change(dragged);
    if (isDrawn) editor.selected.value = dragged.length - 1;
  }

  function zoom(event: WheelEvent) {
    event.preventDefault();
    const [{ at }, now] = [locate(event), shown.value];
    const share = (now[2] - now[0]) / (whole[2] - whole[0]);
    const next = Math.max(share * Math.exp(event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), 1 / MOST_ZOOM);
    const scaled = now.map((edge, side) => at[side % 2] + ((edge - at[side % 2]) * next) / share);
    shown.value = next >= 1 ? whole : (scaled as Bounds);
  }

  const { x, y, width, height } = boxOf(shown.value);
  const cursor = seam.length ? (seam[0].side % 2 ? "row-resize" : "col-resize") : "crosshair";
  return (
    <svg
      ref={svg}
      class="front-canvas"
      role="img"
      aria-label="The object's side, with the outlines of its parts"
      viewBox={`${x} ${y} ${width} ${height}`}
      style={{ cursor }}
      onPointerDown={press}
      onPointerMove={(event) => {
        const { at } = locate(event);
        drag.current?.(at);
      }}
      onPointerUp={release}
      onPointerCancel={() => (editor.dragged.value = null)}
      onPointerLeave={() => (editor.pointer.value = null)}
      onWheel={zoom}
    >
      <image href={picture} {...boxOf(front.bounds)} preserveAspectRatio="none" />
      {outlines.map((outline, i) => (
        <OutlineShape key={i} outline={outline} isTarget={i === target && !seam.length} />
      ))}
      {seam.map(({ index, side }) => {
        const { bounds } = outlines[index];
        const [x1, y1, x2, y2] = bounds.with((side + 2) % 4, bounds[side]);
        return <line key={index} class="seam" x1={x1} y1={-y1} x2={x2} y2={-y2} />;
      })}
    </svg>
  );
}

/** As in a joiner's drawing: a door's two lines meet at its hinge, and a drawer is crossed out. */
function OutlineShape({
  outline: { bounds, opens, is_round },
  isTarget,
}: {
  outline: Outline;
  isTarget: boolean;
}) {
  const box = boxOf(bounds);
  const sign = {
    left: "M1 0L0 .5L1 1",
    right: "M0 0L1 .5L0 1",
    top: "M0 1L.5 0L1 1",
    bottom: "M0 0L.5 1L1 0",
    drawer: "M0 0L1 1M1 0L0 1",
    fixed: "",
  }[opens];
  const hinge = { left: "M0 0V1", right: "M1 0V1", top: "M0 0H1", bottom: "M0 1H1" }[opens as string];
  return (
    <g
      class={`outline ${isTarget ? "target" : ""}`}
      data-opens={opens}
      transform={`translate(${box.x} ${box.y}) scale(${box.width} ${box.height})`}
    >
      <rect width="1" height="1" rx={is_round ? 0.5 : 0} />
      <path class="sign" d={sign} />
      {hinge && <path class="hinge" d={hinge} />}
    </g>
  );
}

function boxOf([left, bottom, right, top]: Bounds) {
  return { x: left, y: -top, width: right - left, height: top - bottom };
}

function padded(bounds: Bounds): Bounds {
  const margin = 0.04 * Math.max(bounds[2] - bounds[0], bounds[3] - bounds[1]);
  return bounds.map((edge, side) => edge + (side < 2 ? -margin : margin)) as Bounds;
}
