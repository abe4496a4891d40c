import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  name: string;
  placeholder: string;
  value?: string;
  takesFocus?: boolean;
  onChange(text: string): void;
}

/** What is typed is passed on when the field is left, also by its going away. Escape takes it back. */
export function TextField({ name, placeholder, value = "", takesFocus, onChange }: Props) {
  const [field, typed] = [useRef<HTMLInputElement>(null), useRef<string | undefined>(undefined)];
  const save = () => {
    const text = typed.current;
    typed.current = undefined;
    if (text !== undefined && text !== value) onChange(text);
  };
  useLayoutEffect(() => {
    if (takesFocus) field.current?.focus();
    return save;
  }, []);
  const onKeyDown = (event: KeyboardEvent) => {
    const input = event.currentTarget as HTMLInputElement;
    if (event.key === "Escape") [typed.current, input.value] = [undefined, value];
    if (event.key === "Enter" || event.key === "Escape") input.blur();
  };
  return (
    <input
      ref={field}
      aria-label={name}
      placeholder={placeholder}
      maxLength={80}
      defaultValue={value}
      onInput={({ currentTarget }) => (typed.current = currentTarget.value.trim())}
      onKeyDown={onKeyDown}
      onBlur={save}
    />
  );
}
