import { useLayoutEffect, useRef } from "preact/hooks";
import type { Manual } from "../manual";
import { type Part, titleOf } from "../plan";
import { set } from "../records";

/** What is typed is saved on leaving the field, also by selecting another part. Escape takes it back. */
export function PartNameField({ manual, part }: { manual: Manual; part: Part }) {
  const typed = useRef<string | undefined>(undefined);
  const save = () => {
    const [name, row] = [typed.current, manual.row("part", part.id)];
    typed.current = undefined;
    if (row && name !== undefined && name !== (row.name ?? "")) manual.edit([set("part", part.id, { name })]);
  };
  useLayoutEffect(() => save, []);
  const onKeyDown = (event: KeyboardEvent) => {
    const field = event.currentTarget as HTMLInputElement;
    if (event.key === "Escape") [typed.current, field.value] = [undefined, part.name ?? ""];
    if (event.key === "Enter" || event.key === "Escape") field.blur();
  };
  return (
    <input
      aria-label="Name of the part"
      placeholder={`Name ${titleOf(part)}`}
      maxLength={80}
      defaultValue={part.name}
      onInput={({ currentTarget }) => (typed.current = currentTarget.value.trim())}
      onKeyDown={onKeyDown}
      onBlur={save}
    />
  );
}
