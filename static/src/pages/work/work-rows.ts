import { useEffect } from "preact/hooks";
import type { Page } from "../../api";
import type { Phase, Status } from "../../team/phases";
import { useLoaded } from "../../ui/loading";

/** A scan or a manual. */
export interface WorkRow {
  id: string;
  kind: string;
  project: number;
  project_name: string;
  name: string;
  export_id: string;
  path: string;
  status: Status;
  progress: number;
  phases: Phase[];
}

const REFRESH_MS = 4000;

/** A list of documents that follows what others do, while the page is in front. */
export function useWork(query: string): [Page<WorkRow> | undefined, () => void] {
  const [page, reload] = useLoaded<Page<WorkRow>>(`work/?${query}`);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || !navigator.onLine || reload(), REFRESH_MS);
    return () => clearInterval(timer);
  }, []);
  return [page, reload];
}
