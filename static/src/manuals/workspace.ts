import { computed, effect, signal, untracked } from "@preact/signals";
import type { ComponentChildren } from "preact";
import type { Painted } from "../api-types";
import { context } from "../context";
import { openDocument } from "../document/connection";
import type { Sheet } from "../ui/shortcut-sheet";
import type { Command } from "../ui/shortcuts";
import { stored } from "../ui/stored";
import type { Phase } from "../ui/tabs";
import { toast } from "../ui/toasts";
import type { ToolAbout } from "../ui/toolbar";
import type { Tool } from "../viewport/input";
import { Look } from "../viewport/palette";
import type { Surface } from "../viewport/surface";
import { Fittings } from "./fittings/fittings";
import { Manual } from "./manual";
import { Filler } from "./masks/filler";
import { loadSurface, ModelView, type Styling } from "./model-view";
import { StepLayers } from "./page/layers";
import { type Layer, PageView } from "./page/view";
import { SuggestedRelations } from "./parts/suggestions";
import type { Piece, Step } from "./plan";
import { NEUTRAL } from "./plan";
import { PoseFinder } from "./pose/finder";
import { Joiner } from "./steps/joiner";
import { StepProposer } from "./steps/proposer";

type View = () => ComponentChildren;

/** What the pointer does on the page and on the model. Where it has no tool, a drag moves the view. */
export interface PointerTool extends ToolAbout {
  hint(): string;
  page?: Tool;
  model?: Tool;
  isBrush?: boolean;
}

export interface Tab extends Phase {
  tools: PointerTool[];
  commands: Command[];
  gestures?: Sheet[string];
  styling: Styling;
  layers(): Layer[];
  /** For a first visit. */
  guide: { title: string; steps: ComponentChildren };
  Sidebar: View;
  Options?: View;
  Banner?: View;
  /** SVG, in the pane's pixels. */
  OverPage?: View;
  OverModel?: View;
}

/** One open manual with its two views, and what the tabs share. */
export class Workspace {
  readonly page: PageView;
  readonly model: ModelView;
  readonly layers: StepLayers;
  readonly filler: Filler;
  readonly finder: PoseFinder;
  readonly suggested: SuggestedRelations;
  readonly joiner: Joiner;
  readonly proposer: StepProposer;
  readonly fittings = new Fittings(this);
  /** `basis` sums up what it was made from. */
  readonly maskOffer = signal<{ piece: string; basis: string; change: Painted } | null>(null);
  readonly brushRadius = stored("brush-radius", 22);
  private readonly toolNames = signal<Record<string, string>>({});

  static async open(): Promise<Workspace> {
    const [document, surface] = await Promise.all([openDocument(context.manual.document), loadSurface()]);
    document.sync.onNotice = toast;
    const manual = new Manual(document);
    return new Workspace(manual, surface);
  }

  private constructor(
    readonly manual: Manual,
    surface: Surface,
  ) {
    // The server draws the page while WebGL starts.
    this.page = new PageView(manual, manual.step?.page ?? 0);
    this.model = new ModelView(manual, surface);
    this.layers = new StepLayers(manual, this.page);
    this.filler = new Filler(manual);
    this.finder = new PoseFinder(manual);
    this.suggested = new SuggestedRelations(manual);
    this.joiner = new Joiner(manual, this.suggested);
    this.proposer = new StepProposer(this);
  }

  toolOf(tab: Tab): PointerTool {
    return tab.tools.find((tool) => tool.name === this.toolNames.value[tab.name]) ?? tab.tools[0];
  }

  useTool(tab: string, name: string): void {
    this.toolNames.value = { ...this.toolNames.value, [tab]: name };
  }

  dismissProposal(): void {
    if (!this.maskOffer.value) this.finder.dismiss();
    [this.filler.proposing.value, this.maskOffer.value] = [null, null];
    this.proposer.stop();
  }

  /** The current step and piece, if the pointer can work on them here. */
  get target(): { step: Step; piece: Piece } | undefined {
    const { step, piece } = this.manual;
    return step && piece && step.page === this.page.page.value ? { step, piece } : undefined;
  }

  /** What the pointer does to the current piece, or why it can do nothing. */
  hintFor(describe: (piece: Piece) => string): string {
    if (this.target) return describe(this.target.piece);
    return this.manual.piece
      ? "The step is on another page. Press Z to go there."
      : "Mark a step and choose its pieces first.";
  }

  /** Keeps the current step in view as it changes, until what it returns is called. */
  followStep(): () => void {
    const id = computed(() => this.manual.step?.id);
    return effect(() => void (id.value && untracked(() => this.showStep())));
  }

  showStep(): void {
    const { step } = this.manual;
    if (step) this.page.show(step.page, step.box);
  }

  /** The step's pieces in their colours, and the other parts in grey or not at all. */
  stepStyling(others: Look): Styling {
    return (part) => {
      const { step, piece: current, parts } = this.manual;
      const piece = step?.pieces.find((each) => each.members.includes(part));
      const together = piece?.members ??
        step?.loose.find((node) => node.parts.includes(part))?.parts ?? [part];
      const placement = this.model.exploded(together, parts.value);
      const look = !piece
        ? step?.pieces.length
          ? others
          : Look.bare
        : piece === current
          ? Look.active
          : Look.tinted;
      return { color: piece?.color ?? NEUTRAL, look, placement };
    };
  }

  /** A click on the model selects the piece under it. */
  get piecePicker(): Tool {
    const { manual, model } = this;
    return {
      begin: (at) =>
        model.clicking(at, () => {
          const piece = manual.step?.pieces.find((each) =>
            each.members.some((part) => part === model.partAt(at)),
          );
          if (piece) manual.selectPiece(piece);
        }),
    };
  }
}
