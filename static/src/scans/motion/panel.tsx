import { useSignal } from "@preact/signals";
import { TriangleAlert } from "lucide-preact";
import { Vector3 } from "three";
import { CommandButton, CommandButtons, keepFocus, MainButton, Select, Slider } from "../../ui/controls";
import { Choice, FieldRow, NumberRow } from "../../ui/fields";
import { counted } from "../../ui/format";
import type { Label } from "../labels";
import { MOBILITIES } from "../naming";
import { Mark, PlacingSidebar, Waiting } from "../panels/placing";
import type { MotionCommands } from "./commands";
import type { MotionEditor } from "./editor";
import { describeValue, type End, type Joint, type Kind, UNITS, withContinuous } from "./joint";
import { InsideSection, PhysicsSection } from "./simulation-panel";

type Props = { editor: MotionEditor; commands: MotionCommands };
const KINDS: [Kind, string][] = [
  ["rotation", "Rotation"],
  ["translation", "Translation"],
];
const ENDS: [End, string][] = [
  ["lower", "Lower end"],
  ["upper", "Upper end"],
];
const LIMITS: [boolean, string][] = [
  [false, "Within a range"],
  [true, "Without limit"],
];
const PART_MOBILITIES: [string, string][] = [
  ["fixed", "Fixed"],
  ["moving", "Moving"],
];

export function MotionSidebar({ editor, commands }: Props) {
  const { structure, workspace, part, simulation } = editor;
  const stored = part && editor.rank === undefined && structure.jointOf(part);
  const { active } = workspace.scan;
  const moving = structure.movingParts;
  const done = moving.filter((each) => structure.progressOf(each) === "done");
  return (
    <PlacingSidebar
      workspace={workspace}
      name="Motion"
      note={(label) => <Note editor={editor} label={label} />}
      progress={`Joints: ${done.length} of ${counted(moving.length, "moving part")}`}
    >
      {active?.owner && <PartTraits editor={editor} part={active} />}
      {active && !active.owner && <ObjectTraits editor={editor} object={active} />}
      {part && <JointProperties editor={editor} commands={commands} part={part} />}
      {part && stored && <InsideSection simulation={simulation} part={part} joint={stored} />}
      {active && editor.rank === undefined && <PhysicsSection simulation={simulation} label={active} />}
    </PlacingSidebar>
  );
}

function Note({ editor: { structure, workspace }, label }: { editor: MotionEditor; label: Label }) {
  if (!workspace.scan.isPainted(label)) return <>empty</>;
  if (label.owner && !structure.isMoving(label)) return <>on {structure.baseOf(label)?.name}</>;
  if (label.owner) {
    const [progress, kind] = [structure.progressOf(label), structure.jointOf(label)?.kind];
    const stale = structure.isUnchecked(label) ? "unchecked" : "repainted";
    const texts = { todo: "no joint", stale, done: kind === "rotation" ? "turns" : "slides" };
    return <Mark progress={progress} text={texts[progress]} />;
  }
  const mobility = structure.mobilityOf(label);
  const text = MOBILITIES.find(([each]) => each === mobility)?.[1].toLowerCase() ?? mobility;
  const ofParts = structure
    .members(label)
    .filter((each) => structure.isMoving(each))
    .map((each) => structure.progressOf(each));
  const worst = (["stale", "todo", "done"] as const).find((each) => ofParts.includes(each));
  return worst ? <Mark progress={worst} text={text} /> : text;
}

function ObjectTraits({ editor, object }: { editor: MotionEditor; object: Label }) {
  const { structure } = editor;
  const hasParts = structure.members(object).some((each) => each.owner);
  return (
    <>
      <Choice
        name="Mobility"
        keys="M"
        value={structure.mobilityOf(object)}
        options={MOBILITIES}
        onChange={(mobility) => editor.setMobility(object, mobility)}
      />
      {!editor.part && (
        <p class="muted">
          {hasParts
            ? "Arrows lead from each part to its base, and dashes join others that touch. Press B to change a base."
            : "To give it a door or a drawer, paint that as a part in the Labels tab."}
        </p>
      )}
    </>
  );
}

function PartTraits({ editor, part }: { editor: MotionEditor; part: Label }) {
  const { structure } = editor;
  const base = structure.baseOf(part);
  const bases = [...new Set([...structure.members(part), ...(base ? [base] : [])])].filter(
    (each) => each !== part,
  );
  return (
    <>
      <FieldRow name="Part">
        <Choice
          name="Fixed or moving"
          keys="M"
          value={structure.isMoving(part) ? "moving" : "fixed"}
          options={PART_MOBILITIES}
          onChange={(mobility) => editor.setMobility(part, mobility)}
        />
      </FieldRow>
      <FieldRow name="Base">
        <Select
          name="Base"
          keys="B"
          value={base?.id ?? ""}
          options={bases.map((each): [string, string] => [each.id, each.name])}
          onChange={(id) => editor.attach(part, bases.find((each) => each.id === id) as Label)}
        />
      </FieldRow>
    </>
  );
}

