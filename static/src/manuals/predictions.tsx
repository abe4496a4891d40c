/** Leads through a model's predictions, a step at a time. */

import { signal } from "@preact/signals";
import type { NextPrediction, PredictedStep } from "../api-types";
import { Dialog } from "../ui/controls";
import { counted } from "../ui/format";
import { toast, toastError } from "../ui/toasts";
import type { Manual } from "./manual";

/** With the revision of the manual that it was fitted to. */
const shown = signal<(PredictedStep & { revision: number }) | null>(null);
const isAsking = signal(false);

function outdatedNotice({ outdated }: NextPrediction): string {
  const verb = outdated > 1 ? "are" : "is";
  return outdated
    ? ` ${counted(outdated, "predicted step")} ${verb} out of date: the parts have changed.`
    : "";
}

export async function announcePredictions(manual: Manual): Promise<void> {
  const answer = await manual.ask("prediction");
  const action = answer.next ? { name: "Show", run: () => showPredictions(manual) } : undefined;
  if (answer.next || answer.outdated)
    toast(`A model has made predictions for this manual.${outdatedNotice(answer)}`, { action });
}

export async function showPredictions(manual: Manual, from = 0): Promise<void> {
  isAsking.value = true;
  try {
    await manual.document.sync.flush();
    const { revision } = manual.document.replica;
    const answer = await manual.ask("prediction", undefined, `?step_id=${from}`);
    shown.value = answer.next && { ...answer.next, revision };
    if (!answer.next) toast(`The model has nothing more to add.${outdatedNotice(answer)}`);
  } catch (error) {
    shown.value = null;
    toastError(error);
  }
  isAsking.value = false;
}

export function PredictionDialog({ manual }: { manual: Manual }) {
  const step = shown.value;
  if (!step) return null;
  const goOn = (accepts: boolean) => {
    if (isAsking.value) return;
    if (accepts && step.revision !== manual.document.replica.revision) {
      toast("The manual has changed meanwhile. This is what the prediction would add now.");
      void showPredictions(manual, step.step_id);
      return;
    }
    if (accepts) {
      manual.edit(step.ops, "machine");
      manual.stepId.value = step.step;
    }
    void showPredictions(manual, step.step_id + 1);
  };
  return (
    <Dialog title="A model's prediction" onClose={() => (shown.value = null)}>
      <div class="prediction" aria-busy={isAsking.value}>
        <img src={step.picture} alt="The predicted masks, filled, and poses, outlined" />
        {step.notes.map((note) => (
          <p key={note}>{note}</p>
        ))}
        <div class="actions">
          {/* Enter may follow Enter quickly, as with poses. A held key or a double click accepts only one. */}
          <button
            type="button"
            class="button primary"
            data-repeats
            onKeyDown={(event) => event.repeat && event.preventDefault()}
            onClick={(event) => event.detail < 2 && goOn(true)}
          >
            Accept <kbd>Enter</kbd>
          </button>
          <button type="button" class="button" onClick={() => goOn(false)}>
            Skip
          </button>
        </div>
      </div>
    </Dialog>
  );
}
