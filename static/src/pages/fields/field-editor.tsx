import { useSignal } from "@preact/signals";
import { X } from "lucide-preact";
import { type ApiError, api } from "../../api";
import type { Field, FieldChoiceRequest, FieldRequest } from "../../api-types";
import { context } from "../../context";
import { Confirm, type Question } from "../../ui/confirm";
import { Dialog, IconButton, Select, withFields } from "../../ui/controls";
import { toastError } from "../../ui/toasts";

/** One that has not been saved has no id. */
export type FieldForm = Omit<Field, "id" | "key" | "is_retired"> & { id?: number };

export const TYPES: Record<Field["type"], string> = {
  choice: "One choice",
  choices: "Several choices",
  flag: "Yes or no",
  number: "Number",
  text: "Text",
};
export const SCOPES: Record<Field["applies_to"], string> = {
  both: "Objects and parts",
  objects: "Objects",
  parts: "Parts",
};
export const BLANK: FieldForm = {
  name: "",
  type: "choice",
  choices: [],
  applies_to: "both",
  categories: [],
  is_required: false,
  is_carried: true,
};

function listed(text: string): string[] {
  return text.split(/[,;\n]/).flatMap((each) => each.trim() || []);
}

function optionsOf<T extends string>(names: Record<T, string>) {
  return Object.entries(names) as [T, string][];
}

export function FieldEditor({ field, onClose }: { field: FieldForm; onClose(): void }) {
  const [type, scope] = [useSignal(field.type), useSignal(field.applies_to)];
  const kept = useSignal(field.choices.filter((each) => !each.is_retired));
  const question = useSignal<Question | null>(null);
  const hasChoices = type.value.startsWith("choice");
  const send = (body: FieldRequest) =>
    (field.id
      ? api("PATCH", `fields/${field.id}/`, body)
      : api("POST", `projects/${context.project.id}/fields/`, body)
    ).then(onClose);
  const save = withFields((typed) => {
    const choices: FieldChoiceRequest[] = [
      ...kept.value.map(({ key }) => ({ key, name: typed[`choice ${key}`] })),
      ...listed(typed.more ?? "").map((name) => ({ name })),
    ];
    const body = {
      name: typed.name,
      type: type.value,
      choices: hasChoices ? choices : undefined,
      applies_to: scope.value,
      categories: listed(typed.categories),
      is_required: Boolean(typed.required),
      is_carried: Boolean(typed.carried),
    };
    return send(body).catch((error: ApiError) => {
      if (error.status !== 409) return toastError(error);
      question.value = {
        title: `Change ${field.name}?`,
        consequences: [error.message],
        button: "Change it",
        run: () => send({ ...body, keep_unfit: true }),
      };
    });
  });
  return (
    <>
      <Dialog title={field.name || "New field"} onClose={onClose}>
        <form class="form" onSubmit={save}>
          <div class="columns">
            <label class="field">
              <span>Name</span>
              <input name="name" defaultValue={field.name} required maxLength={80} autocomplete="off" />
            </label>
            <div class="field">
              <span>Type</span>
              <Select
                name="Type"
                value={type.value}
                options={optionsOf(TYPES)}
                onChange={(to) => (type.value = to)}
              />
            </div>
          </div>
          {hasChoices && kept.value.length > 0 && (
            <fieldset class="choice-names">
              <legend>Choices. A renamed one keeps its values.</legend>
              {kept.value.map((choice) => (
                <div key={choice.key}>
                  <input
                    name={`choice ${choice.key}`}
                    aria-label={`Choice ${choice.name}`}
                    defaultValue={choice.name}
                    required
                    maxLength={80}
                  />
                  <IconButton
                    icon={X}
                    name={`Remove ${choice.name}`}
                    onClick={() => (kept.value = kept.value.filter((each) => each !== choice))}
                  />
                </div>
              ))}
            </fieldset>
          )}
          {hasChoices && (
            <label class="field">
              <span>{kept.value.length ? "More choices" : "Choices"}</span>
              <textarea name="more" rows={2} required={!kept.value.length} placeholder="new, worn, broken" />
            </label>
          )}
          <div class="columns">
            <div class="field">
              <span>For</span>
              <Select
                name="For"
                value={scope.value}
                options={optionsOf(SCOPES)}
                onChange={(to) => (scope.value = to)}
              />
            </div>
            <label class="field">
              <span>Only these categories</span>
              <input
                name="categories"
                defaultValue={field.categories.join(", ")}
                placeholder="All, or: door, drawer"
              />
            </label>
          </div>
          <label class="choice">
            <input type="checkbox" name="required" defaultChecked={field.is_required} />
            <span>
              Required
              <small class="muted">The checks list each label that lacks it.</small>
            </span>
          </label>
          <label class="choice">
            <input type="checkbox" name="carried" defaultChecked={field.is_carried} />
            <span>
              Carried over to rescans
              <small class="muted">Turn it off for what changes between scans, such as open or closed.</small>
            </span>
          </label>
          <button type="submit" class="button primary push">
            Save
          </button>
        </form>
      </Dialog>
      <Confirm question={question.value} onClose={() => (question.value = null)} />
    </>
  );
}