function JointProperties({ editor, commands, part }: Props & { part: Label }) {
  const { joint, rank, advice, structure } = editor;
  if (!joint) return <Waiting outcome={advice.outcome(editor.question(part))} retry={() => advice.retry()} />;
  const isStale = rank === undefined && structure.progressOf(part) === "stale";
  return (
    <>
      {isStale && (
        <p class="notice">
          {editor.isUnchecked
            ? "Nobody has checked this joint. See that it moves right."
            : "Repainted since its joint was set. See that it still moves right."}
        </p>
      )}
      {rank === undefined ? <JointFields editor={editor} joint={joint} /> : <Suggestions editor={editor} />}
      <div class="button-row">
        <CommandButtons
          commands={[commands.next, commands.flip, commands.copy, commands.mirror, commands.remove]}
        />
        <span class="push" />
        <MainButton
          command={commands.accept}
          text={isStale ? "Keep" : rank === undefined ? "Next" : "Accept"}
        />
      </div>
    </>
  );
}

function Suggestions({ editor }: { editor: MotionEditor }) {
  return (
    <fieldset class="ranked" aria-label="Suggestions">
      {editor.suggestions.map(({ name }, rank) => (
        <button
          key={rank}
          type="button"
          aria-pressed={rank === editor.rank}
          onMouseDown={keepFocus}
          onClick={() => editor.choose(rank)}
        >
          <small>{rank + 1}</small> {name}
        </button>
      ))}
    </fieldset>
  );
}

function JointFields({ editor, joint }: { editor: MotionEditor; joint: Joint }) {
  const set = (fields: Partial<Joint>) => editor.change((old) => ({ ...old, ...fields }));
  return (
    <>
      <FieldRow name="Kind">
        <Choice
          name="Kind"
          keys="R"
          value={joint.kind}
          options={KINDS}
          onChange={(kind) => editor.setKind(kind)}
        />
      </FieldRow>
      <AxisRow axis={joint.axis} onChange={(axis) => set({ axis })} />
      <NumberRow
        name="Origin"
        names={["Origin X", "Origin Y", "Origin Z"]}
        unit="cm"
        values={joint.origin.toArray().map((each) => 100 * each)}
        onChange={(origin) => set({ origin: new Vector3(...origin).divideScalar(100) })}
      />
      {joint.kind === "rotation" && (
        <FieldRow name="Turns">
          <Choice
            name="Turns"
            keys="Shift+O"
            value={joint.continuous ?? false}
            options={LIMITS}
            onChange={(wanted) => wanted !== Boolean(joint.continuous) && set(withContinuous(joint, wanted))}
          />
        </FieldRow>
      )}
      {!joint.continuous && <RangeFields joint={joint} set={set} />}
    </>
  );
}

function RangeFields({ joint, set }: { joint: Joint; set(fields: Partial<Joint>): void }) {
  const { unit, factor } = UNITS[joint.kind];
  return (
    <>
      <NumberRow
        name="Range"
        names={["Lower end", "Upper end"]}
        unit={unit}
        values={joint.limits.map((limit) => limit * factor)}
        onChange={(limits) => set({ limits: limits.map((limit) => limit / factor) })}
      />
      <NumberRow
        name="Scanned at"
        names={["Scanned at"]}
        unit={unit}
        values={[joint.state * factor]}
        onChange={([state]) => set({ state: state / factor })}
      />
      <FieldRow name="Closed at">
        <Choice
          name="Closed at"
          value={joint.closedAt}
          options={ENDS}
          onChange={(closedAt) => set({ closedAt })}
        />
      </FieldRow>
    </>
  );
}

/**
 * An axis is stored with a length of 1. The row goes on showing what was typed, so that an axis can also be
 * entered number by number, even by way of 0, 0, 0.
 */
function AxisRow({ axis, onChange }: { axis: Vector3; onChange(axis: Vector3): void }) {
  const typed = useSignal<{ values: number[]; stored: Vector3 } | undefined>(undefined);
  const values =
    typed.value && typed.value.stored.distanceTo(axis) < 1e-9 ? typed.value.values : axis.toArray();
  const change = (values: number[]) => {
    const wanted = new Vector3(...values);
    typed.value = { values, stored: wanted.length() ? wanted.clone().normalize() : axis };
    onChange(wanted);
  };
  return (
    <>
      <NumberRow
        name="Axis"
        names={["Axis X", "Axis Y", "Axis Z"]}
        digits={3}
        step={0.01}
        values={values}
        onChange={change}
      />
      {!values.some(Boolean) && <p class="notice">This axis is not saved yet. Give it a direction.</p>}
    </>
  );
}

export function MotionOptions({ editor, commands }: Props) {
  const { part, joint, hits } = editor;
  return (
    <div class="options motion" role="toolbar" aria-label="Playing">
      <div class="button-row">
        <CommandButton command={commands.play} text="Play" />
        <CommandButton command={commands.playAll} text="Play all" />
        <CommandButton command={commands.trial} text="Try" />
      </div>
      {part && joint && <Pose editor={editor} part={part} joint={joint} />}
      {joint && hits?.length === 0 && <span class="muted">Clear of its base</span>}
      {joint && hits?.[0] && (
        <>
          <span class="notice" role="status">
            <TriangleAlert /> Hits its base at{" "}
            {hits.map(({ value }) => describeValue(joint.kind, value)).join(" and ")}
          </span>
          <CommandButton command={commands.stop} text="Stop there" />
        </>
      )}
    </div>
  );
}

function Pose({ editor: { player }, part, joint }: { editor: MotionEditor; part: Label; joint: Joint }) {
  const value = player.values.value.get(part.id) ?? joint.state;
  const [lower, upper] = joint.limits;
  return (
    <Slider
      name="Pose"
      min={0}
      max={100}
      value={(100 * (value - lower)) / (upper - lower || 1)}
      shown={describeValue(joint.kind, value)}
      onInput={(percent) => player.hold(part, lower + ((upper - lower) * percent) / 100)}
    />
  );
}
