/** What the Boxes and Motion tabs show alike. */

import { Check, CircleDashed, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Command } from "../../ui/shortcuts";
import { arrowOf, pathOf } from "../../viewport/drawing";
import type { Handle } from "../../viewport/handles";
import type { Viewport } from "../../viewport/viewport";
import type { Commands } from "../commands";
import { DetailSummary } from "../details/summary";
import type { Label } from "../labels";
import type { Workspace } from "../workspace";
import { Outline, RowNote, Swatch } from "./outline";

export type Progress = "todo" | "stale" | "done";
const MARKS: Record<Progress, LucideIcon> = { todo: CircleDashed, stale: TriangleAlert, done: Check };

export function Mark({ progress, text }: { progress: Progress; text: string }) {
  const Icon = MARKS[progress];
  return (
    <span class={`mark ${progress}`} data-standing={progress}>
      {text}
      <Icon />
    </span>
  );
}

interface SidebarProps {
  workspace: Workspace;
  name: string;
  /** What a row of the outline shows at its end. */
  note(label: Label): ComponentChildren;
  progress: ComponentChildren;
  children: ComponentChildren;
}

export function PlacingSidebar({ workspace, name, note, progress, children }: SidebarProps) {
  const { active } = workspace.scan;
  return (
    <aside class="sidebar placing" aria-label={name}>
      <p class="sidebar-head">{progress}</p>
      <RowNote.Provider value={note}>
        <Outline workspace={workspace} />
      </RowNote.Provider>
      {active && (
        <section key={active.id} class="properties" aria-label="Selected label">
          <h2>
            <Swatch label={active} display={workspace.display} />
            <span class="clip">{active.fullName}</span>
          </h2>
          <DetailSummary details={workspace.details} label={active} />
          {workspace.scan.isPainted(active) ? (
            children
          ) : (
            <p class="muted">Paint it in the Labels tab first.</p>
          )}
        </section>
      )}
    </aside>
  );
}

/** In place of an answer that has not come. */
export function Waiting({ outcome, retry }: { outcome: unknown; retry(): void }) {
  if (!(outcome instanceof Error)) {
    return (
      <p class="muted" role="status">
        <LoaderCircle class="spin" /> Working it out…
      </p>
    );
  }
  return (
    <>
      <p class="problem">{outcome.message}</p>
      <button type="button" class="button" onClick={retry}>
        Try again
      </button>
    </>
  );
}

export function Handles(props: { viewport: Viewport; handles: Handle[]; hovered?: string }) {
  const { viewport, handles, hovered } = props;
  return (
    <>
      {handles.map(({ id, line, arrow }) => (
        <path
          key={id}
          data-handle={id}
          class={`handle ${line.length > 1 ? "" : "dot"} ${id === hovered ? "hovered" : ""}`}
          d={arrow ? arrowOf(viewport, line) : pathOf(viewport, line)}
        />
      ))}
    </>
  );
}

/** Those of the Labels tab's commands that change nothing. */
export function lookingCommands({ label }: Commands): Command[] {
  return [label.search, label.previous, label.next, label.flyTo, label.isolate, label.hide];
}

/** The first after `current` that is wanted, going round. */
export function nextOf<T>(all: T[], current: T | undefined, wanted: (each: T) => boolean): T | undefined {
  const at = all.indexOf(current as T);
  return [...all.slice(at + 1), ...all.slice(0, Math.max(at, 0))].find(wanted);
}
