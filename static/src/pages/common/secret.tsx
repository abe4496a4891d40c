import { Copy } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { toast } from "../../ui/toasts";

/** Whether a link that is made here would lead nowhere on another machine. */
export const IS_LOCAL = /^(localhost$|127\.|\[::1\])/.test(location.hostname);

/** A text that is shown once, selected for copying. */
export function Secret({ name, text, note }: { name: string; text: string; note: string }) {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.select(), [text]);
  const copy = () => {
    field.current?.select();
    // The clipboard API is withheld over plain HTTP.
    toast(document.execCommand("copy") ? "Copied." : "Press Ctrl+C to copy it.");
  };
  return (
    <div class="field secret">
      <span>{name}</span>
      <div class="actions">
        <input
          ref={field}
          class="grow"
          readOnly
          aria-label={name}
          value={text}
          onFocus={(event) => event.currentTarget.select()}
        />
        <button type="button" class="button" onClick={copy}>
          <Copy /> Copy
        </button>
      </div>
      <small class="muted">{note}</small>
    </div>
  );
}
