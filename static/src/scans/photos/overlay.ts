/** The labels, drawn for one photo from the face at each of its pixels. */

import { eachInRuns } from "../../document/patch";
import type { Rgb } from "../../viewport/palette";
import { family } from "../labels";
import type { Workspace } from "../workspace";
import type { FaceMap } from "./photos";

const CHOSEN_SLOT = 65535;
const CHOSEN: Rgb = [80, 110, 255];
/** The tint is fainter than on the mesh, since the photo is there to be looked at. */
const TINT = 0.4;

function pixelOf([red, green, blue]: Rgb, alpha: number): number {
  return ((Math.round(255 * alpha) << 24) | (blue << 16) | (green << 8) | red) >>> 0;
}

/** Each label is tinted and outlined. The selected one has only a wider outline, so that nothing covers it. */
export function drawLabels(
  { scan, display, toolbox }: Workspace,
  { width, faces }: FaceMap,
): OffscreenCanvas {
  const [fills, edges, reaches] = [new Uint32Array(65536), new Uint32Array(65536), new Uint8Array(65536)];
  const style = (slot: number, color: Rgb, isSelected: boolean) => {
    fills[slot] = isSelected ? 0 : pixelOf(color, TINT * display.opacity.value);
    [edges[slot], reaches[slot]] = [pixelOf(color, 1), isSelected ? 3 : 1];
  };
  const selected = scan.active ? family(scan.active) : [];
  for (const label of scan.labels.value.all.filter((each) => !display.isHidden(each)))
    style(scan.slotOf(label), display.colorOf(label), selected.includes(label));
  style(CHOSEN_SLOT, CHOSEN, false);
  reaches[CHOSEN_SLOT] = 3;

  void scan.document.replica.version.value;
  const faceSlots = scan.faceSlots.slice();
  eachInRuns(toolbox.smart.chosen.value, (face) => (faceSlots[face] = CHOSEN_SLOT));
  const slots = new Uint16Array(faces.length);
  for (let i = 0; i < faces.length; i++) slots[i] = faces[i] < 0 ? 0 : faceSlots[faces[i]];

  const image = new ImageData(width, faces.length / width);
  const pixels = new Uint32Array(image.data.buffer);
  for (let i = 0; i < slots.length; i++) {
    const slot = slots[i];
    const reach = reaches[slot];
    if (!reach) continue;
    const column = i % width;
    const isEdge =
      (column >= reach && slots[i - reach] !== slot) ||
      (column + reach < width && slots[i + reach] !== slot) ||
      (i >= reach * width && slots[i - reach * width] !== slot) ||
      (i + reach * width < slots.length && slots[i + reach * width] !== slot);
    pixels[i] = isEdge ? edges[slot] : fills[slot];
  }
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}
