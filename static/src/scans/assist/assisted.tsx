/** Adds smart select's keys and the one-scan proposals to the Labels tab. */

import { effect, signal, untracked } from "@preact/signals";
import {
  BrainCircuit,
  Check,
  CopyPlus,
  DoorOpen,
  FileBox,
  Frame,
  LayoutPanelLeft,
  ScanSearch,
  Sparkles,
  X,
} from "lucide-preact";
import { context } from "../../context";
import { countRuns } from "../../document/patch";
import { CommandButton, IconButton, nudge, Slider } from "../../ui/controls";
import { counted } from "../../ui/format";
import type { Command } from "../../ui/shortcuts";
import { toast } from "../../ui/toasts";
import { clicking } from "../../viewport/tools/clicking";
import type { Panel } from "../commands";
import { FrontEditor } from "../fronts/editor";
import { withFrontView } from "../fronts/front-view";
import type { Tab } from "../tab";
import type { Workspace } from "../workspace";
import { Pins } from "./pins";
import { Review } from "./review";
import { ReviewList, ReviewMarks, reviewCommands, reviewHint } from "./review-panel";
import { MOST_GROWTH, NEEDS_SERVER } from "./smart-select";
import "../../styles/assist.css";

export function assisted(makeTab: (panel: Panel) => Tab): (panel: Panel) => Tab {
  return (panel) => {
    const { workspace } = panel;
    const { toolbox, input, display, scan } = workspace;
    const [tab, review, { smart }] = [makeTab(panel), new Review(workspace), toolbox];
    const fronts = new FrontEditor(workspace);
    const [proposing, choosing] = [proposingCommands(workspace, review, fronts), choosingCommands(workspace)];
    const reviewing = reviewCommands(
      () => review,
      () => review.close(),
    );
    const isSmart = () => toolbox.current.value === "smart";
    const isReviewing = () => review.proposal.value !== null;
    const pointing = clicking(display, ({ face }) => review.focus(review.rowAt(face)?.item ?? null, false));
    const isInFront = signal(false);

    effect(() => {
      if (!isInFront.value) return;
      toolbox.inUse.value = !isReviewing();
      if (isReviewing()) untracked(() => input.use(pointing));
    });
    effect(() => {
      const [isInHand, trouble] = [isSmart() && toolbox.inUse.value, scan.document.sync.trouble.value];
      untracked(() => (isInHand ? trouble || smart.prepare() : smart.isChoosing && smart.cancel()));
    });
    effect(() => {
      if (review.proposal.value?.items.length && !review.rows.value.length) review.close();
    });
    // Taking up a tool means that the proposal is not wanted.
    toolbox.current.subscribe(() => review.proposal.peek() && review.close());

    const assistedTab: Tab = {
      ...tab,
      open() {
        const leave = tab.open?.();
        isInFront.value = review.isShown.value = true;
        return () => {
          isInFront.value = review.isShown.value = false;
          leave?.();
        };
      },
      tools: [...tab.tools, ...proposing],
      // Of two commands with one key the first is run, so these come first only while they apply.
      get groups() {
        const own = { "Smart select": Object.values(choosing), Proposals: [...proposing, ...reviewing] };
        if (isReviewing()) return { Proposals: own.Proposals, ...tab.groups };
        const closing = review.isOpen ? reviewing.slice(-1) : [];
        // Backspace stays the tool's when no click is left, so that one too many deletes no label.
        const idle = [{ ...choosing.takeBack, keys: ["Backspace"] }, choosing.shrink, choosing.grow];
        const first = smart.isChoosing ? own["Smart select"] : isSmart() ? idle : [];
        return {
          ...(first.length ? { "Smart select": first } : {}),
          ...tab.groups,
          Proposals: [...proposing, ...closing],
        };
      },
      hint: () =>
        isReviewing()
          ? reviewHint(review)
          : isSmart() && !input.pointer.value?.control
            ? smartHint(workspace)
            : tab.hint(),
      Options(props) {
        if (isReviewing()) {
          return (
            <div class="options">
              <strong>{review.title.value}</strong>
              <span class="muted">A proposal. Nothing changes until you accept it.</span>
            </div>
          );
        }
        if (!isSmart()) return <tab.Options {...props} />;
        return (
          <div class="options" role="toolbar" aria-label="Tool options">
            <strong>Smart select</strong>
            <Slider
              name="Size"
              keys="1 2"
              min={-MOST_GROWTH}
              max={MOST_GROWTH}
              value={smart.grow.value}
              shown={
                smart.grow.value
                  ? `${smart.grow.value > 0 ? "+" : "−"}${Math.abs(smart.grow.value)}`
                  : "usual"
              }
              onInput={(value) => (smart.grow.value = value)}
            />
            <CommandButton command={props.commands.paint.onlyUnlabelled} text="Only unlabelled" />
            <CommandButton command={props.commands.paint.marksPrivate} text="Private" />
            <div class="button-row push">
              <CommandButton command={choosing.cancel} text="Cancel" />
              <CommandButton command={choosing.accept} text="Accept" />
            </div>
          </div>
        );
      },
      Overlay(props) {
        if (isReviewing()) return <ReviewMarks review={review} workspace={workspace} />;
        const pins = smart.clicks.value.map(([face, wanted]) => ({
          at: scan.surface.centroid(face),
          text: wanted ? "+" : "−",
          isAgainst: !wanted,
        }));
        return (
          <>
            <tab.Overlay {...props} />
            <Pins viewport={display.viewport} pins={pins} />
          </>
        );
      },
      Sidebar(props) {
        if (!review.isOpen || workspace.prompt.value) return <tab.Sidebar {...props} />;
        return (
          <aside class="sidebar review" aria-label="Proposal">
            <header>
              <h2 class="clip">{review.title.value}</h2>
              <IconButton icon={X} name="Close the proposal" keys="Escape" onClick={() => review.close()} />
            </header>
            <ReviewList review={review} />
          </aside>
        );
      },
    };
    return withFrontView(assistedTab, fronts, scan);
  };
}

