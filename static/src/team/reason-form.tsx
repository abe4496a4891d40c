import { useLayoutEffect, useRef } from "preact/hooks";
import { withFields } from "../ui/controls";
import { toastError } from "../ui/toasts";

interface Props {
  name: string;
  button: string;
  onSubmit(text: string): Promise<unknown>;
  onCancel?(): void;
  takesFocus?: boolean;
}

/** A few words and a button. Enter sends, and a failure keeps the words. */
export function ReasonForm({ name, button, onSubmit, onCancel, takesFocus = true }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => void (takesFocus && field.current?.focus()), [takesFocus]);
  const finish = () => {
    field.current?.form?.reset();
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
