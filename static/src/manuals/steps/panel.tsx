import * as icons from "lucide-preact";
import type { ComponentChildren } from "preact";
import { CommandButton, CommandButtons, IconButton, Select } from "../../ui/controls";
import { counted } from "../../ui/format";
import type { Command } from "../../ui/shortcuts";
import { css } from "../../viewport/palette";
import { FittingsPanel } from "../fittings/panel";
import { Graph, Tree } from "../panels/diagrams";
import { Chips, Flag, ListRow, nameOf, Section, warningOf } from "../panels/pieces";
import { togglePair } from "../parts/edits";
import { labelOf, type Node, type Step } from "../plan";
import { links } from "../records";
import type { Workspace } from "../workspace";
import * as edits from "./edits";
import { dropPiece } from "./tools";

interface Props {
  workspace: Workspace;
  changing: Command[];
  play: Command;
  addFitting: Command;
  Proposed: () => ComponentChildren;
}

function StepPieces({ workspace, step }: { workspace: Workspace; step: Step }) {
  const { manual } = workspace;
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
      {/* Above the pieces, so that adding one does not put its list under the pointer. */}
      <Chips nodes={free} onAdd={(parts) => workspace.joiner.add(step, parts)} />
      {step.pieces.map((piece) => (
        <div key={piece.id} class="piece-choice">
          <span class="swatch" style={{ background: css(piece.color) }} />
          <Select
            name={`Parts of piece ${piece.label}`}
            value={-1}
            options={[
              [-1, nameOf(piece)],
              ...step.loose.flatMap((node, i): [number, string][] =>
                labelOf(node.parts) === piece.label ? [] : [[i, `Change to ${nodeName(node).toLowerCase()}`]],
              ),
            ]}
            onChange={(i) => i >= 0 && manual.edit(edits.changePiece(manual, piece, step.loose[i].parts))}
          />
          <IconButton
            icon={icons.X}
            name={`Take ${piece.label} out of the step`}
            onClick={() => dropPiece(workspace, step, piece)}
          />
        </div>
      ))}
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

export function StepsSidebar({ workspace, changing, play, addFitting, Proposed }: Props) {
  const { manual, page, proposer } = workspace;
  const { steps } = manual;
  const current = proposer.choosesPieces ? undefined : manual.step;
  const { roots, unused } = manual.plan.value;
  return (
    <div class="sections">
      <Section title="Steps" actions={<CommandButtons commands={changing} />}>
        {!steps.length && !proposer.subject && (
          <p class="muted">
            Press G to have the steps proposed, or drag a box around a step that joins parts.
          </p>
        )}
        <ul class="short-list">
          {steps.map((step) => (
            <ListRow
              key={step.id}
              name={`Step ${step.number}`}
              note={`page ${step.page + 1} · ${counted(step.pieces.length, "piece")}`}
              warning={step.faults[0] ?? step.pieces.map(warningOf).find(Boolean)}
              isCurrent={step === (proposer.subject ?? manual.step)}
              onClick={() => {
                manual.stepId.value = step.id;
                page.show(step.page);
              }}
            />
          ))}
        </ul>
      </Section>
      <Proposed />
      {current && <StepPieces workspace={workspace} step={current} />}
      {current && current.groups.length > 0 && <FittingsPanel workspace={workspace} add={addFitting} />}
      <Section title="Assembly tree" actions={<CommandButton command={play} />}>
        <Tree roots={roots} current={current} onPick={({ id }) => (manual.stepId.value = id)} />
        {steps.length > 0 && unused.length > 0 && (
          <p class="notice">Parts in no step yet: {unused.map((part) => part.label).join(", ")}.</p>
        )}
        {!unused.length && roots.length > 1 && (
          <p class="notice">The steps leave {roots.length} pieces unjoined.</p>
        )}
      </Section>
    </div>
  );
}
