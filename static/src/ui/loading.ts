import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { type Answer, api, type Path } from "../api";
import { toastError } from "./toasts";

/** What a GET of the path gives, undefined until it arrives, and a function that asks again. */
export function useLoaded<P extends string>(
  path: Path<"GET", P>,
): [Answer<"GET", P> | undefined, () => void] {
  const [value, asked] = [useSignal<Answer<"GET", P> | undefined>(undefined), useSignal(0)];
  useLayoutEffect(() => {
    let isLatest = true;
    api<"GET", P>("GET", path).then((answer) => isLatest && (value.value = answer), toastError);
    return () => {
      isLatest = false;
    };
  }, [path, asked.value]);
  return [value.value, () => asked.value++];
}
