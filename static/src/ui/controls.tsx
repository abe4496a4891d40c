import type { Signal } from "@preact/signals";
import { type LucideIcon, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Command, keyName } from "./shortcuts";

interface IconButtonProps {
  icon: LucideIcon;
  name: string;
  onClick(event: MouseEvent): unknown;
  keys?: string;
  pressed?: boolean;
  disabled?: boolean;
  text?: string;
  /** Whether each click of a double click counts. */
  repeats?: boolean;
}

/** A click leaves the focus where it was, so that Space and Enter keep their meaning. */
export function keepFocus(event: MouseEvent): void {
  event.preventDefault();
  // A typed number is saved first, before the click can select something else.
  document.querySelector<HTMLElement>(".number-field:focus")?.blur();
}

export function IconButton(props: IconButtonProps) {
  const { icon: Icon, name, onClick, keys, pressed, disabled, text, repeats } = props;
  return (
    <button
      type="button"
      class={`icon-button ${text ? "with-text" : ""}`}
      aria-label={text ?? name}
      aria-pressed={pressed}
      data-tip={name}
      data-keys={keys && keyName(keys)}
      data-repeats={repeats || undefined}
      disabled={disabled}
      onMouseDown={keepFocus}
      onClick={onClick}
    >
      <Icon />
      {text}
    </button>
  );
}

export function CommandButton({ command, text }: { command: Command; text?: string }) {
  const { icon = X, name, keys, run, isOn, isEnabled, repeats } = command;
  const state = { pressed: isOn?.(), disabled: isEnabled && !isEnabled(), repeats };
  return <IconButton icon={icon} name={name} keys={keys[0]} text={text} onClick={() => run()} {...state} />;
}

export function CommandButtons({ commands }: { commands: Command[] }) {
  return (
    <>
      {commands.map((command) => (
        <CommandButton key={command.name} command={command} />
      ))}
    </>
  );
}

/** What Enter does. */
export function MainButton({ command, text }: { command: Command; text: string }) {
  return (
    <button type="button" class="button primary" onMouseDown={keepFocus} onClick={() => command.run()}>
      {text} <kbd>{keyName(command.keys[0])}</kbd>
    </button>
  );
}

interface SliderProps {
  name: string;
  value: number;
  min: number;
  max: number;
  step?: number;
  shown: string;
  keys?: string;
  onInput(value: number): void;
}

export function Slider({ name, shown, keys, onInput, ...range }: SliderProps) {
  return (
    <label class="slider" data-tip={keys && name} data-keys={keys}>
      <span>{name}</span>
      <input type="range" {...range} onInput={(event) => onInput(event.currentTarget.valueAsNumber)} />
      <output>{shown}</output>
    </label>
  );
}

interface SelectProps<T> {
  name: string;
  value: T;
  options: [value: T, text: string][];
  keys?: string;
  onChange(value: T): void;
}

export function Select<T extends string | number>({ name, value, options, keys, onChange }: SelectProps<T>) {
  return (
    <select
      aria-label={name}
      data-tip={keys && name}
      data-keys={keys}
      value={String(value)}
      onChange={({ currentTarget }) => {
        const [chosen] = options[currentTarget.selectedIndex];
        currentTarget.value = String(value); // it shows the new value only once that has been taken
        // In a workspace, the next key is meant as a shortcut.
        if (currentTarget.matches(".workspace :not(dialog *)")) currentTarget.blur();
        onChange(chosen);
      }}
    >
      {options.map(([option, text]) => (
        <option key={option} value={String(option)}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Dialog(props: {
  title: string;
  onClose(): void;
  wide?: boolean;
  children: ComponentChildren;
}) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => ref.current?.showModal(), []);
  return (
    <dialog ref={ref} class={props.wide ? "wide" : ""} aria-label={props.title} onClose={props.onClose}>
      <h2>{props.title}</h2>
      {props.children}
      <IconButton icon={X} name="Close" keys="Escape" onClick={props.onClose} />
    </dialog>
  );
}

export function Meter({ share, name }: { share: number; name: string }) {
  return <progress value={share} max={1} aria-label={name} />;
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children: ComponentChildren;
}) {
  return (
    <div class="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function toggle(state: Signal<boolean>): Pick<Command, "run" | "isOn"> {
  return { run: () => (state.value = !state.value), isOn: () => state.value };
}

export function nudge(state: Signal<number>, by: number, min: number, max: number): void {
  state.value = Math.min(Math.max(state.value + by, min), max);
}

/** For `onSubmit`: calls back with the form's fields. Return a promise, and the form waits for it. */
export function withFields(use: (fields: Record<string, string>) => unknown) {
  return (event: SubmitEvent) => {
    event.preventDefault();
    return use(
      Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement)) as Record<string, string>,
    );
  };
}
