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
export function parseNumber(text: string, unit = ""): number {
  const bare = text.trim().replace(unit, "").trim().replace("−", "-").replace(",", ".");
  return /^[-+]?(\d{1,7}\.?\d*|\.\d+)$/.test(bare) ? Number(bare) : Number.NaN;
}

/** Reads several numbers that were typed or pasted into one field, such as "0, 0, 1". */
function splitNumbers(text: string, count: number): string[] | undefined {
  // A lone comma between digits is a decimal comma.
  const separators = count > 2 ? [/\s*;\s*|,?\s+/, /,/] : [/\s*;\s*|,?\s+/];
  return separators
    .map((separator) => text.trim().split(separator))
    .find((parts) => parts.length === count && !parts.map((part) => parseNumber(part)).includes(Number.NaN));
}

interface NumberRowProps {
  name: string;
  /** One for each field. */
  names: string[];
  values: number[];
  unit?: string;
  digits?: number;
  /** For the arrow keys. With Shift it is ten times as much. */
  step?: number;
  onChange(values: number[]): void;
}

/**
 * Numbers that belong together, such as a vector. They are taken as a whole, on Enter or when the focus leaves
 * the row. It then shows `values` again, so numbers that are refused go back to what they were.
 */
export function NumberRow({ name, names, values, unit, digits = 1, step = 1, onChange }: NumberRowProps) {
  const fields = useRef<HTMLInputElement[]>([]).current;
  const shown = values.map((value) => String(Number(value.toFixed(digits)) + 0));
  const reset = () => {
    for (const [i, field] of fields.entries()) field.value = shown[i];
  };
  useLayoutEffect(reset, [shown.join()]);

  const commit = (steps = values.map(() => 0)) => {
    const typed = fields.map((field) => field.value);
    const texts = typed.map((text) => splitNumbers(text, names.length)).find(Boolean) ?? typed;
    const numbers = texts.map(
      (text, i) => (text === shown[i] ? values[i] : parseNumber(text, unit)) + steps[i],
    );
    const wrong = numbers.findIndex(Number.isNaN);
    reset();
    if (wrong >= 0)
      toast(`${names[wrong]}: “${texts[wrong].slice(0, 30)}” is not a number.`, { isError: true });
    else if (numbers.some((number, i) => number !== values[i])) onChange(numbers);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const field = event.currentTarget as HTMLInputElement;
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (direction)
      commit(fields.map((each) => (each === field ? direction * step * (event.shiftKey ? 10 : 1) : 0)));
    else if (event.key === "Enter" || event.key === "Escape") {
      if (event.key === "Escape") reset();
      field.blur();
    } else return;
    event.preventDefault();
  };
  return (
    <FieldRow name={name} unit={unit ?? ""}>
      {names.map((each, i) => (
        <input
          key={each}
          class="number-field"
          data-tip={each}
          ref={(field) => void (field && fields.splice(i, 1, field))}
          inputMode="decimal"
          aria-label={each}
          onFocus={(event) => event.currentTarget.select()}
          onBlur={({ relatedTarget }) => fields.includes(relatedTarget as HTMLInputElement) || commit()}
          onKeyDown={onKeyDown}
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
