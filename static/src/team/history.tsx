import { useSignal } from "@preact/signals";
import { History as Clock, Lock, Sparkles } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { api } from "../api";
import { when } from "../ui/format";
import { useLoaded } from "../ui/loading";
import { toast, toastError } from "../ui/toasts";
import { announce } from "../ui/undoing";
import { StatusBadge } from "./phases";
import type { TeamState } from "./team-state";

const RESTORE = "joinery.restore";

function addressOf(revision?: number): string {
  return `${location.pathname}${revision ? `?revision=${revision}` : ""}${location.hash}`;
}

/** As an ordinary edit, so that it can be undone. */
async function restore(team: TeamState, revision: number): Promise<void> {
  const { sync, replica } = team.workspace.document;
  await sync.flush();
  const { ops } = await api("GET", `${team.path}restoring/?revision=${revision}`);
  if (!ops.length) return toast("It is the same as it was then.");
  announce(replica, `Restored revision ${revision}.`, replica.edit(ops));
}

export function History({ team }: { team: TeamState }) {
  const { replica, sync, shownRevision } = team.workspace.document;
  const size = useSignal(50);
  const [page, reload] = useLoaded(`${team.path}history/?page_size=${size.value}`);
  const saved = replica.version.value >= 0 && !sync.unsaved.value && replica.revision;
  useEffect(() => void (saved && page && reload()), [saved]);
  // Other scans of the scene count revisions too, so the approved one need not be in this list.
  const approved = page?.results.find(
    ({ revision }) => revision <= (team.review.value?.approved_revision ?? 0),
  );
  return (
    <ul class="history">
      {page?.results.map(({ revision, author, origin, created_at, summary }) => (
        <li key={revision} aria-current={revision === shownRevision}>
          <a href={addressOf(revision)} data-tip={`Show revision ${revision}`}>
            {origin === "machine" && <Sparkles role="img" aria-label="Made by a machine" />} {summary}
            <small class="muted">
              {author ?? "The server"} · {when(created_at)}
            </small>
            {revision === approved?.revision && (
              <StatusBadge status="approved" text="Approved: exports hold this" />
            )}
          </a>
          {!shownRevision && revision !== page.results[0].revision && (
            <button
              type="button"
              class="link"
              aria-label={`Restore revision ${revision}`}
              onClick={() => restore(team, revision).catch(toastError)}
            >
              Restore
            </button>
          )}
        </li>
      ))}
      {page && page.count > size.value && size.value < 1000 && (
        <li>
          <button type="button" class="link" onClick={() => (size.value += 190)}>
            Show earlier edits
          </button>
        </li>
      )}
    </ul>
  );
}

/** Over what cannot be edited. Restoring an earlier revision goes by way of the latest. */
export function ReadOnlyBanner({ team }: { team: TeamState }) {
  const { shownRevision } = team.workspace.document;
  useEffect(() => {
    const wanted = sessionStorage.getItem(RESTORE);
    sessionStorage.removeItem(RESTORE);
    if (wanted) restore(team, Number(wanted)).catch(toastError);
    if (shownRevision) team.open("History");
  }, []);
  const refusal = team.review.value?.edit_refusal;
  if (refusal && !shownRevision)
    return (
      <div class="banner past" role="status">
        <Lock />
        <span>{refusal}</span>
      </div>
    );
  if (!shownRevision) return null;
  return (
    <div class="banner past" role="status">
      <Clock />
      <span>This is revision {shownRevision}. It cannot be edited.</span>
      <a
        class="button"
        href={addressOf()}
        onClick={() => sessionStorage.setItem(RESTORE, String(shownRevision))}
      >
        Restore it
      </a>
      <a class="button" href={addressOf()}>
        Back to the latest
      </a>
    </div>
  );
}
