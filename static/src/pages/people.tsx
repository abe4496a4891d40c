import { useSignal } from "@preact/signals";
import { UserMinus } from "lucide-preact";
import { api, type Page } from "../api";
import { context, type Role } from "../context";
import { IconButton, Select } from "../ui/controls";
import { toast, toastError } from "../ui/toasts";
import { useLoaded } from "./loading";
import { Secret } from "./secret";

interface Member {
  id: number;
  username: string;
  role: Role;
}

const ROLES: [Role, string][] = [
  ["annotator", "Annotator"],
  ["verifier", "Verifier"],
  ["admin", "Admin"],
];

export function PeoplePage() {
  const { id, role } = context.project;
  const [members, reload] = useLoaded<Page<Member>>(`projects/${id}/members/?page_size=1000`);
  const [invited, link] = [useSignal<Role>("annotator"), useSignal("")];
  const invite = async () => {
    link.value = (
      await api<{ link: string }>("POST", `projects/${id}/invitations/`, { role: invited.value })
    ).link;
  };
  const remove = async (member: Member) => {
    await api("DELETE", `memberships/${member.id}/`);
    toast(`Removed ${member.username}. Their work stays.`);
    reload();
  };
  const isLocal = /^(localhost|127\.|\[::1\])/.test(location.hostname);
  return (
    <div class="narrow">
      {role === "admin" && (
        <section class="card form">
          <h2>Invite someone</h2>
          <p class="muted">
            Annotators import and paint. Verifiers also approve. Admins also manage people, delete and export.
          </p>
          <div class="actions">
            <Select
              name="Role to invite as"
              value={invited.value}
              options={ROLES}
              onChange={(value) => (invited.value = value)}
            />
            <button type="button" class="button primary" onClick={() => invite().catch(toastError)}>
              Make a link
            </button>
          </div>
          {link.value && (
            <Secret
              name="Invitation link"
              text={link.value}
              note="It lets one person join, within 14 days."
            />
          )}
          {link.value && isLocal && (
            <p class="notice">
              This address works only on this machine. For others, serve with --host 0.0.0.0 and put this
              machine's name in the link.
            </p>
          )}
        </section>
      )}
      <section class="card">
        <h2>Members</h2>
        {members?.count === 0 && <p class="muted">Nobody yet. Site admins can open every project.</p>}
        <ul class="lines">
          {members?.results.map((member) => (
            <li key={member.id}>
              <span class="clip">{member.username}</span>
              {role === "admin" ? (
                <>
                  <Select
                    name={`Role of ${member.username}`}
                    value={member.role}
                    options={ROLES}
                    onChange={(role) =>
                      api("PATCH", `memberships/${member.id}/`, { role }).then(reload, toastError)
                    }
                  />
                  <IconButton
                    icon={UserMinus}
                    name={`Remove ${member.username}`}
                    onClick={() => remove(member).catch(toastError)}
                  />
                </>
              ) : (
                <span class="muted">{member.role}</span>
              )}
            </li>
          ))}
        </ul>
      </section>
    </div>
  );
}