function proposingCommands({ scan, display }: Workspace, review: Review, fronts: FrontEditor): Command[] {
  const object = () => review.focusedObject ?? scan.active?.owner ?? scan.active;
  const predictions: Command = {
    name: "Propose what a model has predicted",
    keys: ["6"],
    icon: BrainCircuit,
    run: () => review.ask("A model's predictions", { task: "predictions" }),
  };
  const fileLabels: Command = {
    name: "Propose the labels in the scan's file",
    keys: ["Shift+L"],
    icon: FileBox,
    run: () => review.ask("The file's labels", { task: "file" }),
  };
  if (context.scan.hasPredictions && !scan.document.shownRevision) {
    toast("A model has made predictions for this scan.", {
      action: {
        name: "Show",
        run: () => {
          location.hash = "#labels";
          predictions.run();
        },
      },
    });
  }
  return [
    {
      name: "Propose the floor, ceiling and walls",
      keys: ["3"],
      icon: Frame,
      run: () => review.ask("Floor, ceiling and walls", { task: "structure" }),
    },
    {
      name: "Find repeats of the selected label",
      keys: ["4"],
      icon: CopyPlus,
      run: () => scan.active && review.ask("Repeats", { task: "repeats", label: scan.active.id }),
      isEnabled: () => scan.active !== undefined,
    },
    {
      name: "Tidy scraps and ragged borders",
      keys: ["5"],
      icon: Sparkles,
      run: () => review.ask("Tidying", { task: "tidy", locked: display.lockedIds }),
    },
    ...(context.scan.hasPredictions ? [predictions] : []),
    ...(context.scan.hasFileLabels ? [fileLabels] : []),
    {
      name: "Find the selected object's doors and drawers",
      keys: ["7"],
      icon: DoorOpen,
      run: () => review.ask(`Parts of ${object()?.name}`, { task: "parts", label: object()?.id }),
      isEnabled: () => object() !== undefined,
    },
    {
      name: "Find the doors and drawers of all objects",
      keys: ["8"],
      icon: ScanSearch,
      run: () => review.ask("Doors and drawers", { task: "parts", locked: display.lockedIds }),
    },
    {
      name: "Outline the selected object's parts in the front view",
      keys: ["9"],
      icon: LayoutPanelLeft,
      run() {
        const shown = object();
        review.close();
        if (shown) void fronts.open(shown);
      },
      isEnabled: () => object() !== undefined,
    },
  ];
}

function choosingCommands({ toolbox: { smart } }: Workspace) {
  const isEnabled = () => smart.isChoosing;
  const growing = (by: number) => () => nudge(smart.grow, by, -MOST_GROWTH, MOST_GROWTH);
  return {
    accept: { name: "Paint the choice", keys: ["Enter"], icon: Check, run: () => smart.accept(), isEnabled },
    takeBack: {
      name: "Take back the last click",
      keys: ["Backspace", "Ctrl+Z"],
      repeats: true,
      run: () => (smart.isChoosing ? smart.takeBack() : toast("There is no click left to take back.")),
    },
    shrink: { name: "Choose less", keys: ["1"], repeats: true, run: growing(-1) },
    grow: { name: "Choose more", keys: ["2"], repeats: true, run: growing(1) },
    cancel: {
      name: "Forget the choice",
      keys: ["Escape", "Delete"],
      icon: X,
      run: () => smart.cancel(),
      isEnabled,
    },
  } satisfies Record<string, Command>;
}

function smartHint({ toolbox: { smart }, scan: { active, document }, painter }: Workspace): string {
  if (document.sync.trouble.value === "offline" && !smart.isChoosing) return NEEDS_SERVER;
  if (!smart.isReady.value) return "Preparing smart select for this scan…";
  if (!smart.isChoosing) return "Click a thing to choose it, or drag across it.";
  const from = smart.host ? `, taken from ${smart.host.fullName}` : "";
  const enter = painter.marksPrivate.value
    ? "Enter marks it as private"
    : active && active !== smart.host
      ? `N names it${from}; Enter adds it to ${active.fullName}`
      : `Enter names it${from}`;
  if (smart.isWaiting) return "Working out what you mean…";
  return `${counted(countRuns(smart.chosen.value), "face")} chosen. Click what is missing, or what is too much. ${enter}.`;
}
