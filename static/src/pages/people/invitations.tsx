import { useEffect } from "preact/hooks";
import { api } from "../../api";
import { context } from "../../context";
import { when } from "../../ui/format";
import { useLoaded } from "../../ui/loading";
import { toastError } from "../../ui/toasts";

/** The links that can still be used. `version` rises when the page has changed them. */
export function OpenInvitations({ version }: { version: number }) {
  const path = `projects/${context.project.id}/invitations/?page_size=1000` as const;
  const [invitations, reload] = useLoaded(path);
  useEffect(() => void (version && reload()), [version]);
  if (!invitations?.count) return null;
  return (
    <section class="card" aria-label="Open invitations">
      <h2>Open invitations</h2>
      <ul class="lines">
        {invitations.results.map(({ id, role, invitee, issuer, created_at }) => (
          <li key={id}>
            <span class="clip">
              {invitee || "Anyone with the link"}, as {role}
            </span>
            <small class="muted">{[issuer, when(created_at)].filter(Boolean).join(" · ")}</small>
            <button
              type="button"
              class="button"
              onClick={() => api("DELETE", `invitations/${id}/`).then(reload, toastError)}
            >
              Revoke
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}
