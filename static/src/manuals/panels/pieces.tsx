/** What the sidebars share. */

import { Check, ListOrdered, Plus, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { CommandButton, Empty, IconButton, keepFocus, Select } from "../../ui/controls";
import { useInView } from "../../ui/scrolling";
import { css, type Rgb } from "../../viewport/palette";
import type { Point } from "../../viewport/selection";
import type { Commands } from "../commands";
import type { Manual } from "../manual";
import { labelOf, type Node, type Part, type Piece, shapeOf } from "../plan";
import { set } from "../records";
import type { Workspace } from "../workspace";

interface ListRowProps {
  name: string;
  color?: Rgb;
  note?: ComponentChildren;
  warning?: string | false;
  isCurrent?: boolean;
  onClick(event: MouseEvent): void;
  children?: ComponentChildren;
}

export function ListRow({ name, color, note, warning, isCurrent, onClick, children }: ListRowProps) {
  const row = useInView<HTMLLIElement>(Boolean(isCurrent));
  return (
    <li class="row" data-name={name} ref={row}>
      <button
        type="button"
        class="row-name"
        aria-current={isCurrent}
        data-tip={warning || undefined}
        onMouseDown={keepFocus}
        onClick={onClick}
      >
        {color && <span class="swatch" style={{ background: css(color) }} />}
        <span class="clip">{name}</span>
        {warning && <TriangleAlert class="notice" aria-label={warning} />}
        <small>{note}</small>
      </button>
      {children}
    </li>
  );
}

export function Section({
  title,
  actions,
  children,
}: {
  title: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="section" aria-label={title}>
      <header>
        <h3>{title}</h3>
        <div class="button-row push">{actions}</div>
      </header>
      {children}
    </section>
  );
}

/** A button for each part or subassembly that can be added to a step. */
export function Chips({ nodes, onAdd }: { nodes: Node[]; onAdd(parts: Part[]): void }) {
  return (
    <div class="chips">
      {nodes.map(({ parts }) => (
        <button
          key={labelOf(parts)}
          type="button"
          class="button clip"
          aria-label={`Add ${labelOf(parts)}`}
          onMouseDown={keepFocus}
          onClick={() => onAdd(parts)}
        >
          <Plus />
          {labelOf(parts)}
        </button>
      ))}
    </div>
  );
}

export function nameOf({ members }: Pick<Piece, "members">): string {
  return `${members.length > 1 ? "Parts" : "Part"} ${labelOf(members) || "none"}`;
}

export function warningOf(piece: Piece): string | false {
  return piece.fault ?? (piece.hasChanged && `${nameOf(piece)} changed after it was annotated.`);
}

export function Flag({ manual, piece }: { manual: Manual; piece: Piece }) {
  if (piece.fault || !piece.hasChanged) return piece.fault ? <p class="notice">{piece.fault}</p> : null;
  const check = () => manual.edit([set("piece", piece.id, { shape: shapeOf(piece.members) })]);
  return (
    <p class="notice">
      {warningOf(piece)} Check its strokes, mask and keypoints.
      <IconButton icon={Check} name="Clear the flag" text="They are right" onClick={check} />
    </p>
  );
}

/** The current step's pieces, with a way to the other steps. */
export function Pieces({
  workspace: { manual },
  commands,
  note,
}: {
  workspace: Workspace;
  commands: Commands;
  note(piece: Piece): string;
}) {
  const { step, piece: current, steps } = manual;
  if (!step || !current) {
    return (
      <Empty icon={ListOrdered} title={step ? `Step ${step.number} has no pieces` : "No steps yet"}>
        <p>
          {step ? "Choose them" : "Mark them"} under <a href="#steps">Steps</a>.
        </p>
      </Empty>
    );
  }
  return (
    <>
      <div class="step-switch">
        <CommandButton command={commands.previousStep} />
        <Select
          name="Step"
          value={step.id}
          options={steps.map(({ id, number }) => [id, `Step ${number} of ${steps.length}`])}
          onChange={(id) => (manual.stepId.value = id)}
        />
        <CommandButton command={commands.nextStep} />
      </div>
      <Section title="Pieces">
        <ul>
          {step.pieces.map((piece) => (
            <ListRow
              key={piece.id}
              name={nameOf(piece)}
              color={piece.color}
              note={note(piece)}
              warning={warningOf(piece)}
              isCurrent={piece === current}
              onClick={() => manual.selectPiece(piece)}
            />
          ))}
        </ul>
        <Flag manual={manual} piece={current} />
      </Section>
    </>
  );
}

/** A numbered dot over either view. */
export function Tag({
  at,
  text,
  color,
  kind = "",
}: {
  at: { x: number; y: number };
  text: string;
  color: Rgb;
  kind?: string;
}) {
  const width = 11 + 6.5 * text.length;
  return (
    <g class={`tag ${kind}`} transform={`translate(${at.x} ${at.y})`}>
      <rect x={-width / 2} y={-9} width={width} height={18} rx={9} stroke={css(color)} />
      <text>{text}</text>
    </g>
  );
}

/** Pixels. */
const TAG_ROOM = 22;

export function PartTags({ workspace: { manual, model } }: { workspace: Workspace }) {
  const taken: Point[] = [];
  /** Parts that share their middle, such as a frame and its shelf, get their tags side by side. */
  const freePlace = (anchor: Point): Point => {
    const at = { ...anchor };
    const isTaken = () => taken.some(({ x, y }) => Math.hypot(x - at.x, y - at.y) < TAG_ROOM / 2);
    for (let tries = 0; tries < 4 && isTaken(); tries++) at.x += TAG_ROOM;
    taken.push(at);
    return at;
  };
  return (
    <>
      {manual.parts.value.map((part) => {
        const anchor = model.anchorOf(part);
        const at = anchor && freePlace(anchor);
        return at && <Tag key={part.id} at={at} text={part.label} color={model.styling.value(part).color} />;
      })}
    </>
  );
}
