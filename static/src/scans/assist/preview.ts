import type { LabelRecord } from "../../api-types";
import { eachInRuns, type Op, type Runs } from "../../document/patch";
import { Look, type Rgb } from "../../viewport/palette";
import type { Display } from "../display";
import { Labels } from "../labels";
import type { Scan } from "../scan";

/** Labels get slots from 1 upward, so the top ones are free to stand for proposals. */
const TOP_SLOT = 65535;
/** For changes that would not show in the colour of the label beside them. */
const HIGHLIGHT: Rgb = [255, 0, 170];

interface Shown {
  ops: Op[];
  isFocused: boolean;
  isHighlighted: boolean;
}

/** Draws operations on the surface without applying them. Returns the function that takes them off. */
export function preview(scan: Scan, display: Display, all: Shown[]): () => void {
  const { states, palette } = scan.surface;
  const names = new Map(scan.document.replica.state.records<LabelRecord>("label"));
  for (const op of all.flatMap(({ ops }) => ops)) {
    if (op.op === "paint") display.expectPaint(op.label, op.runs);
    if (op.op === "set" && op.kind === "label") names.set(op.id, op.fields as unknown as LabelRecord);
  }
  const [labels, drawn] = [new Labels(names), [] as Runs[]];
  const colors = display.colorsOf(labels);
  for (const { ops, isFocused, isHighlighted } of all) {
    for (const op of ops) {
      const label = op.op === "paint" && labels.get(op.label);
      if (!label) continue;
      const slot = TOP_SLOT - (isHighlighted ? 0 : drawn.length + 1);
      const look = isFocused || isHighlighted ? Look.active : Look.proposed;
      palette.set(slot, isHighlighted ? HIGHLIGHT : (colors.get(label.id) as Rgb), look);
      eachInRuns(op.runs, (face) => states.setSlot(face, slot));
      drawn.push(op.runs);
    }
  }
  display.viewport.redraw();
  return () => {
    for (const runs of drawn) eachInRuns(runs, (face) => states.setSlot(face, scan.faceSlots[face]));
    display.viewport.redraw();
  };
}
