import type { ComponentChildren } from "preact";

interface Props {
  title: string;
  onDismiss(): void;
  /** Its steps, as list items. */
  children: ComponentChildren;
}

/** A card over the canvas, for a first visit to a tab. */
export function Guide({ title, onDismiss, children }: Props) {
  return (
    <section class="guide card" aria-label="Guide">
      <h2>{title}</h2>
      <ol>{children}</ol>
      <div class="actions">
        <button type="button" class="button primary" onClick={onDismiss}>
          Got it
        </button>
        <span class="muted">
          Edits save themselves. <kbd>?</kbd> lists all shortcuts.
        </span>
      </div>
    </section>
  );
}
