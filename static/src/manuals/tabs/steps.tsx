import { computed, effect, signal, untracked } from "@preact/signals";
import * as icons from "lucide-preact";
import { MathUtils, Matrix4, Vector3 } from "three";
import { v4 as uuid } from "uuid";
import { CommandButton, CommandButtons, IconButton, keepFocus, Select } from "../../ui/controls";
import { counted } from "../../ui/format";
import type { Command } from "../../ui/shortcuts";
import { toast } from "../../ui/toasts";
import { pointsOf } from "../../viewport/drawing";
import type { Gesture, Tool } from "../../viewport/input";
import { css, Look } from "../../viewport/palette";
import { clickOrDrag } from "../../viewport/tools/clicking";
import { PAGES } from "../manual";
import type { Styling } from "../model-view";
import { Graph, Tree } from "../panels/diagrams";
import { Flag, ListRow, nameOf, PartTags, Section, warningOf } from "../panels/pieces";
import { togglePair } from "../part-edits";
import { labelOf, type Node, type Piece, type Step } from "../plan";
import { apart, type Box, boxBetween, inBox, links, type Pixel, set } from "../records";
import * as edits from "../step-edits";
import type { Tab, Workspace } from "../workspace";
import { stepHelp } from "./step-help";

const STEP_MS = 1400;
const LEAST_SIDE = 8;

