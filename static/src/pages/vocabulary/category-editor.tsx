/** The dialogs that change a vocabulary. What reaches into the scans says first what it will touch. */

import { useSignal } from "@preact/signals";
import { api } from "../../api";
import type { Category as Saved, Usage } from "../../api-types";
import { context } from "../../context";
import { finished } from "../../jobs";
import { MOBILITIES } from "../../scans/naming";
import { Confirm, type Question } from "../../ui/confirm";
import { Dialog, withFields } from "../../ui/controls";
import { counted } from "../../ui/format";
import { toast, toastError } from "../../ui/toasts";

/** One that has not been saved has no id. */
export type Category = Omit<Saved, "id" | "benchmark_id"> & { id?: number };

export const BLANK: Category = {
  name: "",
  mobility: "movable",
  parts: [],
  motions: {},
  synonyms: [],
  benchmark_class: "",
  density: null,
  friction: null,
  joint_damping: null,
  joint_friction: null,
};

/** Each one's title and hint. */
const PHYSICS = [
  ["density", "Density", "kg/m³ of its box. Empty: by size."],
  ["friction", "Friction", "Empty: 0.6"],
  ["joint_damping", "Joint damping", "A second. Empty: 2"],
  ["joint_friction", "Joint friction", "Share of a part's weight. Empty: 0.03"],
] as const;

export function partsOf({ parts, motions }: Category): string {
  return parts.map((part) => (motions[part] ? `${part}:${motions[part]}` : part)).join(", ");
}

function projectPath() {
  return `projects/${context.project.id}/` as const;
}

async function usageOf(old: string, ofParts: boolean, typed = old): Promise<Usage & { new: string }> {
  const query = new URLSearchParams({ old, new: typed, of_parts: String(ofParts) });
  const usage = await api("GET", `${projectPath()}rename-category/?${query}`);
  return { ...usage, new: usage.new ?? typed };
}

function whereUsed({ labels, scans, approved }: Usage, noun: string): string {
  return `${counted(labels, noun)} in ${counted(scans, "scan")}${approved ? ` (${approved} approved)` : ""}`;
}

async function rename(old: string, to: string, ofParts: boolean): Promise<void> {
  const job = await api("POST", `${projectPath()}rename-category/`, { old, new: to, of_parts: ofParts });
  toast((await finished(job)).message);
}

/** `merge` says what else follows, where the new name is in use. */
function renamingQuestion(
  old: string,
  usage: Usage,
  noun: string,
  merge: string | false,
  run: Question["run"],
): Question {
  return {
    title: merge ? `Merge ${old} into ${usage.new}?` : `Rename ${old} to ${usage.new}?`,
    consequences: [
      `It renames ${whereUsed(usage, noun)}, in every revision. Approvals stay, and releases are not changed.`,
      merge && `${merge} Numbers that clash are changed. The two cannot be told apart again.`,
      `${noun === "part" ? "Objects" : "Parts"} that are called ${old} keep their name.`,
    ],
    button: merge ? "Merge" : "Rename",
    run,
  };
}

