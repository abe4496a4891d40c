/** Moving, turning, scaling and mirroring the selected parts, with a preview. */

import { signal } from "@preact/signals";
import { Euler, MathUtils, Matrix4, Quaternion, Vector3 } from "three";
import type { Runs } from "../../document/patch";
import { toastError } from "../../ui/toasts";
import { Section } from "../panels/pieces";
import type { Part } from "../plan";
import { rowsOf } from "../pose/cameras";
import type { Workspace } from "../workspace";
import { create, replaceFaces } from "./edits";

const FIELDS = {
  move: { name: "Move, %", initial: 0 },
  turn: { name: "Turn, °", initial: 0 },
  scale: { name: "Scale, %", initial: 100 },
};
const AXES = ["X", "Y", "Z"];
type Form = Record<keyof typeof FIELDS, number[]> & { mirror: boolean[]; copies: boolean };

export function reshapingOf({ manual, model }: Workspace) {
  const form = signal<Form | null>(null);
  /** The fields keep what was typed, so each opening gets new ones. */
  let openings = 0;
  const parts = () => manual.selected.filter((part) => part.faces);

  /** Turns and scales about the selection's middle, and mirrors in the model's. Moves are shares of its diagonal. */
  const matrix = ({ move, turn, scale, mirror }: Form) => {
    const [middle, whole] = [model.centreOf(parts()), model.boxOf(manual.parts.value)];
    const shift = new Vector3(...move).multiplyScalar(whole.getSize(new Vector3()).length() / 100);
    const rotation = new Quaternion().setFromEuler(
      new Euler().setFromVector3(new Vector3(...turn.map(MathUtils.degToRad))),
    );
    const signs = new Vector3(...mirror.map((isOn) => (isOn ? -1 : 1)));
    const centre = whole.getCenter(new Vector3());
    const mirroring = new Matrix4().compose(
      centre.clone().sub(centre.clone().multiply(signs)),
      new Quaternion(),
      signs,
    );
    const own = new Matrix4().compose(middle, rotation, new Vector3(...scale).divideScalar(100));
    return new Matrix4()
      .makeTranslation(shift)
      .multiply(mirroring)
      .multiply(own)
      .multiply(new Matrix4().makeTranslation(middle.clone().negate()));
  };

  const apply = async (given: Form) => {
    if (given.scale.some((percent) => percent <= 0))
      throw new Error("A scale must be above 0%. To flip a part, mirror it.");
    const changes = [
      ...given.move,
      ...given.turn,
      ...given.mirror,
      ...given.scale.map((each) => each !== 100),
    ];
    if (given.copies || changes.some(Boolean)) await store(given);
    form.value = null;
  };

  const store = async (given: Form) => {
    const rows = rowsOf(matrix(given));
    const copies: { part: Part; name?: string; runs: Runs }[] = [];
    for (const part of parts())
      copies.push({
        part,
        name: part.name,
        ...(await manual.ask("copies", { runs: manual.runsOf(part), matrix: rows })),
      });
    const made = create(manual, copies);
    manual.edit(given.copies ? made.ops : copies.flatMap(({ part, runs }) => replaceFaces(part, runs)));
    if (given.copies) manual.selectedIds.value = made.ids;
  };

  const Panel = () => {
    const given = form.value;
    if (!given || !parts().length) return null;
    const submit = (event: SubmitEvent) => {
      event.preventDefault();
      return apply(given).catch(toastError);
    };
    return (
      <Section title={given.copies ? "Place the copy" : "Move, turn, scale or mirror"}>
        <form
          key={openings}
          class="reshaping"
          onSubmit={submit}
          onKeyDown={(event) => event.key === "Escape" && (form.value = null)}
        >
          {(Object.keys(FIELDS) as (keyof typeof FIELDS)[]).map((field) => [
            <span key={field}>{FIELDS[field].name}</span>,
            ...AXES.map((axis, i) => (
              <input
                key={field + axis}
                type="number"
                step="any"
                required
                aria-label={`${field} ${axis}`}
                data-tip={`Along ${axis}${axis === "Y" ? ", which is up" : ""}`}
                defaultValue={FIELDS[field].initial}
                onInput={({ currentTarget: { valueAsNumber } }) =>
                  Number.isFinite(valueAsNumber) &&
                  (form.value = { ...given, [field]: given[field].with(i, valueAsNumber) })
                }
              />
            )),
          ])}
          <span>Mirror</span>
          {AXES.map((axis, i) => (
            <label key={axis} class="choice">
              <input
                type="checkbox"
                aria-label={`mirror ${axis}`}
                checked={given.mirror[i]}
                onChange={() => (form.value = { ...given, mirror: given.mirror.with(i, !given.mirror[i]) })}
              />
              {axis}
            </label>
          ))}
          <div class="actions">
            <button type="button" class="button" onClick={() => (form.value = null)}>
              Cancel
            </button>
            <button type="submit" class="button primary">
              {given.copies ? "Add the copy" : "Apply"}
            </button>
          </div>
        </form>
      </Section>
    );
  };

  return {
    Panel,
    close: () => (form.value = null),
    open(copies: boolean, mirrors = false) {
      openings++;
      form.value = {
        move: [0, 0, 0],
        turn: [0, 0, 0],
        scale: [100, 100, 100],
        mirror: [mirrors, false, false],
        copies,
      };
    },
    preview: (part: Part) => (form.value && parts().includes(part) ? matrix(form.value) : undefined),
  };
}

export type Reshaping = ReturnType<typeof reshapingOf>;
