import { useSignal } from "@preact/signals";
import { Trash2 } from "lucide-preact";
import { CommandButton, IconButton, Select } from "../../ui/controls";
import { FieldRow, NumberRow } from "../../ui/fields";
import { counted } from "../../ui/format";
import type { Command } from "../../ui/shortcuts";
import { toast } from "../../ui/toasts";
import { ListRow, Section } from "../panels/pieces";
import { TextField } from "../panels/text-field";
import type { Part } from "../plan";
import type { Workspace } from "../workspace";
import { type Fitting, type Fittings, MAX_COUNT, nameOfFitting } from "./fittings";

const ANOTHER_KIND = "";

function between(parts: Part[]): string {
  return parts[1] ? `parts ${parts[0].label} and ${parts[1].label}` : "a deleted part";
}

function Fields({ fittings, fitting }: { fittings: Fittings; fitting: Fitting }) {
  const isNaming = useSignal(false);
  const own = fittings.partsOf(fitting);
  const others = fittings.pairs.filter((pair) => between(pair) !== between(own));
  const least = Math.max(fitting.places?.length ?? 0, 1);
  const setKind = (typed: string) => {
    isNaming.value = typed === ANOTHER_KIND;
    const kind = fittings.kinds.find((each) => each.toLowerCase() === typed.toLowerCase()) ?? typed;
    if (kind) fittings.change(fitting, { kind });
  };
  return (
    <>
      <FieldRow name="Kind">
        <Select
          name="Kind of fitting"
          value={isNaming.value ? ANOTHER_KIND : fitting.kind}
          options={[
            ...fittings.kinds.map((kind): [string, string] => [kind, kind]),
            [ANOTHER_KIND, "Another kind…"],
          ]}
          onChange={setKind}
        />
      </FieldRow>
      {isNaming.value && (
        <TextField name="Name of the kind" placeholder="Such as wing nut" takesFocus onChange={setKind} />
      )}
      <FieldRow name="Between">
        <Select
          name="Parts that it fastens"
          value={0}
          options={[own, ...others].map((pair, i) => [i, between(pair)])}
          onChange={(i) => i && fittings.change(fitting, { a: others[i - 1][0].id, b: others[i - 1][1].id })}
        />
      </FieldRow>
      <NumberRow
        name="Count"
        names={["Count"]}
        values={[fitting.count ?? 1]}
        digits={0}
        onChange={([count]) =>
          Number.isInteger(count) && count >= least && count <= MAX_COUNT
            ? fittings.change(fitting, { count })
            : toast(`The count is a whole number from ${least} to ${MAX_COUNT}.`, { isError: true })
        }
      />
    </>
  );
}

export function FittingsPanel({ workspace: { fittings }, add }: { workspace: Workspace; add: Command }) {
  const { all, selected } = fittings;
  return (
    <Section title="Fittings" actions={<CommandButton command={add} />}>
      {!selected && <p class="muted">Optional. Press F, and click where each screw or dowel goes.</p>}
      {selected && (
        <ul>
          {all.map((fitting) => (
            <ListRow
              key={fitting.id}
              name={nameOfFitting(fitting)}
              note={`${between(fittings.partsOf(fitting))} · ${counted(fitting.places?.length ?? 0, "place")}`}
              isCurrent={fitting === selected}
              onClick={() => (fittings.selectedId.value = fitting.id)}
            >
              <IconButton
                icon={Trash2}
                name={`Delete ${nameOfFitting(fitting)}`}
                onClick={() => fittings.delete(fitting)}
              />
            </ListRow>
          ))}
        </ul>
      )}
      {selected && <Fields key={selected.id} fittings={fittings} fitting={selected} />}
    </Section>
  );
}

export function FittingMarks({ workspace: { fittings, model } }: { workspace: Workspace }) {
  return (
    <>
      {fittings.all.flatMap((fitting) =>
        (fitting.places ?? []).map((place, i) => {
          const { x, y } = model.toScreen(fittings.shownAt(fitting, place));
          const kind = fitting === fittings.selected ? "selected" : "";
          return <circle key={`${fitting.id}.${i}`} class={`fitting ${kind}`} cx={x} cy={y} r={4.5} />;
        }),
      )}
    </>
  );
}
