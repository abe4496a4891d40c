import { useEffect, useRef } from "preact/hooks";

/** A ref for a row of a list, which scrolls into view when it becomes the current one. */
export function useInView<T extends HTMLElement>(isCurrent: boolean) {
  const row = useRef<T>(null);
  useEffect(() => void (isCurrent && row.current?.scrollIntoView({ block: "nearest" })), [isCurrent]);
  return row;
}
