import * as icons from "lucide-preact";
import { UNREACHABLE } from "../../api";
import { CommandButton } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import { stopAll } from "../../ui/stopping";
import { toast } from "../../ui/toasts";
import { pointsOf } from "../../viewport/drawing";
import { css, Look } from "../../viewport/palette";
import type { Commands } from "../commands";
import { nameOf, PartTags, Pieces, Section } from "../panels/pieces";
import type { Piece } from "../plan";
import type { PointerTool, Tab, Workspace } from "../workspace";
import { FillBanner, fillProposal } from "./proposal";
import { RegionPainter } from "./region-painter";
import { maskTools } from "./tools";

const GUIDE = {
  title: "Painting masks",
  steps: (
    <>
      <li>
        Choose a piece, and click or drag over its regions. <kbd>Shift</kbd> erases.
      </li>
      <li>
        If you labelled strokes, what they enclose is filled. Press <kbd>V</kbd> and click the holes.
      </li>
    </>
  ),
};

export function masksTab(workspace: Workspace, shared: Commands): Tab {
  const { manual, page, filler, layers } = workspace;
  const painter = new RegionPainter(workspace);
  const { seeding, closing, brush, line, own } = maskTools(workspace, painter);
  const hint = (text: (name: string) => string) => () =>
    workspace.hintFor((piece) => text(nameOf(piece).toLowerCase()));
  const model = workspace.piecePicker;
  const tools: PointerTool[] = [
    {
      name: "Paint regions",
      key: "G",
      icon: icons.Sparkles,
      hint: hint(
        (name) =>
          `Click or drag over the regions of ${name}; Shift erases, and Ctrl takes another piece's. ↑ and ↓ change the piece. Space+drag pans.`,
      ),
      page: painter,
      model,
    },
    {
      name: "Background",
      key: "V",
      icon: icons.CircleOff,
      hint: hint(
        (name) =>
          `Click each hole that is background; with Shift, a region of ${name}. Click a seed to remove it. Drag to pan.`,
      ),
      page: seeding(false),
      model,
    },
    {
      name: "Fill a region",
      key: "F",
      icon: icons.PaintBucket,
      hint: hint(
        (name) =>
          `Click a region that belongs to ${name}; with Shift, background. Click a seed to remove it.`,
      ),
      page: seeding(true),
      model,
    },
    {
      name: "Close a gap",
      key: "L",
      icon: icons.Slash,
      hint: hint(() => "Drag a line across a gap in an outline. Click a line to remove it."),
      page: closing,
      model,
    },
    {
      name: "Touch up",
      key: "B",
      icon: icons.Brush,
      hint: hint(
        (name) => `Drag to paint ${name}; Shift erases it. A retouched mask no longer follows its strokes.`,
      ),
      page: brush,
      model,
      isBrush: true,
    },
  ];
  const proposal = fillProposal(workspace);
  const refilling = (pieces: () => Piece[]) => ({
    icon: icons.RefreshCw,
    isEnabled: () => Boolean(manual.piece),
    run() {
      filler.propose(pieces());
      if (filler.proposal.value) return;
      if (filler.fill.value) toast("The labelled strokes fill nothing that differs.");
      else if (manual.document.sync.trouble.value) toast(UNREACHABLE, { isError: true });
    },
  });
  const refill: Command = {
    name: "Propose the piece's mask, filled from its strokes",
    keys: ["R"],
    ...refilling(() => (manual.piece ? [manual.piece] : [])),
  };
  const refillStep: Command = {
    name: "Propose all the step's masks, filled from their strokes",
    keys: ["Shift+R"],
    ...refilling(() => manual.step?.pieces ?? []),
  };

  return {
    name: "Masks",
    key: "4",
    guide: GUIDE,
    tools,
    commands: [refill, refillStep, proposal.accept],
    layers: () => [proposal.layer.value ?? layers.masks.value, layers.dimming.value],
    styling: workspace.stepStyling(Look.hidden),
    open() {
      return stopAll(workspace.followStep(), painter.watch());
    },
    Sidebar: () => (
      <div class="sections">
        <Pieces
          workspace={workspace}
          commands={shared}
          note={({ id }) => manual.row("mask", id)?.made ?? "no mask"}
        />
        {manual.piece && (
          <Section title="Fill">
            <p class="muted">
              A filled mask follows its strokes and seeds. A painted, retouched or imported one changes only
              where you click or brush, until you fill it again.
            </p>
            <div class="chips">
              <CommandButton command={refill} text="Fill the piece" />
              <CommandButton command={refillStep} text="Fill the step" />
            </div>
          </Section>
        )}
      </div>
    ),
    Banner: () => <FillBanner workspace={workspace} accept={proposal.accept} />,
    OverModel: () => <PartTags workspace={workspace} />,
    OverPage: () => (
      <>
        {[...own("closure").map(({ start, end }) => [start, end]), ...(line.value ? [line.value] : [])].map(
          (ends, i) => (
            <polyline key={i} class="closure" points={pointsOf(ends.map((end) => page.toScreen(end)))} />
          ),
        )}
        {own("seed").map(({ id, at, piece }) => {
          const [{ x, y }, color] = [
            page.toScreen(at),
            manual.step?.pieces.find((each) => each.id === piece)?.color,
          ];
          return color ? (
            <circle key={id} class="seed" cx={x} cy={y} r={4} fill={css(color)} />
          ) : (
            <path key={id} class="seed" d={`M${x - 4} ${y - 4}l8 8m0 -8l-8 8`} />
          );
        })}
      </>
    ),
  };
}
