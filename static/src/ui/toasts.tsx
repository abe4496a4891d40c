import { signal } from "@preact/signals";
import { CircleAlert, Info, X } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { IconButton } from "./controls";

interface Toast {
  text: string;
  isError?: boolean;
  action?: { name: string; run(): void };
}

const toasts = signal<Toast[]>([]);

function dismiss(shown: Toast): void {
  toasts.value = toasts.value.filter((each) => each !== shown);
}

export function toast(text: string, options: Omit<Toast, "text"> = {}): void {
  const shown = { text, ...options };
  toasts.value = [...toasts.value.filter((each) => each.text !== text).slice(-2), shown];
  setTimeout(() => dismiss(shown), options.isError || options.action ? 9000 : 5000);
}

export function toastError(error: unknown): void {
  toast(error instanceof Error ? error.message : String(error), { isError: true });
}

export function Toasts() {
  const holder = useRef<HTMLDivElement>(null);
  // Opening it again puts it above any dialog that has opened since.
  useEffect(() => {
    holder.current?.hidePopover();
    holder.current?.showPopover();
  }, [toasts.value]);
  return (
    <div ref={holder} class="toasts" popover="manual" aria-live="polite">
      {toasts.value.map((shown) => (
        <div class={`toast ${shown.isError ? "error" : ""}`} key={shown.text}>
          {shown.isError ? <CircleAlert /> : <Info />}
          <span>{shown.text}</span>
          {shown.action && (
            <button
              type="button"
              class="button"
              onClick={() => {
                dismiss(shown);
                shown.action?.run();
              }}
            >
              {shown.action.name}
            </button>
          )}
          <IconButton icon={X} name="Dismiss" onClick={() => dismiss(shown)} />
        </div>
      ))}
    </div>
  );
}
