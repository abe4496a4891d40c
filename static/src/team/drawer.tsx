/** The team's part of a workspace: a few things in its top bar, and a drawer beside its outline. */

import { MessageSquare } from "lucide-preact";
import type { Stop } from "../api-types";
import { context } from "../context";
import { CommandButton, keepFocus } from "../ui/controls";
import { useInView } from "../ui/scrolling";
import { Comments, Pins } from "./comments";
import { History, ReadOnlyBanner } from "./history";
import { PhaseList } from "./phase-list";
import { StatusBadge } from "./phases";
import { SECTIONS, type TeamState } from "./team-state";

export function TeamButtons({ team }: { team: TeamState }) {
  const status = team.review.value?.status;
  const unresolved = team.threads.filter(({ resolved }) => !resolved).length;
  const people = new Map(
    team.workspace.document.people.value.map(({ name, selection }) => [name, selection]),
  );
  return (
    <>
      {people.size > 0 && (
        <ul class="people" aria-label="Also here">
          {[...people].sort().map(([name, selection]) => (
            <li
              key={name}
              class="clip"
              data-tip={selection ? `${name} has ${selection} selected` : `${name} is here`}
            >
              <strong>{name}</strong> {people.size < 3 && selection}
            </li>
          ))}
        </ul>
      )}
      {unresolved > 0 && (
        <button
          type="button"
          class="icon-button with-text"
          aria-label={`Open comments: ${unresolved}`}
          data-tip="Open comments"
          onMouseDown={keepFocus}
          onClick={() => team.open("Comments")}
        >
          <MessageSquare /> {unresolved}
        </button>
      )}
      {status && status !== "open" && <StatusBadge status={status} />}
      <CommandButton
        command={team.commands.toggle}
        text={team.mainAction === "submit" ? "Submit" : "Review"}
      />
    </>
  );
}

export function Drawer({ team }: { team: TeamState }) {
  const Content = { Phases: PhaseList, Walk, Comments, History, Guidelines }[team.section.value];
  return (
    <>
      {team.isOpen.value && (
        <aside class="review-drawer" aria-label="Review">
          <div class="tabs" role="tablist" aria-label="Review">
            {SECTIONS.map((section) => (
              <button
                type="button"
                role="tab"
                key={section}
                aria-selected={section === team.section.value}
                onMouseDown={keepFocus}
                onClick={() => team.open(section)}
              >
                {section}
              </button>
            ))}
          </div>
          <div class="review-content">
            <Content team={team} />
          </div>
        </aside>
      )}
      <Pins team={team} />
      <ReadOnlyBanner team={team} />
    </>
  );
}

function Walk({ team }: { team: TeamState }) {
  const all = team.checks.value?.walk;
  const isSecondReview = all?.some(({ changed }) => changed !== null);
  return (
    <>
      <p class="muted">
        Riskiest first. <kbd>Alt+↓</kbd> goes on and <kbd>Alt+↑</kbd> goes back. Mend what is small, and pin a
        comment with <kbd>Shift+C</kbd>.
      </p>
      {isSecondReview && (
        <button
          type="button"
          role="switch"
          class="switch"
          aria-checked={team.onlyChanged.value}
          onMouseDown={keepFocus}
          onClick={() => (team.onlyChanged.value = !team.onlyChanged.value)}
        >
          Only what changed since the last review
        </button>
      )}
      {!team.stops.length && (
        <p>{!all ? "Checking…" : all.length ? "Nothing has changed." : "Nothing is annotated yet."}</p>
      )}
      <ul class="walk">
        {team.stops.map((stop) => (
          <WalkRow key={stop.id} team={team} stop={stop} />
        ))}
      </ul>
    </>
  );
}

function WalkRow({ team, stop }: { team: TeamState; stop: Stop }) {
  const isCurrent = team.stopId.value === stop.id;
  const row = useInView<HTMLLIElement>(isCurrent);
  return (
    <li ref={row} aria-current={isCurrent}>
      <button type="button" onMouseDown={keepFocus} onClick={() => team.showStop(stop)}>
        <strong>{stop.name}</strong>
        {stop.reasons.slice(0, isCurrent ? undefined : 2).map((reason) => (
          <small key={reason}>{reason}</small>
        ))}
      </button>
    </li>
  );
}

function Guidelines({ team }: { team: TeamState }) {
  const { id, role } = context.project;
  const text = team.review.value?.guidelines;
  return (
    <>
      <p class={text ? "typed" : "muted"}>{text || "This project has no guidelines yet."}</p>
      {role === "admin" && <a href={`/projects/${id}/settings/`}>Edit the guidelines</a>}
    </>
  );
}
