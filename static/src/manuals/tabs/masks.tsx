import { computed, signal } from "@preact/signals";
import * as icons from "lucide-preact";
import { eachInRuns, type Runs, toRuns } from "../../document/patch";
import { CommandButton } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import { stopAll } from "../../ui/stopping";
import { toast } from "../../ui/toasts";
import { pointsOf } from "../../viewport/drawing";
import type { Pointer, Tool } from "../../viewport/input";
import { css, Look, type Rgb } from "../../viewport/palette";
import type { Point } from "../../viewport/selection";
import { clickOrDrag } from "../../viewport/tools/clicking";
import type { Commands } from "../commands";
import { PAGES } from "../manual";
import { ERASING, tint } from "../page/layers";
import { nameOf, PartTags, Pieces, Section } from "../panels/pieces";
import { ProposalBanner } from "../panels/proposal-banner";
import { add, apart, inBox, type Pixel, remove, squaredToLine } from "../records";
import { RegionPainter } from "../region-painter";
import type { PointerTool, Tab, Workspace } from "../workspace";

export function proposalCommands({ manual, filler, page }: Workspace) {
  const isShown = () =>
    Boolean(manual.step) && filler.proposing.value === manual.step?.id && filler.proposal.value.length > 0;
  const accept: Command = {
    name: "Accept the proposed masks",
    keys: ["Enter"],
    icon: icons.Check,
    isEnabled: isShown,
    run: () => filler.accept(),
  };
  const layer = computed(() => {
    const [{ step }, fill] = [manual, filler.fill.value];
    if (!isShown() || !fill || step?.page !== page.page.value) return undefined;
    const areas = step.pieces.map(({ id, color }): [Runs, Rgb] => [
      fill.masks.find(({ piece }) => piece === id)?.runs ?? [],
      color,
    ]);
    return tint(step.page, areas, 0.4);
  });
  return { accept, layer };
}

export function Proposal({
  workspace: { manual, filler },
  accept,
}: {
  workspace: Workspace;
  accept: Command;
}) {
  if (accept.isEnabled?.()) {
    return (
      <ProposalBanner
        text="Masks filled from the strokes. Accepting replaces painted, retouched and imported ones."
        accept={accept}
        onDismiss={() => (filler.proposing.value = "")}
      />
    );
  }
  return !filler.isBusy && filler.isBehind.value ? (
    <div class="banner" role="status">
      <span>The filled masks are behind their strokes.</span>
      <button type="button" class="button" onClick={() => (filler.proposing.value = manual.step?.id ?? "")}>
        Show the fill
      </button>
    </div>
  ) : null;
}

