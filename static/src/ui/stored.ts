import { effect, type Signal, signal } from "@preact/signals";

/** A signal whose value this browser remembers. */
export function stored<T>(key: string, initial: T): Signal<T> {
  const name = `joinery.${key}`;
  const state = signal(initial);
  try {
    state.value = JSON.parse(localStorage.getItem(name) ?? "null") ?? initial;
  } catch {
    return state; // storage is forbidden
  }
  effect(() => {
    const text = JSON.stringify(state.value);
    try {
      localStorage.setItem(name, text);
    } catch {
      // Storage is full, and a preference is not worth stopping for.
    }
  });
  return state;
}
