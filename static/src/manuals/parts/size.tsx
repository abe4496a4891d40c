/** The model's real size: guessed from its files' numbers, and corrected by their unit or by one length. */

import { signal } from "@preact/signals";
import { Check } from "lucide-preact";
import { Vector3 } from "three";
import type { Scale } from "../../api-types";
import { ONLY } from "../../document/patch";
import { IconButton, Select } from "../../ui/controls";
import { FieldRow, NumberRow } from "../../ui/fields";
import { UNITS } from "../../ui/format";
import { toast } from "../../ui/toasts";
import { keepAsking } from "../latest";
import { Section } from "../panels/pieces";
import { labelOf } from "../plan";
import { set } from "../records";
import type { Workspace } from "../workspace";

/** Of the model's diagonal, in metres. */
const [SMALLEST, LARGEST] = [0.001, 1000];

export function sizePanel({ manual, model }: Workspace) {
  const scale = signal<Scale | undefined>(undefined);
  keepAsking(
    () => true,
    () => manual.ask("scale"),
    (answer) => (scale.value = answer),
  );
  const save = (metres: number) => {
    const diagonal = metres * model.boxOf(manual.parts.value).getSize(new Vector3()).length();
    if (diagonal >= SMALLEST && diagonal <= LARGEST)
      manual.edit([set("size", ONLY, { metres_per_unit: metres, is_guessed: false })]);
    else toast("The model must measure between 1 mm and 1 km. Type a length that it has.", { isError: true });
  };

  return function SizePanel() {
    const [given, fileUnits] = [manual.row("size", ONLY), scale.value?.file_units];
    const metres = given?.metres_per_unit ?? scale.value?.guess ?? 0;
    const selected = manual.selected.filter(({ faces }) => faces);
    const lengths = model
      .boxOf(selected.length ? selected : manual.parts.value)
      .getSize(new Vector3())
      .toArray();
    const shown = lengths.map((length) => length * metres * 1000);
    const unit =
      UNITS.find(([each]) => fileUnits && Math.abs(each * fileUnits - metres) < 1e-6 * metres)?.[0] ?? 0;
    const units = UNITS.map(([each, name]): [number, string] => [each, name]);
    return scale.value ? (
      <Section title="Real size">
        <NumberRow
          name={selected.length ? `Part ${labelOf(selected.slice(0, 1))}${selected[1] ? "…" : ""}` : "Model"}
          names={["Width (X)", "Height (Y)", "Depth (Z)"]}
          values={shown}
          unit="mm"
          onChange={(typed) => {
            const axis = typed.findIndex((value, i) => value !== shown[i]);
            save(typed[axis] / 1000 / lengths[axis]);
          }}
        />
        {fileUnits && (
          <FieldRow name="Files in">
            <Select
              name="Unit of the model's files"
              value={unit}
              options={unit ? units : [[0, "a unit of their own"], ...units]}
              onChange={(each) => each && save(each * fileUnits)}
            />
          </FieldRow>
        )}
        {!metres && <p class="muted">Not known yet. Type one length of the model, or of a selected part.</p>}
        {metres > 0 && (!given || given.is_guessed) && (
          <>
            <p class="muted">A guess. If it is wrong, type one length, and the others follow.</p>
            <IconButton
              icon={Check}
              name="Confirm the size"
              text="It is right"
              onClick={() => save(metres)}
            />
          </>
        )}
      </Section>
    ) : null;
  };
}
