import { computed, effect, untracked } from "@preact/signals";
import * as icons from "lucide-preact";
import { CommandButton, Select } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import { stopAll } from "../../ui/stopping";
import { pointsOf } from "../../viewport/drawing";
import { Look } from "../../viewport/palette";
import { FittingMarks } from "../fittings/panel";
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
        <kbd>G</kbd> proposes each step with its pieces, masks and poses. <kbd>Enter</kbd> accepts it, and{" "}
        <kbd>X</kbd> skips a drawing that joins nothing.
      </li>
      <li>
        Click a part on the model to put it in the step, or take it out. What an earlier step built comes as
        one piece.
      </li>
    </>
  ),
};

/** An imported step may have a split that IKEA-Manual does not know. */
function otherSplit({ split = "train" }: Step): [string, string][] {
  return ["train", "test"].includes(split) ? [] : [[split, `Export this step as “${split}”`]];
}

export function stepsTab(workspace: Workspace): Tab {
  const { manual, page, layers, fittings, proposer } = workspace;
  const player = playerOf(workspace);
  const proposals = stepProposals(workspace);
  const { drawn, onPage, marker, chooser } = stepTools(workspace, proposals);

  const onStep = (run: (step: Step) => unknown) => ({
    // While a box is proposed, the selected step is one that has been left behind.
    isEnabled: () => Boolean(manual.step) && (proposer.subject ?? manual.step) === manual.step,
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
  const deleteFitting: Command = {
    name: "Delete the fitting",
    keys: ["Delete", "Backspace"],
    run: () => fittings.selected && fittings.delete(fittings.selected),
  };
  const play: Command = {
    name: "Play the assembly",
    keys: ["P"],
    icon: icons.Play,
    isOn: () => isPlaying.value,
    isEnabled: () => manual.steps.length > 0,
    run: () => (isPlaying.value ? player.stop() : player.play()),
  };
  const addFitting: Command = {
    name: "Add a fitting",
    keys: ["N"],
    icon: icons.Plus,
    ...onStep(() => {
      fittings.add();
      workspace.useTool("Steps", "Place fittings");
    }),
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
  const tab: Tab = {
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
      {
        name: "Place fittings",
        key: "F",
        icon: icons.Bolt,
        hint: () =>
          "Click where each fitting goes on the model; Shift+click takes one away. N starts another fitting. E opens the joints.",
        model: fittings.placer,
      },
    ],
    get commands() {
      // The first command that has a key takes it.
      const first = workspace.toolOf(tab).model === fittings.placer ? [deleteFitting] : [];
      return [...first, ...Object.values(proposals.commands), ...changing, addFitting, play];
    },
    layers: () => [layers.masks.value, proposals.layer.value],
    styling: (part) =>
      (isPlaying.value ? player.styling : proposer.choosesPieces ? proposals.styling : still)(part),
    open() {
      workspace.suggested.want();
      fittings.loadKinds().catch(() => {}); // the status line tells of a lost connection
      const id = computed(() => manual.step?.id);
      const stopFollowing = effect(
        () =>
          void (
            id.value &&
            untracked(() => {
              const { step } = manual;
              if (step && step.page !== page.page.value && !proposer.subject) page.show(step.page);
            })
          ),
      );
      page.show(page.page.value, proposer.subject?.box);
      return stopAll(stopFollowing, player.stop, proposer.watch());
    },
    Sidebar: () => (
      <StepsSidebar
        workspace={workspace}
        changing={changing}
        play={play}
        addFitting={addFitting}
        Proposed={proposals.Panel}
      />
    ),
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
    OverModel: () => (
      <>
        <PartTags workspace={workspace} />
        {!isPlaying.value && !proposer.choosesPieces && <FittingMarks workspace={workspace} />}
      </>
    ),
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
        {proposer.offers.unmarked
          .filter((place) => place.page === page.page.value)
          .map((place) => {
            const reason = proposer.offers.whyLeftOut(place);
            const kind = reason ? "left-out" : place === proposer.subject ? "proposed next" : "proposed";
            const name = reason ? `${reason}. Click to make it a step.` : "Proposed";
            return <Frame key={place.box.join()} box={place.box} name={name} kind={kind} />;
          })}
        <proposals.Poses />
        {drawn.value && <Frame box={drawn.value} name="" kind="current" />}
      </>
    ),
  };
  return tab;
}
