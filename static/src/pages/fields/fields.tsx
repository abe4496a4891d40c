/** Where an admin defines what annotators may say about labels. */

import { useSignal } from "@preact/signals";
import { ArchiveRestore, Pencil, Plus, Trash2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { api } from "../../api";
import type { Field, RelationKind, StarterField } from "../../api-types";
import { context } from "../../context";
import { Confirm, type Question } from "../../ui/confirm";
import { Dialog, IconButton, withFields } from "../../ui/controls";
import { counted } from "../../ui/format";
import { useLoaded } from "../../ui/loading";
import { toastError } from "../../ui/toasts";
import { BLANK, FieldEditor, type FieldForm, SCOPES, TYPES } from "./field-editor";

const STARTER_KINDS = ["stands on", "hangs on", "controls"];

type Defined = Field | RelationKind;

function pathOf(row: Defined) {
  return "type" in row ? (`fields/${row.id}/` as const) : (`relation-kinds/${row.id}/` as const);
}

function lacks(rows: Defined[], name: string): boolean {
  return !rows.some((each) => each.name.toLowerCase() === name || each.key === name.replaceAll(" ", "_"));
}

export function FieldsPage() {
  const project = `projects/${context.project.id}/` as const;
  const [definitions, reload] = useLoaded(`${project}definitions/`);
  const [starters = []] = useLoaded(`${project}starter-fields/`);
  const [editing, renaming] = [useSignal<FieldForm | null>(null), useSignal<RelationKind | null>(null)];
  const question = useSignal<Question | null>(null);
  if (!definitions) return null;
  const { fields, relation_kinds: kinds, has_descriptions } = definitions;
  const [liveFields, liveKinds] = [
    fields.filter((each) => !each.is_retired),
    kinds.filter((each) => !each.is_retired),
  ];
  const retired = [...fields, ...kinds].filter((each) => each.is_retired);
  const close = () => {
    editing.value = renaming.value = null;
    reload();
  };
  const addStarter = ({ choices, ...rest }: StarterField) =>
    api("POST", `${project}fields/`, { ...rest, choices: choices.map((name) => ({ name })) });
  const addKind = (name: string) => api("POST", `${project}relation-kinds/`, { name });
  const retire = (row: Defined, is_retired: boolean) =>
    api("PATCH", pathOf(row), { is_retired }).then(reload);
  const remove = async (row: Defined) => {
    const { uses } = await api("GET", `${pathOf(row)}uses/`);
    if (!uses) return retire(row, true);
    question.value = {
      title: `Remove ${row.name}?`,
      consequences: [
        `The scans hold ${counted(uses, "type" in row ? "value" : "relation")} of it, which will be hidden and left out of exports.`,
        "Nothing is erased: restore it here, and all is back.",
      ],
      button: "Remove",
      run: () => retire(row, true),
    };
  };
  const starter = (name: string, add: () => Promise<unknown>) => (
    <button key={name} type="button" class="button" onClick={() => add().then(reload, toastError)}>
      <Plus /> {name}
    </button>
  );
  const buttons = (row: Defined, edit: () => void) => (
    <td class="tight">
      <IconButton icon={Pencil} name={`Edit ${row.name}`} onClick={edit} />
      <IconButton icon={Trash2} name={`Remove ${row.name}`} onClick={() => remove(row).catch(toastError)} />
    </td>
  );
  return (
    <div class="stack">
      <section class="stack" aria-label="Fields">
        <div>
          <h2>Fields</h2>
          <p class="muted">What annotators fill in for each object or part, in a scan's Details tab.</p>
        </div>
        {liveFields.length > 0 && (
          <table class="table">
            <thead>
              <tr>
                {["Field", "Type", "Choices", "For", "Required", "Rescans"].map((title) => (
                  <th key={title}>{title}</th>
                ))}
                <td class="tight" style="border: 0" />
              </tr>
            </thead>
            <tbody>
              {liveFields.map((field) => (
                <tr key={field.id}>
                  <td style="min-width: 150px">{field.name}</td>
                  <td class="tight">{TYPES[field.type]}</td>
                  <td class="muted">
                    {field.type.startsWith("choice") &&
                      field.choices.flatMap((each) => (each.is_retired ? [] : each.name)).join(", ")}
                  </td>
                  <td style="min-width: 140px">
                    {SCOPES[field.applies_to]}
                    {field.categories.length > 0 && `: ${field.categories.join(", ")}`}
                  </td>
                  <td class="tight">{field.is_required ? "Required" : ""}</td>
                  <td class="tight">{field.is_carried ? "Carried over" : "Asked again"}</td>
                  {buttons(field, () => (editing.value = field))}
                </tr>
              ))}
            </tbody>
          </table>
        )}
        <div class="filters">
          <button type="button" class="button primary" onClick={() => (editing.value = BLANK)}>
            <Plus /> New field
          </button>
          {starters
            .filter(({ name }) => lacks(fields, name))
            .map((each) => starter(each.name, () => addStarter(each)))}
        </div>
      </section>
      <div class="halves">
        <section class="card stack" aria-label="Relations">
          <div>
            <h2>Relations</h2>
            <p class="muted">
              Each joins two labels, as in “switch.1 controls lamp.2”. “Stands on” and “hangs on” are proposed
              from what touches.
            </p>
          </div>
          {liveKinds.length > 0 && (
            <table class="table headless">
              <tbody>
                {liveKinds.map((kind) => (
                  <tr key={kind.id}>
                    <td>{kind.name}</td>
                    {buttons(kind, () => (renaming.value = kind))}
                  </tr>
                ))}
              </tbody>
            </table>
          )}
          <form
            key={kinds.length}
            class="filters"
            onSubmit={withFields(({ name }) => addKind(name).then(reload, toastError))}
          >
            <input name="name" aria-label="New relation" placeholder="New relation" required maxLength={80} />
            <button type="submit" class="button">
              Add
            </button>
            {STARTER_KINDS.filter((name) => lacks(kinds, name)).map((name) =>
              starter(name, () => addKind(name)),
            )}
          </form>
        </section>
        <section class="card stack" aria-label="Descriptions">
          <h2>Descriptions</h2>
          <SavedCheckbox
            isSaved={has_descriptions}
            save={(isOn) => api("PATCH", project, { has_descriptions: isOn })}
          >
            Annotators write descriptions
            <small class="muted">
              A sentence that points at labels: “open the top drawer of the nightstand”. Those that are
              written stay, and are exported, even with this off.
            </small>
          </SavedCheckbox>
        </section>
      </div>
      {retired.length > 0 && (
        <section class="filters" aria-label="Removed">
          <h3>Removed</h3>
          {retired.map((row) => (
            <IconButton
              key={pathOf(row)}
              icon={ArchiveRestore}
              name="Restore it, with its values"
              text={row.name}
              onClick={() => retire(row, false).catch(toastError)}
            />
          ))}
        </section>
      )}
      {editing.value && <FieldEditor field={editing.value} onClose={close} />}
      {renaming.value && <KindRenamer kind={renaming.value} onClose={close} />}
      <Confirm question={question.value} onClose={() => (question.value = null)} />
    </div>
  );
}

/** It shows a click at once, whatever else is loading, and saves its clicks in their order. */
function SavedCheckbox(props: {
  isSaved: boolean;
  save(isOn: boolean): Promise<unknown>;
  children: ComponentChildren;
}) {
  const { isSaved, save, children } = props;
  const [isShown, stored, saving] = [useSignal(isSaved), useRef(isSaved), useRef(Promise.resolve())];
  const change = (isOn: boolean) => {
    isShown.value = isOn;
    saving.current = saving.current.then(async () => {
      try {
        await save(isOn);
        stored.current = isOn;
      } catch (error) {
        isShown.value = stored.current;
        toastError(error);
      }
    });
  };
  return (
    <label class="choice">
      <input type="checkbox" checked={isShown.value} onChange={() => change(!isShown.value)} />
      <span>{children}</span>
    </label>
  );
}

function KindRenamer({ kind, onClose }: { kind: RelationKind; onClose(): void }) {
  const save = withFields(({ name }) => api("PATCH", pathOf(kind), { name }).then(onClose, toastError));
  return (
    <Dialog title={kind.name} onClose={onClose}>
      <form class="form" onSubmit={save}>
        <label class="field">
          <span>Name</span>
          <input name="name" defaultValue={kind.name} required maxLength={80} />
        </label>
        <button type="submit" class="button primary">
          Save
        </button>
      </form>
    </Dialog>
  );
}
