import { computed, effect, untracked } from "@preact/signals";
import { toastError } from "../ui/toasts";

/**
 * Asks again whenever `question` changes, one request at a time, and passes on only the answer to the
 * question as it stands. Until then, `take` is given undefined. Returns the function that stops it.
 */
export function keepAsking<Q, A>(
  question: () => Q | undefined,
  ask: (question: Q) => Promise<A>,
  take: (answer: A | undefined, question: Q | undefined) => void,
): () => void {
  const text = computed(() => JSON.stringify(question()));
  let [isBusy, isStopped] = [false, false];
  let reported: string | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  const run = async () => {
    const asked = text.peek();
    if (isBusy || isStopped || !asked) return;
    clearTimeout(retry);
    isBusy = true;
    const answer = await ask(JSON.parse(asked)).catch((error) => {
      // The status line tells of a lost connection.
      if (error.status >= 500 && asked !== reported) toastError(error);
      reported = asked;
      return undefined;
    });
    isBusy = false;
    if (asked !== text.peek()) void run();
    else if (answer === undefined) retry = setTimeout(run, 2000);
    else if (!isStopped) take(answer, JSON.parse(asked));
  };
  const stop = effect(() => {
    const asked = text.value;
    untracked(() => {
      take(undefined, asked ? JSON.parse(asked) : undefined);
      void run();
    });
  });
  return () => {
    isStopped = true;
    stop();
  };
}
