import { effect, signal, untracked } from "@preact/signals";
import {
  Box,
  Brush,
  Eraser,
  Lasso,
  MousePointer2,
  PaintBucket,
  Pipette,
  Puzzle,
  SquareDashed,
  WandSparkles,
} from "lucide-preact";
import type { ToolAbout } from "../ui/toolbar";
import type { Input, Tool } from "../viewport/input";
import { segmentBrush, triangleBrush } from "../viewport/tools/brushes";
import { lasso, rectangle } from "../viewport/tools/outlines";
import { SmartSelect } from "./assist/smart-select";
import type { Painter } from "./painter";
import { boxFill, floodFill } from "./tools/fills";
import { picker, withPicking } from "./tools/picking";

type ToolId =
  "select" | "smart" | "segment" | "brush" | "lasso" | "rectangle" | "flood" | "box" | "eraser" | "pick";

interface About extends ToolAbout {
  /** What the pointer does. For a paint tool, {} stands for "paint X" or "erase". */
  hint: string;
}

export const TOOLS: Record<ToolId, About> = {
  select: {
    name: "Select and orbit",
    key: "V",
    icon: MousePointer2,
    hint: "Drag to orbit, with Shift to pan. Click to select a label.",
  },
  smart: { name: "Smart select", key: "Shift+G", icon: WandSparkles, hint: "Click a thing to choose it." },
  segment: { name: "Segment brush", key: "G", icon: Puzzle, hint: "Click or drag over segments to {}." },
  brush: { name: "Triangle brush", key: "B", icon: Brush, hint: "Drag to {}." },
  lasso: { name: "Lasso", key: "L", icon: Lasso, hint: "Draw around faces to {}." },
  rectangle: { name: "Rectangle", key: "R", icon: SquareDashed, hint: "Drag a rectangle to {}." },
  flood: {
    name: "Flood fill",
    key: "F",
    icon: PaintBucket,
    hint: "Click a surface to {} up to its creases.",
  },
  box: { name: "Fill the label's box", key: "X", icon: Box, hint: "Click to {} throughout its box." },
  eraser: { name: "Eraser", key: "E", icon: Eraser, hint: "Drag to erase." },
  pick: {
    name: "Pick a label",
    key: "I",
    icon: Pipette,
    hint: "Click a painted face to paint with its label.",
  },
};

/** The paint tools, and which of them has the pointer. */
export class Toolbox {
  readonly current = signal<ToolId>("segment");
  readonly smart: SmartSelect;
  /** False while another tab has the pointer. */
  readonly inUse = signal(false);
  /** The tool to go back to after picking or naming a label. */
  private lastPaintTool: ToolId = "segment";

  constructor(
    private readonly painter: Painter,
    input: Input,
  ) {
    const { scan, display } = painter;
    this.smart = new SmartSelect(painter);
    const pick = picker(scan, display);
    const tools: Record<ToolId, Tool> = {
      select: pick,
      smart: this.smart.tool,
      segment: segmentBrush(painter),
      brush: triangleBrush(painter, false),
      lasso: lasso(painter),
      rectangle: rectangle(painter),
      flood: floodFill(painter),
      box: boxFill(painter),
      eraser: triangleBrush(painter, true),
      pick: picker(scan, display, () => this.resumePainting()),
    };
    effect(() => {
      const id = this.current.value;
      if (this.paints) this.lastPaintTool = id;
      if (this.inUse.value) untracked(() => input.use(withPicking(tools[id], pick)));
    });
    // The preview follows whatever would change the result of a click.
    effect(() => {
      const { level, creaseDegrees, staysFlat, onlyUnlabelled, insideObject, nearSurface, segments } =
        painter;
      const settings = [
        level,
        creaseDegrees,
        staysFlat,
        onlyUnlabelled,
        insideObject,
        nearSurface,
        segments,
        display.locked,
      ];
      void [
        scan.active,
        this.radius?.value,
        this.smart.grow.value,
        this.smart.isReady.value,
        ...settings.map((each) => each.value),
      ];
      untracked(() => input.refresh());
    });
  }

  get paints(): boolean {
    return !["select", "eraser", "pick"].includes(this.current.value);
  }

  /** Of the current tool, if it is a brush. */
  get radius() {
    const { segmentRadius, brushRadius } = this.painter;
    const id = this.current.value;
    return id === "segment" ? segmentRadius : id === "brush" || id === "eraser" ? brushRadius : undefined;
  }

  resumePainting(): void {
    this.current.value = this.lastPaintTool;
  }
}
