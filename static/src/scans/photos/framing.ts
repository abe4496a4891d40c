/** Which part of a photo a canvas shows. */

import { MathUtils } from "three";
import type { Photo } from "../../api-types";

/** The photo's pixel that lies in the middle, and the magnification: 1 shows it whole. */
export interface Framing {
  x: number;
  y: number;
  zoom: number;
}

const MOST_ZOOM = 12;
/** At first it shows at least this many of the photo's pixels across. */
const LEAST_PIXELS = 480;

/** On what was asked for, with some of its surroundings. */
export function framingOf({ bounds: [left, top, right, bottom], size }: Photo): Framing {
  const share = Math.max((right - left) / size[0], (bottom - top) / size[1]);
  return {
    x: (left + right) / 2,
    y: (top + bottom) / 2,
    zoom: Math.max(Math.min(0.6 / share, size[0] / LEAST_PIXELS), 1),
  };
}

function scaleOf({ size }: Photo, turns: number, canvas: HTMLCanvasElement, zoom: number) {
  const room = turns % 2 ? [canvas.height, canvas.width] : [canvas.width, canvas.height];
  return { room, scale: zoom * Math.min(room[0] / size[0], room[1] / size[1]) };
}

/** The nearest framing that wastes no room beside the photo. */
export function kept(framing: Framing, photo: Photo, turns: number, canvas: HTMLCanvasElement): Framing {
  const zoom = MathUtils.clamp(framing.zoom, 1, MOST_ZOOM);
  const { room, scale } = scaleOf(photo, turns, canvas, zoom);
  const [x, y] = [framing.x, framing.y].map((at, axis) => {
    const half = Math.min(room[axis] / scale, photo.size[axis]) / 2;
    return MathUtils.clamp(at, half, photo.size[axis] - half);
  });
  return { x, y, zoom };
}

/** From the photo's pixels to the canvas's. */
export function matrixOf(
  framing: Framing,
  photo: Photo,
  turns: number,
  canvas: HTMLCanvasElement,
): DOMMatrix {
  const { x, y, zoom } = kept(framing, photo, turns, canvas);
  return new DOMMatrix()
    .translate(canvas.width / 2, canvas.height / 2)
    .rotate(90 * turns)
    .scale(scaleOf(photo, turns, canvas, zoom).scale)
    .translate(-x, -y);
}
