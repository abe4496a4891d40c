import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { type Answer, api, type Path } from "../../api";

/**
 * What a GET of the path gives, asked again a while after each answer or failure. `problem` is why the
 * latest request failed, if it did; `value` then stays as it was.
 */
export function usePolled<P extends string>(path: Path<"GET", P>, pauseMs: number) {
  type T = Answer<"GET", P>;
  const [value, problem, asked] = [useSignal<T | undefined>(undefined), useSignal(""), useSignal(0)];
  const reload = () => void asked.value++;
  useEffect(() => {
    const request = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const settle = (answer: T | undefined, failure: string) => {
      if (request.signal.aborted) return;
      [value.value, problem.value] = [answer, failure];
      timer = setTimeout(reload, pauseMs);
    };
    api<"GET", P>("GET", path, undefined, request.signal).then(
      (answer) => settle(answer, ""),
      (error: Error) => settle(value.value, error.message),
    );
    return () => {
      request.abort();
      clearTimeout(timer);
    };
  }, [path, asked.value]);
  return { value: value.value, problem: problem.value, reload };
}
