import { useSignal } from "@preact/signals";
import { Download, KeyRound, UserMinus } from "lucide-preact";
import { api } from "../../api";
import type { Invited, Member } from "../../api-types";
import { context, type Role } from "../../context";
import { Confirm, type Question } from "../../ui/confirm";
import { IconButton, Select } from "../../ui/controls";
import { counted } from "../../ui/format";
import { useLoaded } from "../../ui/loading";
import { toast, toastError } from "../../ui/toasts";
import { CsvButton } from "../common/csv-button";
import { IS_LOCAL, Secret } from "../common/secret";
import { OpenInvitations } from "./invitations";

const ROLES: [Role, string][] = [
  ["annotator", "Annotator"],
  ["verifier", "Verifier"],
  ["admin", "Admin"],
];

export function PeoplePage() {
  const { id, role } = context.project;
  const [members, reload] = useLoaded(`projects/${id}/members/?page_size=1000`);
  const [invited, link] = [useSignal<Role>("annotator"), useSignal("")];
  const [made, question] = [useSignal(0), useSignal<Question | null>(null)];
  const invite = async () => {
    link.value = (await api("POST", `projects/${id}/invitations/`, { role: invited.value })).link;
    made.value++;
  };
  const change = async (member: Member, to: Role | null) => {
    const path = `memberships/${member.id}/` as const;
    const touched = await api("GET", `${path}removal/`);
    const revoked = [
      touched.invitations && `It revokes ${counted(touched.invitations, "open invitation")} that they made.`,
      touched.upload_addresses &&
        `Phones can no longer upload to the ${touched.upload_addresses > 1 ? "addresses" : "address"} that they made.`,
    ];
    const run = async () => {
      await (to ? api("PATCH", path, { role: to }) : api("DELETE", path));
      if (!to) toast(`Removed ${member.username}. Their work stays.`);
      reload();
      made.value++;
    };
    if (to && !revoked.some(Boolean)) return run();
    const freed = [
      "Their work stays. Their open pages and their tokens lose this project at once.",
      touched.assignments && `It frees ${counted(touched.assignments, "document")} assigned to them.`,
      touched.second_opinions &&
        `It withdraws ${counted(touched.second_opinions, "unfinished second opinion")}.`,
    ];
    question.value = to
      ? {
          title: `Change the role of ${member.username}?`,
          consequences: revoked,
          button: "Change the role",
          run,
        }
      : { title: `Remove ${member.username}?`, consequences: [...freed, ...revoked], button: "Remove", run };
  };
  const [roster, password] = [useSignal<Invited | null>(null), useSignal<[string, string] | null>(null)];
  const resetPassword = async ({ id, username }: Member) => {
    password.value = [username, (await api("POST", `memberships/${id}/password-link/`)).link];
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
            <CsvButton
              text="Invite from a CSV roster"
              path={`projects/${id}/roster/`}
              onDone={(invited) => ([roster.value, made.value] = [invited, made.value + 1])}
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
            note="It works once, within 24 hours. Using it revokes their API tokens."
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
                    onChange={(role) => change(member, role).catch(toastError)}
                  />
                  <IconButton
                    icon={KeyRound}
                    name={`Reset the password of ${member.username}`}
                    onClick={() => resetPassword(member).catch(toastError)}
                  />
                  <IconButton
                    icon={UserMinus}
                    name={`Remove ${member.username}`}
                    onClick={() => change(member, null).catch(toastError)}
                  />
                </>
              ) : (
                <span class="muted">{member.role}</span>
              )}
            </li>
          ))}
        </ul>
      </section>
      {role === "admin" && <OpenInvitations version={made.value} />}
      <Confirm question={question.value} onClose={() => (question.value = null)} />
    </div>
  );
}

function RosterLinks({ roster }: { roster: Invited }) {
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