/** Tells which region of the latest fill a pixel is in. The one around everything counts as none. */
function regionsOf({ manual, filler }: Workspace) {
  const known = computed(() => {
    const [{ step }, fill] = [manual, filler.fill.value];
    if (!step || !fill) return undefined;
    const numbers = new Uint16Array(PAGES[step.page].columns * PAGES[step.page].rows);
    eachInRuns(fill.lines, (pixel) => (numbers[pixel] = 1));
    return { step, numbers, regions: [[], []] as Runs[] };
  });
  return ([x, y]: Pixel): Runs => {
    if (!known.value || !inBox(known.value.step.box, x, y)) return [];
    const { step, numbers, regions } = known.value;
    const { columns } = PAGES[step.page];
    const start = Math.floor(y) * columns + Math.floor(x);
    if (numbers[start] === 0) {
      const found = [start];
      let isOpen = false;
      numbers[start] = regions.length;
      for (const pixel of found) {
        for (const next of [pixel - 1, pixel + 1, pixel - columns, pixel + columns]) {
          if (!inBox(step.box, next % columns, Math.floor(next / columns))) isOpen = true;
          else if (numbers[next] === 0) [numbers[next], found[found.length]] = [regions.length, next];
        }
      }
      regions.push(isOpen ? [] : toRuns(Uint32Array.from(found).sort()));
    }
    return regions[numbers[start]] ?? [];
  };
}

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
  const { manual, page, filler, layers, brushRadius } = workspace;
  const regionAt = regionsOf(workspace);
  const line = signal<[Pixel, Pixel] | null>(null);
  const own = <K extends "seed" | "closure">(kind: K) =>
    manual.rows(kind).filter((row) => row.step === workspace.target?.step.id);
  let previewed: [Runs, Rgb] | undefined;
  const leave = () => {
    [page.preview.value, line.value, previewed] = [null, null, undefined];
  };

  const seeding = (forPiece: boolean): Tool => {
    const pieceFor = (at: Pointer) => (forPiece !== at.shift ? manual.piece : undefined);
    const seedUnder = (at: Point) =>
      own("seed").find((seed) => apart(seed.at, page.toPage(at)) < page.reach(8));
    return {
      leave,
      hover(at) {
        const area: [Runs, Rgb] = [regionAt(page.toPage(at)), pieceFor(at)?.color ?? [20, 20, 30]];
        if (!workspace.target || seedUnder(at)) return leave();
        if (area[0] !== previewed?.[0] || area[1] !== previewed[1])
          page.preview.value = tint(page.page.value, [area], 0.35);
        previewed = area;
      },
      begin(start) {
        const [{ target }, at, known] = [workspace, page.toPage(start), seedUnder(start)];
        const click = () => {
          if (!target) return;
          if (known) return filler.edit(target.step, remove("seed", [known]));
          if (!inBox(target.step.box, ...at))
            return toast("That is outside the step. Its box can be changed under Steps.");
          const region = regionAt(at);
          const outvoted = own("seed").filter((seed) => region.length && regionAt(seed.at) === region);
          filler.edit(target.step, [
            ...remove("seed", outvoted),
            add("seed", { step: target.step.id, at, piece: pieceFor(start)?.id }),
          ]);
          leave();
        };
        return clickOrDrag(start, click, page.pan(start));
      },
    };
  };
  const snapped = (at: Point) =>
    page.strokes.value?.corner(page.toPage(at), page.reach(8)) ?? page.toPage(at);
  const closing: Tool = {
    leave,
    begin(start) {
      const [{ target }, from] = [workspace, snapped(start)];
      const under = own("closure").filter(
        (each) => squaredToLine(...page.toPage(start), ...each.start, ...each.end) < page.reach(6) ** 2,
      );
      return (
        target &&
        clickOrDrag(start, () => filler.edit(target.step, remove("closure", under.slice(0, 1))), {
          move: (to) => (line.value = [from, snapped(to)]),
          cancel: leave,
          end(at) {
            leave();
            filler.edit(target.step, [
              add("closure", { step: target.step.id, start: from, end: snapped(at) }),
            ]);
          },
        })
      );
    },
  };
  const brush: Tool = {
    begin(start) {
      const { target } = workspace;
      if (!target) return undefined;
      const { step, piece } = target;
      const [wanted, slot, { columns }] = [
        new Set<number>(),
        start.shift ? 0 : manual.state.slotOf(piece.id),
        PAGES[step.page],
      ];
      const [radius, trail] = [Math.max(page.reach(brushRadius.value), 0.71), new Path2D()];
      let from = page.toPage(start);
      const move = (at: Point) => {
        const to = page.toPage(at);
        const [left, right] = [Math.min(from[0], to[0]) - radius, Math.max(from[0], to[0]) + radius];
        for (
          let y = Math.floor(Math.min(from[1], to[1]) - radius);
          y <= Math.max(from[1], to[1]) + radius;
          y++
        ) {
          for (let x = Math.floor(left); x <= right; x++)
            if (
              inBox(step.box, x, y) &&
              squaredToLine(x + 0.5, y + 0.5, from[0], from[1], to[0], to[1]) <= radius * radius
            )
              wanted.add(y * columns + x);
        }
        trail.moveTo(...from);
        trail.lineTo(to[0] + 1e-3, to[1]);
        from = to;
        page.preview.value = (pen) => {
          [pen.globalAlpha, pen.strokeStyle, pen.lineWidth] = [
            0.5,
            css(slot ? piece.color : ERASING),
            2 * radius,
          ];
          pen.stroke(trail);
        };
      };
      move(start);
      const end = () => {
        const slots = manual.pixelSlots(step).slice();
        for (const pixel of wanted) slots[pixel] = slot;
        leave();
        manual.edit(filler.repaint(step, slots, "retouched"));
      };
      return { move, end, cancel: leave };
    },
  };

  const hint = (text: (name: string) => string) => () =>
    workspace.target
      ? text(nameOf(workspace.target.piece).toLowerCase())
      : manual.piece
        ? "The step is on another page. Press Z to go there."
        : "Mark a step and choose its pieces first.";
  const model = workspace.piecePicker;
  const painter = new RegionPainter(workspace);
  const tools: PointerTool[] = [
    {
      name: "Paint regions",
      key: "G",
      icon: icons.Sparkles,
      hint: hint(
        (name) =>
          `Click or drag over the regions of ${name}; Shift erases. ↑ and ↓ change the piece. Space+drag pans.`,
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
        (name) => `Drag to paint ${name}; Shift erases. A retouched mask no longer follows its strokes.`,
      ),
      page: brush,
      model,
      isBrush: true,
    },
  ];
  const proposal = proposalCommands(workspace);
  const refill: Command = {
    name: "Propose masks filled from the strokes",
    keys: ["R"],
    icon: icons.RefreshCw,
    isEnabled: () => Boolean(manual.piece),
    run() {
      filler.proposing.value = manual.step?.id ?? "";
      if (filler.fill.value && !filler.proposal.value.length)
        toast("The masks are as the strokes fill them.");
    },
  };

  return {
    name: "Masks",
    key: "4",
    guide: GUIDE,
    tools,
    commands: [refill, proposal.accept],
    layers: () => [proposal.layer.value ?? layers.masks.value, layers.veil.value],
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
              when you accept a proposal.
            </p>
            <CommandButton command={refill} text="Fill again" />
          </Section>
        )}
      </div>
    ),
    Banner: () => <Proposal workspace={workspace} accept={proposal.accept} />,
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
