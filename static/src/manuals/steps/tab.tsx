import { computed, effect, untracked } from "@preact/signals";
import * as icons from "lucide-preact";
import { CommandButton, Select } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import { pointsOf } from "../../viewport/drawing";
import { Look } from "../../viewport/palette";
import { PartTags } from "../panels/pieces";
import type { Step } from "../plan";
import { type Box, cornersOf, set } from "../records";
import type { Tab, Workspace } from "../workspace";
import * as edits from "./edits";
import { StepsSidebar } from "./panel";
import { playerOf } from "./player";
import { stepProposals } from "./proposals";
import { dropStep, stepTools } from "./tools";

const GUIDE = {
  title: "Marking the steps",
  steps: (
    <>
      <li>
        Press <kbd>G</kbd> to find the steps, or drag a box around each drawing that joins parts.
      </li>
      <li>Click a step's parts on the model. What an earlier step built comes as one piece.</li>
    </>
  ),
};

/** An imported step may have a split that IKEA-Manual does not know. */
function otherSplit({ split = "train" }: Step): [string, string][] {
  return ["train", "test"].includes(split) ? [] : [[split, `Export this step as “${split}”`]];
}

export function stepsTab(workspace: Workspace): Tab {
  const { manual, page, layers } = workspace;
  const player = playerOf(workspace);
  const proposals = stepProposals(workspace);
  const { drawn, onPage, marker, chooser } = stepTools(workspace, proposals);

  const onStep = (run: (step: Step) => unknown) => ({
    isEnabled: () => Boolean(manual.step),
    run: () => manual.step && run(manual.step),
  });
  const changing: Command[] = [
    {
      name: "Make the step earlier",
      keys: ["Ctrl+ArrowUp"],
      icon: icons.ArrowUp,
      ...onStep((step) => manual.edit(edits.moveStep(manual, step, -1))),
    },
    {
      name: "Make the step later",
      keys: ["Ctrl+ArrowDown"],
      icon: icons.ArrowDown,
      ...onStep((step) => manual.edit(edits.moveStep(manual, step, 1))),
    },
    {
      name: "Delete the step",
      keys: ["Delete", "Backspace"],
      icon: icons.Trash2,
      ...onStep((step) => dropStep(workspace, step)),
    },
  ];
  const play: Command = {
    name: "Play the assembly",
    keys: ["P"],
    icon: icons.Play,
    isOn: () => isPlaying.value,
    isEnabled: () => manual.steps.length > 0,
    run: () => (isPlaying.value ? player.stop() : player.play()),
  };
  const isPlaying = computed(() => player.time.value !== null);

  function Frame({ box, name, kind }: { box: Box; name: string; kind: string }) {
    const corners = cornersOf(box).map((corner) => page.toScreen(corner));
    return (
      <g class={`step-box ${kind}`}>
        <polygon points={pointsOf(corners)} />
        <text x={corners[0].x + 8} y={corners[0].y - 6}>
          {name}
        </text>
        {kind === "current" && corners.map(({ x, y }, i) => <circle key={i} cx={x} cy={y} r={4.5} />)}
      </g>
    );
  }

  const still = workspace.stepStyling(Look.bare);
  return {
    name: "Steps",
    key: "2",
    guide: GUIDE,
    tools: [
      {
        name: "Mark steps",
        key: "V",
        icon: icons.SquareDashed,
        hint: () =>
          "Drag on the page to mark a step, or drag a step's corner. Click a part to put it in the step or take it out. Space+drag pans.",
        page: marker,
        model: chooser,
      },
    ],
    commands: [...Object.values(proposals.commands), ...changing, play],
    layers: () => [layers.masks.value],
    styling: (part) => (isPlaying.value ? player.styling : still)(part),
    open() {
      workspace.suggested.want();
      const id = computed(() => manual.step?.id);
      const stop = effect(
        () =>
          void (
            id.value &&
            untracked(
              () => manual.step && manual.step.page !== page.page.value && page.show(manual.step.page),
            )
          ),
      );
      page.show(page.page.value);
      return () => {
        stop();
        player.stop();
      };
    },
    Sidebar: () => <StepsSidebar workspace={workspace} changing={changing} play={play} />,
    Banner: proposals.Banner,
    Options: () => (
      <>
        <CommandButton command={proposals.commands.find} text="Find steps" />
        {manual.step && (
          <Select
            name="Split of the step"
            value={manual.step.split ?? "train"}
            options={[
              ["train", "Export this step for training"],
              ["test", "Export this step for testing"],
              ...otherSplit(manual.step),
            ]}
            onChange={(split) => manual.step && manual.edit([set("step", manual.step.id, { split })])}
          />
        )}
        {isPlaying.value && (
          <span role="status">
            Playing step {Math.min(Math.floor(player.time.value ?? 0) + 1, manual.steps.length)}
          </span>
        )}
      </>
    ),
    OverModel: () => <PartTags workspace={workspace} />,
    OverPage: () => (
      <>
        {onPage().map((step) => (
          <Frame
            key={step.id}
            box={step.box}
            name={`Step ${step.number}`}
            kind={step === manual.step ? "current" : ""}
          />
        ))}
        {proposals.onPage().map((place) => (
          <Frame
            key={place.box.join()}
            box={place.box}
            name="Proposed"
            kind={place === proposals.current() ? "proposed next" : "proposed"}
          />
        ))}
        {drawn.value && <Frame box={drawn.value} name="" kind="current" />}
      </>
    ),
  };
}
