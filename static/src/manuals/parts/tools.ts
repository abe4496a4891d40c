import * as icons from "lucide-preact";
import { api } from "../../api";
import { askingTool } from "../../viewport/tools/asking";
import { segmentBrush, triangleBrush } from "../../viewport/tools/brushes";
import { lasso, rectangle } from "../../viewport/tools/outlines";
import { PATH } from "../manual";
import { titleOf } from "../plan";
import type { PointerTool, Workspace } from "../workspace";
import type { PartPainter } from "./painter";

export function partTools({ manual, model }: Workspace, painter: PartPainter): PointerTool[] {
  const painting = (how: string) => () =>
    manual.selected.length
      ? `${how} to give faces to ${titleOf(manual.selected[0])}. With Shift, they leave the model. Space+drag orbits.`
      : "Select the part to paint with, or press N for a new one.";
  const flood = askingTool(
    painter,
    (at) => {
      const body = {
        face: model.viewport.visibleFaces.faceAt(at.x, at.y),
        degrees: painter.creaseDegrees.value,
      };
      const ask = {
        key: JSON.stringify([body, manual.facesKey.value]),
        send: () => api("POST", `${PATH}flood/`, body),
      };
      return body.face < 0 ? undefined : ask;
    },
    (erasing) => painter.painting(erasing),
  );
  const select = (at: Parameters<typeof model.clicking>[0]) =>
    model.clicking(at, () => {
      const part = model.partAt(at);
      if (part) manual.selectPart(part.id, at.shift || at.control);
      else manual.selectedIds.value = [];
    });
  return [
    {
      name: "Select and orbit",
      key: "V",
      icon: icons.MousePointer2,
      hint: () => "Click a part to select it, with Shift to select several. Drag to orbit.",
      model: { begin: select },
    },
    {
      name: "Segment brush",
      key: "G",
      icon: icons.Puzzle,
      hint: painting("Drag over segments"),
      model: segmentBrush(painter),
    },
    {
      name: "Triangle brush",
      key: "B",
      icon: icons.Brush,
      hint: painting("Drag"),
      model: triangleBrush(painter, false),
      isBrush: true,
    },
    { name: "Lasso", key: "L", icon: icons.Lasso, hint: painting("Draw an outline"), model: lasso(painter) },
    {
      name: "Rectangle",
      key: "R",
      icon: icons.SquareDashed,
      hint: painting("Drag a rectangle"),
      model: rectangle(painter),
    },
    {
      name: "Flood fill",
      key: "F",
      icon: icons.PaintBucket,
      hint: painting("Click a surface"),
      model: flood,
    },
  ];
}
