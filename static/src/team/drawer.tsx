/** The team's part of a workspace: a few things in its top bar, and a drawer beside its outline. */

import { MessageSquare } from "lucide-preact";
import { context } from "../context";
import { CommandButton, keepFocus } from "../ui/controls";
import { useInView } from "../ui/scrolling";
import { Comments, Pins } from "./comments";
import { type Desk, SECTIONS, type Stop } from "./desk";
import { History, ReadOnlyBanner } from "./history";
import { PhaseList } from "./phase-list";
import { StatusBadge } from "./phases";

export function TeamButtons({ desk }: { desk: Desk }) {
  const status = desk.review.value?.status;
  const unresolved = desk.threads.filter(({ resolved }) => !resolved).length;
  const people = new Map(
    desk.workspace.document.people.value.map(({ name, selection }) => [name, selection]),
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
          onClick={() => desk.open("Comments")}
        >
          <MessageSquare /> {unresolved}
        </button>
      )}
      {status && status !== "open" && <StatusBadge status={status} />}
      <CommandButton
        command={desk.commands.toggle}
        text={desk.mainAction === "submit" ? "Submit" : "Review"}
      />
    </>
  );
}

export function Drawer({ desk }: { desk: Desk }) {
  const Content = { Phases: PhaseList, Walk, Comments, History, Guidelines }[desk.section.value];
  return (
    <>
      {desk.isOpen.value && (
        <aside class="desk" aria-label="Review">
          <div class="tabs" role="tablist" aria-label="Review">
            {SECTIONS.map((section) => (
              <button
                type="button"
                role="tab"
                key={section}
                aria-selected={section === desk.section.value}
                onMouseDown={keepFocus}
                onClick={() => desk.open(section)}
              >
                {section}
              </button>
            ))}
          </div>
          <div class="desk-content">
            <Content desk={desk} />
          </div>
        </aside>
      )}
      <Pins desk={desk} />
      <ReadOnlyBanner desk={desk} />
    </>
  );
}

function Walk({ desk }: { desk: Desk }) {
  const all = desk.checks.value?.walk;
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
          aria-checked={desk.onlyChanged.value}
          onMouseDown={keepFocus}
          onClick={() => (desk.onlyChanged.value = !desk.onlyChanged.value)}
        >
          Only what changed since the last review
        </button>
      )}
      {!desk.stops.length && (
        <p>{!all ? "Checking…" : all.length ? "Nothing has changed." : "Nothing is annotated yet."}</p>
      )}
      <ul class="walk">
        {desk.stops.map((stop) => (
          <WalkRow key={stop.id} desk={desk} stop={stop} />
        ))}
      </ul>
    </>
  );
}

function WalkRow({ desk, stop }: { desk: Desk; stop: Stop }) {
  const isCurrent = desk.stopId.value === stop.id;
  const row = useInView<HTMLLIElement>(isCurrent);
  return (
    <li ref={row} aria-current={isCurrent}>
      <button type="button" onMouseDown={keepFocus} onClick={() => desk.showStop(stop)}>
        <strong>{stop.name}</strong>
        {stop.reasons.slice(0, isCurrent ? undefined : 2).map((reason) => (
          <small key={reason}>{reason}</small>
        ))}
      </button>
    </li>
  );
}

function Guidelines({ desk }: { desk: Desk }) {
  const { id, role } = context.project;
  const text = desk.review.value?.guidelines;
  return (
    <>
      <p class={text ? "typed" : "muted"}>{text || "This project has no guidelines yet."}</p>
      {role === "admin" && <a href={`/projects/${id}/settings/`}>Edit the guidelines</a>}
    </>
  );
}
