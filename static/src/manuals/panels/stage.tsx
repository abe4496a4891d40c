/** The page beside the model, and what floats over them. */

import { useLayoutEffect, useRef } from "preact/hooks";
import { context } from "../../context";
import { CommandButton, Select, Slider } from "../../ui/controls";
import { Guide } from "../../ui/guide";
import { ImportNotices } from "../../ui/import-notices";
import { SaveBanners } from "../../ui/saving";
import { stored } from "../../ui/stored";
import type { Input } from "../../viewport/input";
import { SizeSlider } from "../../viewport/tools/settings";
import type { Commands } from "../commands";
import { PAGES } from "../manual";
import type { Tab, Workspace } from "../workspace";
import { OfflineBanner } from "./offline-banner";

interface Props {
  workspace: Workspace;
  tab: Tab;
  commands: Commands;
}

const guidesSeen = stored<string[]>("guide.manual", []);

export function Stage(props: Props) {
  const { workspace, tab } = props;
  const { page, model, brushRadius } = workspace;
  const [pageHolder, modelHolder] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  useLayoutEffect(() => {
    pageHolder.current?.append(page.paper, page.canvas);
    modelHolder.current?.append(model.viewport.canvas);
    page.start();
    model.start();
  }, []);
  const tool = workspace.toolOf(tab);
  return (
    <main class="stage">
      <div class="options" role="toolbar" aria-label="Tool options">
        <strong>{tool.name}</strong>
        {tool.isBrush && <SizeSlider radius={brushRadius} />}
        {tab.Options && <tab.Options />}
      </div>
      <div class="panes">
        <section class="canvas-area page-pane" aria-label="Page" aria-busy={!page.isReady}>
          <div class="canvas-holder" ref={pageHolder} />
          <svg class="marks" aria-hidden="true">
            {tab.OverPage && <tab.OverPage />}
          </svg>
          <Cursor
            input={page.input}
            isTool={Boolean(tool.page)}
            radius={tool.isBrush && tool.page && brushRadius.value}
          />
        </section>
        <section class="canvas-area model-pane" aria-label="Model">
          <div class="canvas-holder" ref={modelHolder} />
          <svg class="marks" aria-hidden="true">
            {tab.OverModel && <tab.OverModel />}
          </svg>
          <Cursor
            input={model.input}
            isTool={Boolean(tool.model)}
            radius={tool.isBrush && !tool.page && brushRadius.value}
          />
          {!guidesSeen.value.includes(tab.name) && (
            <Guide
              title={tab.guide.title}
              onDismiss={() => (guidesSeen.value = [...guidesSeen.value, tab.name])}
            >
              {tab.guide.steps}
            </Guide>
          )}
        </section>
        <PageOptions {...props} />
        <ModelOptions {...props} />
        <Banners {...props} />
      </div>
    </main>
  );
}

function Cursor({ input, isTool, radius }: { input: Input; isTool: boolean; radius?: number | false }) {
  const [at, moving] = [input.pointer.value, input.navigating.value];
  return (
    <svg
      class={`cursor ${at?.shift ? "erasing" : ""}`}
      data-shape={moving || !isTool ? "grab" : "crosshair"}
      aria-hidden="true"
    >
      {at && radius && !moving && <circle cx={at.x} cy={at.y} r={radius} />}
    </svg>
  );
}

function PageOptions({ workspace: { page }, commands }: Props) {
  return (
    <div class="options bottom" role="toolbar" aria-label="Pages">
      <div class="button-row">
        <CommandButton command={commands.previousPage} />
        <Select
          name="Page"
          value={page.page.value}
          options={PAGES.map((_, i) => [i, `Page ${i + 1} of ${PAGES.length}`])}
          onChange={(number) => page.show(number)}
        />
        <CommandButton command={commands.nextPage} />
      </div>
      <div class="button-row push">
        <CommandButton command={commands.showStep} />
        <CommandButton command={commands.showPage} />
      </div>
    </div>
  );
}

function ModelOptions({ workspace: { model }, tab, commands }: Props) {
  const { explosion } = model;
  return (
    <div class="options bottom" role="toolbar" aria-label="View">
      {tab.name !== "Poses" && (
        <Slider
          name="Explode"
          keys="E"
          min={0}
          max={1}
          step={0.02}
          value={explosion.value}
          shown={`${Math.round(explosion.value * 100)}%`}
          onInput={(value) => (explosion.value = value)}
        />
      )}
      <div class="button-row push">
        <CommandButton command={commands.showModel} />
      </div>
    </div>
  );
}

function Banners({ workspace: { manual, page, filler, joiner }, tab }: Props) {
  const awaited =
    (!page.isReady && "The page") || (filler.isBusy && "The fill") || (joiner.isBusy && "The joins");
  return (
    <div class="banners">
      <SaveBanners {...manual.document} noun="element" />
      <ImportNotices {...context.manual} />
      <OfflineBanner manual={manual} what={awaited} />
      {tab.Banner && <tab.Banner />}
    </div>
  );
}
