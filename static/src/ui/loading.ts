import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { api } from "../api";
import { toastError } from "./toasts";

/** What a GET of the path gives, undefined until it arrives, and a function that asks again. */
export function useLoaded<T>(path: string): [T | undefined, () => void] {
  const [value, asked] = [useSignal<T | undefined>(undefined), useSignal(0)];
  useLayoutEffect(() => {
    let isLatest = true;
    api<T>("GET", path).then((answer) => isLatest && (value.value = answer), toastError);
    return () => {
      isLatest = false;
    };
  }, [path, asked.value]);
  return [value.value, () => asked.value++];
}
