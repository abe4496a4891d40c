import { computed } from "@preact/signals";
import * as icons from "lucide-preact";
import { CommandButton, toggle } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import { pointsOf } from "../../viewport/drawing";
import { Look } from "../../viewport/palette";
import type { Commands } from "../commands";
import { PAGES } from "../manual";
import { FillBanner, fillProposal } from "../masks/proposal";
import { nameOf, PartTags, Pieces } from "../panels/pieces";
import { strokesOf } from "../records";
import type { PointerTool, Tab, Workspace } from "../workspace";
import { strokeTools } from "./tools";

const GUIDE = {
  title: "Labelling strokes",
  steps: (
    <>
      <li>This tab is optional: painting regions under Masks labels their strokes too.</li>
      <li>Choose a piece, and click or box the lines that draw it. Leave out screws, hands and arrows.</li>
    </>
  ),
};

export function strokesTab(workspace: Workspace, shared: Commands): Tab {
  const { manual, page, layers } = workspace;
  const { box, lasso, brush, knife, outline, cutAt, cuts, sparesOthers } = strokeTools(workspace);
  const hint = (how: string) => () =>
    workspace.hintFor((piece) =>
      PAGES[page.page.value].bits
        ? `${how} to give them to ${nameOf(piece).toLowerCase()}. Shift erases. ↑ and ↓ change the piece. Space+drag pans.`
        : "This page is a picture, with no strokes. Fill its regions under Masks.",
    );
  const model = workspace.piecePicker;
  const tools: PointerTool[] = [
    {
      name: "Click or box",
      key: "V",
      icon: icons.SquareDashedMousePointer,
      hint: hint("Click strokes, or drag a box around them,"),
      page: box,
      model,
    },
    { name: "Lasso", key: "L", icon: icons.Lasso, hint: hint("Draw around strokes"), page: lasso, model },
    {
      name: "Brush",
      key: "B",
      icon: icons.Brush,
      hint: hint("Drag over strokes"),
      page: brush,
      model,
      isBrush: true,
    },
    {
      name: "Cut a stroke",
      key: "X",
      icon: icons.Scissors,
      hint: () => "Click where a stroke passes from one part to another. Click a cut to mend it.",
      page: knife,
      model,
    },
  ];
  const spare: Command = {
    name: "Leave other pieces' strokes alone",
    keys: ["U"],
    icon: icons.ShieldCheck,
    ...toggle(sparesOthers),
  };
  const labelled = computed(() =>
    manual.step && manual.keyOf(strokesOf(manual.step))
      ? new Set(manual.strokeSlots(manual.step))
      : new Set(),
  );
  const proposal = fillProposal(workspace);

  return {
    name: "Strokes",
    key: "3",
    guide: GUIDE,
    tools,
    commands: [spare, proposal.accept],
    gestures: [
      { name: "Erase", keys: ["Shift+drag"] },
      { name: "Take a stroke's piece", keys: ["Ctrl+click"] },
    ],
    layers: () => [proposal.layer.value ?? layers.masks.value, layers.strokes.value, layers.dimming.value],
    styling: workspace.stepStyling(Look.hidden),
    open: () => workspace.followStep(),
    Sidebar: () => (
      <div class="sections">
        <Pieces
          workspace={workspace}
          commands={shared}
          note={({ id }) => (labelled.value.has(manual.state.slotOf(id)) ? "" : "no strokes")}
        />
      </div>
    ),
    Options: () => <CommandButton command={spare} text="Spare other pieces" />,
    Banner: () => <FillBanner workspace={workspace} accept={proposal.accept} />,
    OverModel: () => <PartTags workspace={workspace} />,
    OverPage() {
      const points = [
        ...cuts().flatMap(({ bit }) =>
          page.strokes.value && bit < PAGES[page.page.value].bits ? [page.strokes.value.point(bit)] : [],
        ),
        ...(cutAt.value ? [cutAt.value] : []),
      ];
      return (
        <>
          {points
            .map((point) => page.toScreen(point))
            .map(({ x, y }, i) => (
              <circle key={i} class="cut" cx={x} cy={y} r={3.5} />
            ))}
          <polygon class="outline" points={pointsOf(outline.value)} />
        </>
      );
    },
  };
}
