/** The table of labels, and the bar in which the current cell is filled in. */

import { useSignal } from "@preact/signals";
import { TriangleAlert } from "lucide-preact";
import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Field } from "../../api-types";
import { keepFocus } from "../../ui/controls";
import { parseNumber } from "../../ui/fields";
import { counted } from "../../ui/format";
import { toast } from "../../ui/toasts";
import type { Label } from "../labels";
import { Swatch } from "../panels/outline";
import type { Sheet } from "./sheet";
import { isAsked, optionsOf, plainText, textOf } from "./values";

/** How many choices have a digit key. */
const NUMBERED = 9;
export const MAX_TEXT = 2000;

interface TableProps {
  sheet: Sheet;
  onRow(label: Label, event: MouseEvent): void;
  onEdit(): void;
}

export function Table({ sheet, onRow, onEdit }: TableProps) {
  const { scan, display, details } = sheet.workspace;
  const [rows, chosen] = [sheet.rows.value, new Set(sheet.chosen)];
  const holder = useRef<HTMLDivElement>(null);
  useEffect(
    () =>
      holder.current
        ?.querySelector("[aria-current=true]")
        ?.scrollIntoView({ block: "nearest", inline: "nearest" }),
    [scan.active?.id, sheet.field],
  );
  const cell = (label: Label, field: Field) => {
    const [text, problem] = [textOf(field, details.get(label, field)), details.problem(label, field)];
    return (
      <td
        key={field.key}
        class={problem ?? (isAsked(field, label) ? "" : "unasked")}
        data-field={field.name}
        data-tip={problem === "unfit" ? "This no longer fits the field" : undefined}
        aria-current={label === scan.active && field === sheet.field}
        onMouseDown={() => (sheet.field = field)}
        onDblClick={onEdit}
      >
        <span class="clip">
          {problem === "unfit" && <TriangleAlert />} {problem === "missing" ? "required" : text}
        </span>
      </td>
    );
  };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must be able to reach it
    <div class="label-table" ref={holder} tabIndex={0} onPointerUp={() => holder.current?.blur()}>
      <table aria-label="Labels and their fields">
        <thead>
          <tr>
            <th>Label</th>
            {details.fields.map((field) => (
              <th key={field.key} class={field === sheet.field ? "current" : ""}>
                <span class="clip">{field.name}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((label) => (
            <tr
              key={label.id}
              class={chosen.has(label) ? "chosen" : ""}
              data-label={label.fullName}
              onClick={(event) => onRow(label, event)}
            >
              <th scope="row" aria-current={label === scan.active && !sheet.field}>
                <div class={label.owner && rows.includes(label.owner) ? "part" : ""}>
                  <Swatch label={label} display={display} />
                  <span class="clip">
                    {rows.includes(label.owner as Label) ? label.name : label.fullName}
                  </span>
                </div>
              </th>
              {details.fields.map((field) => cell(label, field))}
            </tr>
          ))}
        </tbody>
      </table>
      {!rows.length && (
        <p class="muted">
          {sheet.query.value ? "No label matches." : "Paint something in the Labels tab first."}
        </p>
      )}
    </div>
  );
}

export function ValueBar({
  sheet,
  field,
  input,
}: {
  sheet: Sheet;
  field: Field;
  input: RefObject<HTMLInputElement | null>;
}) {
  const { chosen, targets } = sheet;
  const whom = targets.length > 1 ? counted(targets.length, "label") : targets[0]?.fullName;
  const Editor = optionsOf(field).length ? Chips : Typed;
  return (
    <section class="value-bar" aria-label="Value">
      <h3 class="clip">
        {field.name}
        {whom && ` of ${whom}`}
      </h3>
      {whom ? (
        <Editor key={field.key} sheet={sheet} field={field} input={input} />
      ) : (
        <p class="muted">
          {chosen.length ? "It is not asked of this label." : "Choose a row, or click the scan."}
        </p>
      )}
    </section>
  );
}

type EditorProps = Parameters<typeof ValueBar>[0];

function Chips({ sheet, field, input }: EditorProps) {
  const [options, query] = [optionsOf(field), useSignal("")];
  const typed = query.value.trim().toLowerCase();
  const matching = options.filter(({ name }) => name.toLowerCase().includes(typed));
  const best = typed && (matching.find(({ name }) => name.toLowerCase().startsWith(typed)) ?? matching[0]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && best) sheet.pick(best);
    else if (!(event.key === "Enter" && typed)) leaveOn(event, sheet);
    if (event.key === "Enter" || event.key === "Escape") query.value = "";
  };
  return (
    <div class="chips">
      {matching.map((option) => (
        <button
          key={option.name}
          type="button"
          class={option === best ? "best" : ""}
          aria-pressed={sheet.isPicked(option)}
          onMouseDown={keepFocus}
          onClick={() => sheet.pick(option)}
        >
          {options.indexOf(option) < NUMBERED && <kbd>{options.indexOf(option) + 1}</kbd>}
          {option.name}
        </button>
      ))}
      <input
        ref={input}
        aria-label="Find a choice"
        placeholder="Enter to type"
        value={query.value}
        onInput={(event) => (query.value = event.currentTarget.value)}
        onBlur={() => (query.value = "")}
        onKeyDown={onKeyDown}
      />
    </div>
  );
}

/** In a field, Enter and Escape give the keys back to the table, and up and down still move in it. */
function leaveOn(event: KeyboardEvent, sheet: Sheet): void {
  const by = { ArrowUp: -1, ArrowDown: 1, Enter: 0, Escape: 0 }[event.key];
  if (by === undefined) return;
  event.preventDefault();
  (event.currentTarget as HTMLElement).blur();
  if (by) sheet.step(by);
}

function Typed({ sheet, field, input }: EditorProps) {
  const { details } = sheet.workspace;
  const { targets } = sheet;
  const texts = new Set(targets.map((label) => textOf(field, details.get(label, field))));
  const shown = texts.size === 1 ? [...texts][0] : "";
  // What is being typed belongs to the rows that were chosen when it began.
  const draft = useSignal<{ text: string; targets: Label[] } | null>(null);
  const save = (): boolean => {
    if (!draft.value) return true;
    const [text, labels] = [plainText(draft.value.text), draft.value.targets];
    const value = text && field.type === "number" ? parseNumber(text) : text;
    draft.value = null;
    if (Number.isNaN(value)) toast(`“${text.slice(0, 30)}” is not a number.`, { isError: true });
    else details.set(labels, field, () => (value === "" ? undefined : value));
    return !Number.isNaN(value);
  };
  useEffect(() => () => void save(), []);
  // Enter keeps the focus for the next row, whose value typing should replace.
  useLayoutEffect(() => void (input.current?.matches(":focus") && input.current.select()), [targets[0].id]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing) return;
    if (event.key === "Escape") draft.value = null;
    if (event.key !== "Enter") return leaveOn(event, sheet);
    if (!save()) return;
    if (!sheet.advance()) leaveOn(event, sheet);
  };
  return (
    <input
      ref={input}
      class="number-field"
      aria-label={field.name}
      inputMode={field.type === "number" ? "decimal" : "text"}
      maxLength={MAX_TEXT}
      placeholder={texts.size > 1 ? "They differ. Enter to type one for all" : "Enter to type"}
      value={draft.value?.text ?? shown}
      onInput={(event) =>
        (draft.value = { text: event.currentTarget.value, targets: draft.value?.targets ?? targets })
      }
      onFocus={(event) => event.currentTarget.select()}
      onBlur={save}
      onKeyDown={onKeyDown}
    />
  );
}
