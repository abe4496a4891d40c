/** The canvas, and what floats over it. */

import { useLayoutEffect, useRef } from "preact/hooks";
import { context } from "../../context";
import { CommandButton, CommandButtons, Select, Slider } from "../../ui/controls";
import { ImportNotices } from "../../ui/import-notices";
import { SaveBanners } from "../../ui/saving";
import { pointsOf } from "../../viewport/drawing";
import { CreaseSlider, LevelSlider, SizeSlider } from "../../viewport/tools/settings";
import { COLORINGS, type Panel, SHADINGS } from "../commands";
import { PhotoPanel } from "../photos/panel";
import type { TabbedPanel } from "../tab";
import { TOOLS } from "../toolbox";
import type { Workspace } from "../workspace";

export function Stage({ workspace, commands, tabs, viewer }: TabbedPanel) {
  const { Options, Overlay } = tabs.current;
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    holder.current?.append(workspace.display.viewport.canvas);
    workspace.display.start();
    performance.mark("ready to paint");
  }, []);
  return (
    <main class="stage">
      <Options workspace={workspace} commands={commands} />
      <div class="canvas-area">
        <div class="canvas-holder" ref={holder} />
        <Overlay workspace={workspace} commands={commands} />
        {viewer && <PhotoPanel {...viewer} />}
        <Banners workspace={workspace} commands={commands} />
      </div>
      <ViewOptions workspace={workspace} commands={commands} viewer={viewer} />
    </main>
  );
}

export function Cursor({ workspace }: { workspace: Workspace }) {
  const { input, toolbox, painter, display } = workspace;
  const [at, moving, radius] = [input.pointer.value, input.navigating.value, toolbox.radius?.value];
  const erasing = toolbox.current.value === "eraser" || at?.shift;
  const shape = moving ? "grabbing" : toolbox.current.value === "select" ? "default" : "crosshair";
  useLayoutEffect(() => {
    const { style } = display.viewport.canvas;
    style.setProperty("cursor", shape);
    return () => style.removeProperty("cursor");
  }, [shape]);
  return (
    <svg class={`cursor ${erasing ? "erasing" : ""}`} aria-hidden="true">
      {at && radius && !moving && !at.control && <circle cx={at.x} cy={at.y} r={radius} />}
      <polygon points={pointsOf(painter.outline.value)} />
    </svg>
  );
}

export function ToolOptions({ workspace, commands }: Panel) {
  const { painter, toolbox, scan } = workspace;
  const [tool, { radius }] = [toolbox.current.value, toolbox];

  const { paint } = commands;
  return (
    <div class="options" role="toolbar" aria-label="Tool options">
      <strong>{TOOLS[tool].name}</strong>
      {tool === "segment" && <LevelSlider painter={painter} keys="1 2" />}
      {radius && <SizeSlider radius={radius} />}
      {tool === "flood" && <CreaseSlider degrees={painter.creaseDegrees} keys="1 2" />}
      {tool === "flood" && <CommandButton command={paint.staysFlat} text="Stay flat" />}
      {(tool === "brush" || tool === "eraser") && (
        <CommandButton command={paint.nearSurface} text="Near surface" />
      )}
      {(tool === "lasso" || tool === "rectangle") && <CommandButton command={paint.through} text="Through" />}
      {toolbox.paints && <CommandButton command={paint.onlyUnlabelled} text="Only unlabelled" />}
      {(toolbox.paints || tool === "eraser") && <CommandButton command={paint.marksPrivate} text="Private" />}
      {toolbox.paints && scan.active?.owner && (
        <CommandButton command={paint.insideObject} text="Inside its object" />
      )}
    </div>
  );
}

function ViewOptions({
  workspace: { display },
  commands: { view },
  viewer,
}: Panel & Pick<TabbedPanel, "viewer">) {
  const { shading, coloring, opacity, cut } = display;
  return (
    <div class="options bottom" role="toolbar" aria-label="View">
      <Select
        name="Way of drawing"
        keys="Q"
        value={shading.value}
        options={SHADINGS}
        onChange={(value) => (shading.value = value)}
      />
      <Select
        name="Way of colouring"
        keys="C"
        value={coloring.value}
        options={COLORINGS}
        onChange={(value) => (coloring.value = value)}
      />
      <Slider
        name="Opacity"
        keys="- +"
        min={0.05}
        max={1}
        step={0.05}
        value={opacity.value}
        shown={`${Math.round(opacity.value * 100)}%`}
        onInput={(value) => (opacity.value = value)}
      />
      <Slider
        name="Cut"
        keys="Y"
        min={0.02}
        max={1}
        step={0.01}
        value={cut.value}
        shown={cut.value < 1 ? `${display.cutHeight.toFixed(2)} m` : "off"}
        onInput={(value) => (cut.value = value)}
      />
      <div class="button-row push">
        {viewer && <CommandButton command={viewer.commands.open} text="Photos" />}
        <CommandButtons commands={[view.seeIn, view.walk, view.overview]} />
      </div>
    </div>
  );
}

/** How the import's notice about the labels in a scan's file begins. */
const FILE_OFFER = "Its file suggests";

function Banners({ workspace: { scan, display }, commands }: Panel) {
  const hidden = display.hidden.value.filter((id) => scan.labels.value.get(id)).length;
  const only = display.isolatedLabel;
  const notices = context.scan.notices.filter(
    (each) => !each.startsWith(FILE_OFFER) || scan.labelledShare < 0.5,
  );
  return (
    <div class="banners">
      <SaveBanners {...scan.document} noun="face" />
      <ImportNotices document={context.scan.document} notices={notices} />
      {(only || hidden > 0) && (
        <div class="banner quiet">
          <span>{only ? `Showing only ${only.fullName}` : `${hidden} hidden`}</span>
          <CommandButton command={commands.view.showAll} text="Show all" />
        </div>
      )}
    </div>
  );
}
