import { useMemo } from "preact/hooks";
import { stored } from "./stored";

/** What the import had to say, until it is dismissed in this browser. */
export function ImportNotices({ document, notices }: { document: string; notices: string[] }) {
  const seen = useMemo(() => stored(`notices.${document}`, false), [document]);
  if (!notices.length || seen.value) return null;
  return (
    <div class="banner" role="status">
      <span>{notices.slice(0, 3).join(" ")}</span>
      <button type="button" class="button" onClick={() => (seen.value = true)}>
        Dismiss
      </button>
    </div>
  );
}
