/** Small fields for a side panel. */

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { keepFocus } from "./controls";
import { toast } from "./toasts";

export function FieldRow({
  name,
  unit,
  children,
}: {
  name: string;
  unit?: string;
  children: ComponentChildren;
}) {
  return (
    <div class="field-row">
      <span>{name}</span>
      {children}
      {unit !== undefined && <small>{unit}</small>}
    </div>
  );
}

/** Reads "12.5", "12,5" and "12.5 cm". NaN for anything else. */
function parseNumber(text: string, unit = ""): number {
  const bare = text.trim().replace(unit, "").trim().replace("−", "-").replace(",", ".");
  return /^[-+]?(\d{1,7}\.?\d*|\.\d+)$/.test(bare) ? Number(bare) : Number.NaN;
}

interface NumberFieldProps {
  name: string;
  value: number;
  unit?: string;
  digits?: number;
  /** For the arrow keys. With Shift it is ten times as much. */
  step?: number;
  onChange(value: number): void;
}

/** It always shows `value`, so a number that is refused goes back to what it was. */
function NumberField({ name, value, unit, digits = 1, step = 1, onChange }: NumberFieldProps) {
  const field = useRef<HTMLInputElement>(null);
  const shown = String(Number(value.toFixed(digits)) + 0);
  useLayoutEffect(() => void Object.assign(field.current ?? {}, { value: shown }), [shown]);
  const commit = (input: HTMLInputElement, by = 0) => {
    const text = input.value;
    input.value = shown;
    if (text === shown && !by) return;
    const typed = parseNumber(text, unit);
    if (Number.isNaN(typed)) toast(`${name}: “${text.slice(0, 30)}” is not a number.`, { isError: true });
    else onChange(typed + by);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const input = event.currentTarget as HTMLInputElement;
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (direction) commit(input, direction * step * (event.shiftKey ? 10 : 1));
    else if (event.key === "Enter" || event.key === "Escape") {
      if (event.key === "Escape") input.value = shown;
      input.blur();
    } else return;
    event.preventDefault();
  };
  return (
    <input
      class="number-field"
      data-tip={name}
      ref={field}
      inputMode="decimal"
      aria-label={name}
      onFocus={(event) => event.currentTarget.select()}
      onBlur={(event) => commit(event.currentTarget)}
      onKeyDown={onKeyDown}
    />
  );
}

interface NumberRowProps extends Omit<NumberFieldProps, "value" | "onChange"> {
  names: string[];
  values: number[];
  onChange(values: number[]): void;
}

export function NumberRow({ name, names, values, onChange, ...format }: NumberRowProps) {
  return (
    <FieldRow name={name} unit={format.unit ?? ""}>
      {names.map((each, i) => (
        <NumberField
          key={each}
          name={each}
          value={values[i]}
          onChange={(value) => onChange(values.with(i, value))}
          {...format}
        />
      ))}
    </FieldRow>
  );
}

interface ChoiceProps<T> {
  name: string;
  value: T;
  options: [value: T, text: string][];
  keys?: string;
  onChange(value: T): void;
}

/** A few options, side by side. */
export function Choice<T>({ name, value, options, keys, onChange }: ChoiceProps<T>) {
  return (
    <fieldset class="segmented" aria-label={name} data-tip={keys && name} data-keys={keys}>
      {options.map(([option, text]) => (
        <button
          key={text}
          type="button"
          aria-pressed={option === value}
          onMouseDown={keepFocus}
          onClick={() => onChange(option)}
        >
          {text}
        </button>
      ))}
    </fieldset>
  );
}
