/** The lists of relations and descriptions, below the table. */

import { Check, Crosshair, Trash2, X } from "lucide-preact";
import type { Ref } from "preact";
import { IconButton, keepFocus, MainButton } from "../../ui/controls";
import { counted } from "../../ui/format";
import type { Command } from "../../ui/shortcuts";
import { toast } from "../../ui/toasts";
import { announce } from "../../ui/undoing";
import type { Label } from "../labels";
import { type Description, type Relation, sentenceOf } from "./details";
import type { Relating } from "./relating";
import type { Sheet } from "./sheet";
import { MAX_TEXT } from "./table";
import { plainText } from "./values";

const MAX_DESCRIBED = 200;

function remove({ workspace: { scan } }: Sheet, kind: string, id: string): void {
  announce(scan.document.replica, `Deleted the ${kind}.`, scan.edit([{ op: "delete", kind, id }]));
}

/** With nothing chosen, the lists show all. */
function concerns({ chosen }: Sheet, labels: Label[]): boolean {
  return !chosen.length || labels.some((each) => chosen.includes(each));
}

function Sentence({ sheet, relation }: { sheet: Sheet; relation: Relation }) {
  const { source, kind, target } = relation;
  return (
    <button type="button" class="sentence clip" onMouseDown={keepFocus} onClick={() => sheet.goTo(source)}>
      {source.fullName} <em>{kind.name}</em> {target.fullName}
    </button>
  );
}

export function Proposed({ sheet, relating, accept }: { sheet: Sheet; relating: Relating; accept: Command }) {
  const proposed = relating.proposed.value;
  return (
    <section class="statements proposed" aria-label="Proposed relations">
      <header>
        <h3 class="grow">{counted(proposed.length, "proposed relation")}</h3>
        <MainButton command={accept} text="Accept all" />
        <IconButton icon={X} name="Drop all" keys="Escape" onClick={() => relating.drop()} />
      </header>
      <ul>
        {proposed.map((each) => (
          <li key={each.id}>
            <Sentence sheet={sheet} relation={each} />
            <IconButton
              icon={Check}
              name={`Accept: ${sentenceOf(each)}`}
              onClick={() => relating.accept([each])}
            />
            <IconButton icon={X} name={`Drop: ${sentenceOf(each)}`} onClick={() => relating.drop([each])} />
          </li>
        ))}
      </ul>
    </section>
  );
}

export function Relations({ sheet }: { sheet: Sheet }) {
  const all = sheet.workspace.details.relations.value;
  const shown = all.filter(({ source, target }) => concerns(sheet, [source, target]));
  return (
    <section class="statements" aria-label="Relations">
      <Heading name="Relations" shown={shown.length} of={all.length} />
      <ul>
        {shown.map((each) => (
          <li key={each.id}>
            <Sentence sheet={sheet} relation={each} />
            <IconButton
              icon={Trash2}
              name={`Delete: ${sentenceOf(each)}`}
              onClick={() => remove(sheet, "relation", each.id)}
            />
          </li>
        ))}
      </ul>
    </section>
  );
}

function Heading({ name, shown, of }: { name: string; shown: number; of: number }) {
  return (
    <h3>
      {name} <small>{shown < of ? `${shown} of ${of}` : of || "none"}</small>
    </h3>
  );
}

export function Descriptions({ sheet, input }: { sheet: Sheet; input: Ref<HTMLInputElement> }) {
  const { details } = sheet.workspace;
  const { chosen } = sheet;
  const all = details.descriptions.value;
  const shown = all.filter(({ labels }) => concerns(sheet, labels));
  const describe = (text: string, id?: string) => {
    const isSound = chosen.length > 0 && chosen.length <= MAX_DESCRIBED;
    if (isSound) details.describe(text, chosen, id);
    else toast(`Choose the labels that it points at first: 1 to ${MAX_DESCRIBED} of them.`);
    return isSound;
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const field = event.currentTarget as HTMLInputElement;
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    const text = plainText(field.value);
    if (event.key === "Enter" && text && !describe(text)) return;
    field.value = "";
    field.blur();
  };
  return (
    <section class="statements" aria-label="Descriptions">
      <Heading name="Descriptions" shown={shown.length} of={all.length} />
      <ul>
        {shown.map((each) => (
          <DescriptionRow
            key={each.id}
            sheet={sheet}
            description={each}
            repoint={() => describe(each.text, each.id)}
          />
        ))}
      </ul>
      <input
        ref={input}
        aria-label="New description"
        placeholder={`Describe ${chosen.length ? namesOf(chosen) : "the chosen labels"}, and press Enter`}
        maxLength={MAX_TEXT}
        onKeyDown={onKeyDown}
      />
    </section>
  );
}

function namesOf(labels: Label[]): string {
  return labels.map((each) => each.fullName).join(", ");
}

function DescriptionRow(props: { sheet: Sheet; description: Description; repoint(): void }) {
  const { sheet, description, repoint } = props;
  const { id, text, labels } = description;
  const save = (field: HTMLInputElement) => {
    const typed = plainText(field.value);
    if (typed && typed !== plainText(text))
      sheet.workspace.scan.edit([{ op: "set", kind: "description", id, fields: { text: typed } }]);
    else field.value = text;
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const field = event.currentTarget as HTMLInputElement;
    if (event.key === "Escape") field.value = text;
    if (event.key === "Escape" || (event.key === "Enter" && !event.isComposing)) field.blur();
  };
  return (
    <li class="description">
      <div>
        <input
          key={text}
          aria-label="Description"
          defaultValue={text}
          maxLength={MAX_TEXT}
          onBlur={(event) => save(event.currentTarget)}
          onKeyDown={onKeyDown}
        />
        <button
          type="button"
          class="sentence clip muted"
          onMouseDown={keepFocus}
          onClick={() => sheet.choose(labels)}
        >
          {namesOf(labels)}
        </button>
      </div>
      <IconButton
        icon={Crosshair}
        name="Point it at the chosen labels"
        disabled={!sheet.chosen.length}
        onClick={repoint}
      />
      <IconButton
        icon={Trash2}
        name="Delete the description"
        onClick={() => remove(sheet, "description", id)}
      />
    </li>
  );
}
