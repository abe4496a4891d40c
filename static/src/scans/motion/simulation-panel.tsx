/** The selected label's inside and physics, in the Motion tab's side panel. */

import type { Signal } from "@preact/signals";
import { ChevronRight, RotateCcw } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import type { PhysicsRecord } from "../../api-types";
import { IconButton, keepFocus } from "../../ui/controls";
import { Choice, FieldRow, NumberRow } from "../../ui/fields";
import { stored } from "../../ui/stored";
import { toast } from "../../ui/toasts";
import type { Label } from "../labels";
import { Waiting } from "../panels/placing";
import { endsOf, type Joint } from "./joint";
import type { Simulation } from "./simulation";

const showsInside = stored("motion-inside", false);
const showsPhysics = stored("motion-physics", false);
const ON_OFF: [boolean, string][] = [
  [false, "On"],
  [true, "Off"],
];
const STARTS: [boolean | null, string][] = [
  [null, "Auto"],
  [false, "Loose"],
  [true, "Attached"],
];

function Section(props: {
  name: string;
  note: string;
  isOpen: Signal<boolean>;
  onOpen?(): void;
  children: ComponentChildren;
}) {
  const { name, note, isOpen, onOpen, children } = props;
  const toggle = () => {
    isOpen.value = !isOpen.value;
    if (isOpen.value) onOpen?.();
  };
  return (
    <>
      <button
        type="button"
        class="fold"
        aria-expanded={isOpen.value}
        onMouseDown={keepFocus}
        onClick={toggle}
      >
        <ChevronRight /> {name} <small>{note}</small>
      </button>
      {isOpen.value && children}
    </>
  );
}

interface AmountProps {
  name: string;
  unit: string;
  typed: number | null | undefined;
  otherwise: number;
  /** In the unit that is shown. */
  range: [number, number];
  /** From the stored unit to the one that is shown. */
  factor?: number;
  digits?: number;
  onChange(value: number | null): void;
}

/** A number that follows its default until one is typed. */
function Amount({ name, unit, typed, otherwise, range, factor = 1, digits, onChange }: AmountProps) {
  const [value, [least, most]] = [(typed ?? otherwise) * factor, range];
  const change = ([wanted]: number[]) => {
    if (wanted >= least && wanted <= most) onChange((digits === 0 ? Math.round(wanted) : wanted) / factor);
    else toast(`${name} must be from ${least} to ${most} ${unit}`.trim().concat("."), { isError: true });
  };
  const places = digits ?? Math.min(Math.max(2 - Math.floor(Math.log10(value || 1)), 0), 6);
  return (
    <div class="amount">
      <NumberRow
        name={name}
        names={[name]}
        unit={unit}
        values={[value]}
        digits={places}
        step={digits === undefined ? 10 ** (1 - places) : 1}
        onChange={change}
      />
      <IconButton
        icon={RotateCcw}
        name={`${name}: back to the default`}
        disabled={typed === undefined || typed === null}
        onClick={() => onChange(null)}
      />
    </div>
  );
}

export function InsideSection({
  simulation,
  part,
  joint,
}: {
  simulation: Simulation;
  part: Label;
  joint: Joint;
}) {
  const { off = false, ...sizes } = simulation.insideOf(part);
  const note = off ? "off" : Object.keys(sizes).length ? "typed" : "proposed";
  const open = () => simulation.editor.player.hold(part, endsOf(joint).open);
  return (
    <Section name="Inside" note={note} isOpen={showsInside} onOpen={open}>
      <InsideFields simulation={simulation} part={part} joint={joint} />
    </Section>
  );
}

function InsideFields({ simulation, part, joint }: { simulation: Simulation; part: Label; joint: Joint }) {
  const [typed, outcome] = [
    simulation.insideOf(part),
    simulation.insides.outcome(simulation.insideQuestion(part, joint)),
  ];
  const answer = useLatest(outcome instanceof Error ? undefined : outcome);
  if (!answer || outcome instanceof Error)
    return <Waiting outcome={outcome} retry={() => simulation.insides.retry()} />;
  if (!answer.inside) return <p class="muted">It has none: only a door, a lid or a drawer does.</p>;
  const { kind, proposed } = answer.inside;
  const row = (name: string, field: keyof typeof proposed, most: number) => (
    <Amount
      name={name}
      {...(field === "shelves" ? { unit: "", digits: 0 } : { unit: "cm", factor: 100, digits: 1 })}
      typed={typed[field]}
      otherwise={proposed[field]}
      range={[0, most]}
      onChange={(value) => simulation.setInside(part, { [field]: value })}
    />
  );
  const hasCavity = (typed.depth ?? proposed.depth) > 0;
  return (
    <>
      <FieldRow name="Made up">
        <Choice
          name="Made-up inside"
          keys="Shift+I"
          value={typed.off ?? false}
          options={ON_OFF}
          onChange={(off) => simulation.setInside(part, { off })}
        />
      </FieldRow>
      {!typed.off && (
        <>
          {row("Thickness", "thickness", 50)}
          {row("Depth", "depth", 1000)}
          {hasCavity && row("Width", "width", 1000)}
          {hasCavity && row("Height", "height", 1000)}
          {hasCavity && kind === "door" && row("Shelves", "shelves", 20)}
          {!hasCavity && <p class="muted">No cavity is made up. Type a depth to add one.</p>}
        </>
      )}
    </>
  );
}

/** The rows stay, and keep the focus, while the answer to an edit is awaited. */
function useLatest<T>(value: T | undefined): T | undefined {
  const latest = useRef(value);
  latest.current = value ?? latest.current;
  return latest.current;
}

export function PhysicsSection({ simulation, label }: { simulation: Simulation; label: Label }) {
  const note = Object.keys(simulation.physicsOf(label)).length ? "typed" : "default";
  return (
    <Section name="Physics" note={note} isOpen={showsPhysics}>
      <PhysicsFields simulation={simulation} label={label} />
    </Section>
  );
}

function PhysicsFields({ simulation, label }: { simulation: Simulation; label: Label }) {
  const { structure } = simulation.editor;
  const [typed, outcome] = [
    simulation.physicsOf(label),
    simulation.defaults.outcome(simulation.defaultsQuestion(label)),
  ];
  const defaults = useLatest(outcome instanceof Error ? undefined : outcome);
  if (!defaults || outcome instanceof Error)
    return <Waiting outcome={outcome} retry={() => simulation.defaults.retry()} />;
  const turns = structure.jointOf(label)?.kind === "rotation";
  const row = (
    name: string,
    field: Exclude<keyof PhysicsRecord, "attached">,
    unit: string,
    range: [number, number],
  ) => {
    const otherwise = defaults[field];
    const onChange = (value: number | null) => simulation.setPhysics(label, { [field]: value });
    return (
      typeof otherwise === "number" && (
        <Amount {...{ name, unit, range, otherwise, onChange }} typed={typed[field]} />
      )
    );
  };
  return (
    <>
      {row("Mass", "mass", "kg", [0.001, 100_000])}
      {row("Friction", "friction", "", [0, 10])}
      {row("Joint damping", "joint_damping", turns ? "N·m·s" : "N·s/m", [0, 100_000])}
      {row("Joint friction", "joint_friction", turns ? "N·m" : "N", [0, 100_000])}
      {!label.owner && structure.mobilityOf(label) === "movable" && (
        <FieldRow name="Starts">
          <Choice
            name="Starts"
            value={typed.attached ?? null}
            options={STARTS}
            onChange={(attached) => simulation.setPhysics(label, { attached })}
          />
        </FieldRow>
      )}
    </>
  );
}
