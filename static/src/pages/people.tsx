import { useSignal } from "@preact/signals";
import { Download, KeyRound, UserMinus } from "lucide-preact";
import { api, type Page } from "../api";
import { context, type Role } from "../context";
import { IconButton, Select } from "../ui/controls";
import { useLoaded } from "../ui/loading";
import { toast, toastError } from "../ui/toasts";
import { CsvButton } from "./csv-button";
import { IS_LOCAL, Secret } from "./secret";

interface Member {
  id: number;
  username: string;
  role: Role;
}

interface Roster {
  people: { name: string; link: string }[];
  csv: string;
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
  const [roster, password] = [useSignal<Roster | null>(null), useSignal<[string, string] | null>(null)];
  const resetPassword = async ({ id, username }: Member) => {
    password.value = [
      username,
      (await api<{ link: string }>("POST", `memberships/${id}/password-link/`)).link,
    ];
  };

  return (
    <div class="narrow">
      {role === "admin" && (
        <section class="card form">
          <h2>Invite someone</h2>
          <p class="muted">
            Annotators import and annotate. Verifiers also approve. Admins also manage people, delete and
            export.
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
            <span class="push" />
            <CsvButton<Roster>
              text="Invite from a CSV roster"
              path={`projects/${id}/roster/`}
              onDone={(made) => (roster.value = made)}
            />
          </div>
          {link.value && (
            <Secret
              name="Invitation link"
              text={link.value}
              note="It lets one person join, within 14 days."
            />
          )}
          {roster.value && <RosterLinks roster={roster.value} />}
          {(link.value || roster.value) && IS_LOCAL && (
            <p class="notice">
              This address works only on this machine. For others, serve with --host 0.0.0.0 and put this
              machine's name in the link.
            </p>
          )}
        </section>
      )}
      <section class="card">
        <h2>Members</h2>
        {password.value && (
          <Secret
            name={`Link for ${password.value[0]} to choose a new password`}
            text={password.value[1]}
            note="It works once, within 24 hours."
          />
        )}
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
                    icon={KeyRound}
                    name={`Reset the password of ${member.username}`}
                    onClick={() => resetPassword(member).catch(toastError)}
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

function RosterLinks({ roster }: { roster: Roster }) {
  return (
    <>
      <div class="actions">
        <span class="muted">Each link works once, within 14 days. They are not shown again.</span>
        <a
          class="button push"
          download="invitations.csv"
          href={`data:text/csv;charset=utf-8,${encodeURIComponent(`\ufeff${roster.csv}`)}`}
        >
          <Download /> Download the links
        </a>
      </div>
      <ul class="lines" aria-label="Invitations">
        {roster.people.map(({ name, link }) => (
          <li key={link}>
            <span class="clip">{name}</span>
            <input
              style="flex: 2"
              readOnly
              aria-label={`Link for ${name}`}
              value={link}
              onFocus={(event) => event.currentTarget.select()}
            />
          </li>
        ))}
      </ul>
    </>
  );
}