export function CategoryEditor(props: { category: Category; all: Category[]; onClose(): void }) {
  const { category, all, onClose } = props;
  const question = useSignal<Question | null>(null);
  const mobility = useSignal(category.mobility);
  const shown: Record<string, string> = {
    mobility: category.mobility,
    parts: partsOf(category),
    synonyms: category.synonyms.join(", "),
    benchmark_class: category.benchmark_class,
    ...Object.fromEntries(PHYSICS.map(([name]) => [name, String(category[name] ?? "")])),
  };
  const save = async ({ name, ...fields }: Record<string, string>) => {
    const changed = Object.entries(fields)
      .filter(([key, text]) => text !== shown[key])
      // A comma at the end makes "glass door" one name, not two.
      .map(([key, text]) => [key, key === "parts" || key === "synonyms" ? `${text},` : text]);
    const body = { ...Object.fromEntries(changed), name: category.name || name, is_new: !category.id };
    const saveFields = () => api("POST", `${projectPath()}vocabulary/`, body);
    const usage = category.id && name !== category.name && (await usageOf(category.name, false, name));
    if (!usage || usage.new === category.name) return saveFields().then(onClose);
    const merge =
      all.some((each) => each.name === usage.new) &&
      `They take the mobility and benchmark class of ${usage.new}.`;
    question.value = renamingQuestion(category.name, usage, "object", merge, async () => {
      await saveFields();
      await rename(category.name, usage.new, false);
      onClose();
    });
  };
  const remove = async () => {
    const usage = await usageOf(category.name, false);
    question.value = {
      title: `Remove ${category.name} from the vocabulary?`,
      consequences: [
        usage.labels
          ? `Its name stays on ${whereUsed(usage, "object")}. In exports they lose its benchmark class and its usual mobility.`
          : "No object has this name.",
      ],
      button: "Remove",
      run: () => api("DELETE", `categories/${String(category.id)}/`).then(onClose),
    };
  };
  const field = (name: string, title: string, hint?: string) => (
    <label class="field" key={name}>
      <span>{title}</span>
      <input
        name={name}
        defaultValue={shown[name] ?? category.name}
        required={name === "name"}
        autocomplete="off"
      />
      {hint && <small class="muted">{hint}</small>}
    </label>
  );
  return (
    <>
      <Dialog title={category.name || "New category"} onClose={onClose}>
        <form class="form" onSubmit={withFields((fields) => save(fields).catch(toastError))}>
          {field(
            "name",
            "Name",
            category.name &&
              "A new name renames its objects in every scan. Another category's name merges the two.",
          )}
          <label class="field">
            <span>Mobility</span>
            <select
              name="mobility"
              value={mobility.value}
              onChange={(event) => (mobility.value = event.currentTarget.value as Category["mobility"])}
            >
              {MOBILITIES.map(([value, name]) => (
                <option key={value} value={value}>
                  {name}
                </option>
              ))}
            </select>
          </label>
          {field("parts", "Usual parts", "Such as: door:rotation, drawer:translation, handle")}
          {field("synonyms", "Synonyms")}
          {field("benchmark_class", "Benchmark class")}
          <fieldset class="physics-fields" aria-label="In simulators">
            {PHYSICS.map(([name, title, hint]) => field(name, title, hint))}
          </fieldset>
          <div class="actions">
            {category.id && (
              <button type="button" class="button danger" onClick={() => remove().catch(toastError)}>
                Remove from the vocabulary
              </button>
            )}
            <button type="submit" class="button primary push">
              Save
            </button>
          </div>
        </form>
      </Dialog>
      <Confirm question={question.value} onClose={() => (question.value = null)} />
    </>
  );
}

export function PartRenamer({ all, onClose }: { all: Category[]; onClose(): void }) {
  const question = useSignal<Question | null>(null);
  const parts = [...new Set(all.flatMap((category) => category.parts))].sort();
  const ask = async (fields: Record<string, string>) => {
    const old = fields.old.trim();
    const usage = await usageOf(old, true, fields.new);
    if (!usage.labels && !parts.includes(old)) throw new Error(`No part is called ${old}.`);
    const merge =
      parts.includes(usage.new) && `They take the usual motion and benchmark class of ${usage.new}.`;
    question.value = renamingQuestion(old, usage, "part", merge, () =>
      rename(old, usage.new, true).then(onClose),
    );
  };
  return (
    <>
      <Dialog title="Rename a part" onClose={onClose}>
        <form class="form" onSubmit={withFields((fields) => ask(fields).catch(toastError))}>
          {Object.entries({ old: "Present name", new: "New name" }).map(([name, title]) => (
            <label class="field" key={name}>
              <span>{title}</span>
              <input name={name} list="known-parts" required autocomplete="off" />
            </label>
          ))}
          <datalist id="known-parts">
            {parts.map((part) => (
              <option key={part} value={part} />
            ))}
          </datalist>
          <button type="submit" class="button primary">
            Rename
          </button>
        </form>
      </Dialog>
      <Confirm question={question.value} onClose={() => (question.value = null)} />
    </>
  );
}
