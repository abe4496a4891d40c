import { type Signal, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { withFields } from "../ui/controls";
import { toastError } from "../ui/toasts";

interface Props {
  name: string;
  button: string;
  onSubmit(text: string): Promise<unknown>;
  onCancel?(): void;
  takesFocus?: boolean;
  /** Holds the words, where they must outlive the form. */
  draft?: Signal<string>;
}

/** A few words and a button. Enter sends, and a failure keeps the words. */
export function ReasonForm({ name, button, onSubmit, onCancel, takesFocus = true, draft }: Props) {
  const own = useSignal("");
  const words = draft ?? own;
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => void (takesFocus && field.current?.focus()), [takesFocus]);
  const finish = () => {
    words.value = "";
    field.current?.blur(); // so that keys reach the workspace again
  };
  const send = withFields(({ text }) => onSubmit(text).then(finish, toastError));
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") {
      field.current?.blur();
      onCancel?.();
    } else if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      field.current?.form?.requestSubmit();
    }
  };
  return (
    <form class="reason" onSubmit={send}>
      <textarea
        ref={field}
        name="text"
        aria-label={name}
        placeholder={name}
        rows={2}
        required
        maxLength={2000}
        value={words.value}
        onInput={(event) => (words.value = event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="actions">
        <button type="submit" class="button primary">
          {button}
        </button>
        {onCancel && (
          <button type="button" class="button plain" onClick={onCancel}>
            Cancel
          </button>
        )}
      </div>
    </form>
  );
}
