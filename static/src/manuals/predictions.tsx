/** Leads through a model's predictions, a step at a time. */

import { signal } from "@preact/signals";
import type { Op } from "../document/patch";
import { Dialog } from "../ui/controls";
import { toast, toastError } from "../ui/toasts";
import type { Manual } from "./manual";

interface PredictedStep {
  step_id: number;
  step: string;
  notes: string[];
  ops: Op[];
  picture: string;
}

const shown = signal<PredictedStep | null>(null);
const isAsking = signal(false);

async function nextPrediction(manual: Manual, from = 0): Promise<PredictedStep | null> {
  return (await manual.ask<{ next: PredictedStep | null }>(`prediction?step_id=${from}`)).next;
}

export async function announcePredictions(manual: Manual): Promise<void> {
  const action = { name: "Show", run: () => showPredictions(manual) };
  if (await nextPrediction(manual)) toast("A model has made predictions for this manual.", { action });
}

export async function showPredictions(manual: Manual, from = 0): Promise<void> {
  isAsking.value = true;
  try {
    shown.value = await nextPrediction(manual, from);
    if (!shown.value) toast("The model has nothing more to add.");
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
          <button type="button" class="button primary" onClick={() => goOn(true)}>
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