function cornersOf([left, top, right, bottom]: Box): Pixel[] {
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

/** Plays the assembly: in each step, its pieces close in on the middle of what they make. */
function playerOf({ manual, model }: Workspace) {
  /** In steps. */
  const time = signal<number | null>(null);
  let frame = 0;
  const stop = () => {
    cancelAnimationFrame(frame);
    time.value = null;
  };
  const styling: Styling = (part) => {
    const [now, offset] = [time.value ?? 0, new Vector3()];
    for (const [i, { groups }] of manual.steps.entries()) {
      const piece = groups.flat().find(({ members }) => members.includes(part));
      const whole = groups.find((group) => piece && group.includes(piece))?.flatMap(({ members }) => members);
      if (piece && whole)
        offset.addScaledVector(
          model.centreOf(piece.members).sub(model.centreOf(whole)),
          0.8 * (1 - MathUtils.smoothstep(now, i + 0.15, i + 0.9)),
        );
    }
    const piece = manual.steps[Math.floor(now)]?.pieces.find(({ members }) => members.includes(part));
    return {
      color: piece?.color ?? part.color,
      look: piece ? Look.tinted : Look.bare,
      placement: new Matrix4().makeTranslation(offset),
    };
  };
  const play = () => {
    const began = performance.now();
    const tick = () => {
      time.value = (performance.now() - began) / STEP_MS;
      if (time.value < manual.steps.length + 0.3) frame = requestAnimationFrame(tick);
      else stop();
    };
    tick();
    model.frame();
  };
  return { time, styling, stop, play };
}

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

export function stepsTab(workspace: Workspace): Tab {
  const { manual, page, model, filler, layers } = workspace;
  const player = playerOf(workspace);
  const help = stepHelp(workspace);
  const drawn = signal<Box | null>(null);
  const onPage = () => manual.steps.filter((step) => step.page === page.page.value);

  const boxFrom = (anchor: Pixel, use: (box: Box) => void): Gesture => {
    const { columns, rows } = PAGES[page.page.value];
    const clamped = (box: Box) =>
      box.map((each, i) => MathUtils.clamp(Math.round(each), 0, i % 2 ? rows : columns)) as Box;
    return {
      move: (to) => (drawn.value = clamped(boxBetween(anchor, page.toPage(to)))),
      cancel: () => (drawn.value = null),
      end() {
        const box = drawn.value;
        drawn.value = null;
        if (box && Math.min(box[2] - box[0], box[3] - box[1]) >= LEAST_SIDE) use(box);
      },
    };
  };
  const marker: Tool = {
    begin(start) {
      const [at, { step }] = [page.toPage(start), manual];
      const corners = step?.page === page.page.value ? cornersOf(step.box) : [];
      const corner = corners.findIndex((each) => apart(each, at) < page.reach(10));
      if (step && corner >= 0)
        return boxFrom(corners[(corner + 2) % 4], (box) =>
          filler.edit(step, [set("step", step.id, { box })]),
        );
      const create = (box: Box) => {
        const id = uuid();
        manual.edit(edits.createSteps(manual, [{ id, page: page.page.value, box }]));
        manual.stepId.value = id;
      };
      const select = () => {
        const [marked, proposed] = [onPage(), help.onPage()].map((all) =>
          all.findLastIndex(({ box }) => inBox(box, ...at)),
        );
        if (marked >= 0) manual.stepId.value = onPage()[marked].id;
        else if (proposed >= 0) help.accept([help.onPage()[proposed]]);
      };
      return clickOrDrag(start, select, boxFrom(at, create));
    },
  };
  const drop = (step: Step, piece: Piece) => {
    const hadWork = manual.row("mask", piece.id) ?? manual.row("pose", piece.id);
    filler.edit(step, edits.deletePieces(manual, step, [piece]));
    if (hadWork)
      toast(`${nameOf(piece)} left step ${step.number}, with its mask and pose. Undo brings them back.`);
  };
  const chooser: Tool = {
    begin: (at) =>
      model.clicking(at, () => {
        const [part, { step }] = [model.partAt(at), manual];
        if (!part) return;
        if (!step) return toast("First drag a box around a step on the page.");
        const piece = step.pieces.find(({ members }) => members.includes(part));
        if (piece) drop(step, piece);
        else
          manual.edit(
            edits.addPiece(
              manual,
              step,
              step.loose.find(({ parts }) => parts.includes(part))?.parts ?? [part],
            ),
          );
      }),
  };
  const onStep = (ops: (step: Step) => Parameters<typeof manual.edit>[0]) => ({
    isEnabled: () => Boolean(manual.step),
    run: () => manual.step && manual.edit(ops(manual.step)),
  });
  const changing: Command[] = [
    {
      name: "Make the step earlier",
      keys: ["Ctrl+ArrowUp"],
      icon: icons.ArrowUp,
      ...onStep((step) => edits.moveStep(manual, step, -1)),
    },
    {
      name: "Make the step later",
      keys: ["Ctrl+ArrowDown"],
      icon: icons.ArrowDown,
      ...onStep((step) => edits.moveStep(manual, step, 1)),
    },
    {
      name: "Delete the step",
      keys: ["Delete", "Backspace"],
      icon: icons.Trash2,
      ...onStep((step) => edits.deleteStep(manual, step)),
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

  function StepPieces({ step }: { step: Step }) {
    const free = step.loose.filter(
      ({ parts }) => !step.pieces.some(({ members }) => members.some((part) => parts.includes(part))),
    );
    const nodeName = ({ parts }: Node) => `${parts.length > 1 ? "Parts" : "Part"} ${labelOf(parts)}`;
    const edges = step.pieces.flatMap((a, i) =>
      step.pieces.slice(i + 1).map((b) => ({
        a: a.id,
        b: b.id,
        name: `Join ${a.label} and ${b.label}`,
        isMade: step.joins.some((each) => links(each, a.id, b.id)),
        toggle: () => manual.edit(togglePair(manual, "join", a.id, b.id)),
      })),
    );
    const current = manual.piece?.id ?? "";
    const shown = edges.filter(
      (edge) => edge.isMade || step.pieces.length < 6 || edge.a === current || edge.b === current,
    );
    return (
      <Section title={`Pieces of step ${step.number}`}>
        {step.pieces.map((piece) => (
          <div key={piece.id} class="piece-choice">
            <span class="swatch" style={{ background: css(piece.color) }} />
            <Select
              name={`Parts of piece ${piece.label}`}
              value={-1}
              options={[
                [-1, nameOf(piece)],
                ...step.loose.flatMap((node, i): [number, string][] =>
                  labelOf(node.parts) === piece.label
                    ? []
                    : [[i, `Change to ${nodeName(node).toLowerCase()}`]],
                ),
              ]}
              onChange={(i) => i >= 0 && manual.edit(edits.changePiece(manual, piece, step.loose[i].parts))}
            />
            <IconButton
              icon={icons.X}
              name={`Take ${piece.label} out of the step`}
              onClick={() => drop(step, piece)}
            />
          </div>
        ))}
        <div class="chips">
          {free.map((node) => (
            <button
              key={labelOf(node.parts)}
              type="button"
              class="button clip"
              aria-label={`Add ${labelOf(node.parts)}`}
              onMouseDown={keepFocus}
              onClick={() => manual.edit(edits.addPiece(manual, step, node.parts))}
            >
              <icons.Plus />
              {labelOf(node.parts)}
            </button>
          ))}
        </div>
        {step.pieces.length > 1 && (
          <Graph
            name="Joins"
            nodes={step.pieces}
            edges={shown}
            selected={[current]}
            onPick={(id) => (manual.pieceId.value = id)}
          />
        )}
        {step.pieces.length > 1 && (
          <p class="muted">Solid lines are joined in this step. Click one to change it.</p>
        )}
        {[...new Set(step.faults)].map((fault) => (
          <p key={fault} class="notice">
            {fault}
          </p>
        ))}
        {step.pieces.map((piece) => !piece.fault && <Flag key={piece.id} manual={manual} piece={piece} />)}
      </Section>
    );
  }

  function Sidebar() {
    const { step: current, steps } = manual;
    const { roots, unused } = manual.plan.value;
    return (
      <div class="sections">
        <Section title="Steps" actions={<CommandButtons commands={changing} />}>
          {!steps.length && (
            <p class="muted">
              Press G to find the steps by their numbers, or drag a box around a step that joins parts.
            </p>
          )}
          <ul>
            {steps.map((step) => (
              <ListRow
                key={step.id}
                name={`Step ${step.number}`}
                note={`page ${step.page + 1} · ${counted(step.pieces.length, "piece")}`}
                warning={step.faults[0] ?? step.pieces.map(warningOf).find(Boolean)}
                isCurrent={step === current}
                onClick={() => {
                  manual.stepId.value = step.id;
                  page.show(step.page);
                }}
              />
            ))}
          </ul>
        </Section>
        {current && <StepPieces step={current} />}
        <Section title="Assembly tree" actions={<CommandButton command={play} />}>
          <Tree roots={roots} current={current} onPick={({ id }) => (manual.stepId.value = id)} />
          {steps.length > 0 && unused.length > 0 && (
            <p class="notice">Never used: {unused.map((part) => `part ${part.label}`).join(", ")}.</p>
          )}
          {!unused.length && roots.length > 1 && (
            <p class="notice">The steps leave {roots.length} pieces unjoined.</p>
          )}
        </Section>
      </div>
    );
  }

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
    commands: [...Object.values(help.commands), ...changing, play],
    layers: () => [layers.masks.value],
    styling: (part) => (isPlaying.value ? player.styling : still)(part),
    open() {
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
    Sidebar,
    Banner: help.Banner,
    Options: () => (
      <>
        <CommandButton command={help.commands.find} text="Find steps" />
        {manual.step && (
          <Select
            name="Split of the step"
            value={manual.step.split ?? "train"}
            options={[
              ["train", "Export this step for training"],
              ["test", "Export this step for testing"],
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
        {help.onPage().map((place) => (
          <Frame
            key={place.box.join()}
            box={place.box}
            name="Proposed"
            kind={place === help.current() ? "proposed next" : "proposed"}
          />
        ))}
        {drawn.value && <Frame box={drawn.value} name="" kind="current" />}
      </>
    ),
  };
}
