import { useSignal } from "@preact/signals";
import { Plus } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { keepFocus } from "../../ui/controls";
import { toast } from "../../ui/toasts";
import type { Label } from "../labels";
import { type Suggestion, suggest } from "../naming";
import type { Workspace } from "../workspace";
import { Swatch } from "./outline";

interface Props {
  workspace: Workspace;
  name: string;
  placeholder?: string;
  /** When this becomes a text, the field takes the focus with that text in it. */
  opening?: string;
  /** The label that gets the name, in place of the one that it has. */
  renamed?: Label;
  /** What to show below the field, about the suggestion that Enter would take. */
  footer?(suggestion: Suggestion | undefined): ComponentChildren;
  onChoose(suggestion: Suggestion): void;
  onClose?(): void;
}

/** A text field that completes label names. */
export function NameField(props: Props) {
  const { workspace, name, placeholder, opening, renamed, footer, onChoose, onClose } = props;
  const [text, open, moved] = [useSignal(""), useSignal(false), useSignal<number | null>(null)];
  const [input, id] = [useRef<HTMLInputElement>(null), useId()];
  const type = (value: string) => {
    [text.value, moved.value] = [value, null];
  };
  useLayoutEffect(() => {
    if (opening === undefined || !input.current) return;
    type(opening);
    input.current.value = opening;
    input.current.focus();
    if (renamed) input.current.select();
  }, [opening]);

  // Keys can come faster than the page is redrawn, so they work this out for themselves.
  const offer = () => {
    const { suggestions, best } = suggest(text.value, workspace.surroundings(renamed));
    return { suggestions, at: moved.value ?? (text.value.trim() ? best : -1) };
  };
  const choose = (suggestion: Suggestion) => {
    onChoose(suggestion);
    input.current?.blur();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const { suggestions, at } = offer();
    const step = { ArrowDown: 1, ArrowUp: suggestions.length - 1 }[event.key];
    if (event.isComposing) return;
    if (step !== undefined && suggestions.length)
      moved.value = at < 0 && step === 1 ? 0 : (Math.max(at, 0) + step) % suggestions.length;
    else if (event.key === "Enter" && suggestions[at]) choose(suggestions[at]);
    else if (event.key === "Enter" && text.value.trim() && suggestions.length)
      toast("There are several. Choose one with the arrow keys, or type its number.");
    else if (event.key === "Tab" && !event.shiftKey && suggestions[at] && !suggestions[at].part)
      type(`${suggestions[at].text}:`);
    else if (event.key === "Escape") input.current?.blur();
    else return;
    event.preventDefault();
  };

  const { suggestions, at } = open.value ? offer() : { suggestions: [], at: -1 };
  return (
    <div class="name-field">
      <input
        ref={input}
        role="combobox"
        aria-label={name}
        aria-expanded={suggestions.length > 0}
        aria-controls={id}
        aria-activedescendant={suggestions[at] && `${id}-${at}`}
        autocomplete="off"
        spellcheck={false}
        placeholder={placeholder}
        value={text.value}
        onInput={(event) => type(event.currentTarget.value)}
        onFocus={() => (open.value = true)}
        onBlur={() => {
          open.value = false;
          type("");
          onClose?.();
        }}
        onKeyDown={onKeyDown}
      />
      <div class="suggestions" id={id} role="listbox" aria-label="Suggestions" hidden={!suggestions.length}>
        {suggestions.map((each, i) => {
          const { label } = each.part ?? each.object;
          const merges = renamed && label !== renamed;
          const known =
            label && (merges ? "merge into it" : workspace.scan.isPainted(label) ? "" : "not painted yet");
          const fresh = each.unlisted ? "new, not in the vocabulary" : "new";
          return (
            <button
              type="button"
              role="option"
              key={each.text}
              id={`${id}-${i}`}
              tabIndex={-1}
              aria-selected={i === at}
              ref={(element) => void (i === at && element?.scrollIntoView({ block: "nearest" }))}
              onMouseDown={keepFocus}
              onClick={() => choose(each)}
            >
              {label ? <Swatch label={label} display={workspace.display} /> : <Plus />}
              <span class="clip">{each.text}</span>
              <small>{known ?? (renamed?.owner && !each.part ? "an object of its own" : fresh)}</small>
            </button>
          );
        })}
      </div>
      {footer?.(suggestions[at])}
    </div>
  );
}
