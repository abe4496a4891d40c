import type { ComponentChildren } from "preact";
import { Dialog } from "./controls";
import { toastError } from "./toasts";

export interface Question {
  title: string;
  /** What it would touch, a sentence each. Falsy ones are left out. */
  consequences: (string | false | 0)[];
  button: string;
  run(): Promise<unknown>;
}

/** Only for what cannot be undone. It says beforehand what the action will touch. */
export function Confirm({
  question,
  onClose,
}: {
  question: Question | null;
  onClose(): void;
}): ComponentChildren {
  if (!question) return null;
  return (
    <Dialog title={question.title} onClose={onClose}>
      <div class="form">
        {question.consequences.map((text) => text && <p key={text}>{text}</p>).filter(Boolean)}
        <div class="actions">
          <button type="button" class="button push" onClick={onClose}>
            Cancel
          </button>
          <button
            type="button"
            class="button danger"
            onClick={() => question.run().then(onClose, toastError)}
          >
            {question.button}
          </button>
        </div>
      </div>
    </Dialog>
  );
}
