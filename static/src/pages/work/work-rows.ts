import { useEffect } from "preact/hooks";
import type { PaginatedWorkList } from "../../api-types";
import { useLoaded } from "../../ui/loading";

const REFRESH_MS = 4000;

/** A list of documents that follows what others do, while the page is in front. */
export function useWork(query: string): [PaginatedWorkList | undefined, () => void] {
  const [page, reload] = useLoaded(`work/?${query}`);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || !navigator.onLine || reload(), REFRESH_MS);
    return () => clearInterval(timer);
  }, []);
  return [page, reload];
}
