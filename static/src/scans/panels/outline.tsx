import { useSignal } from "@preact/signals";
import { ChevronDown, ChevronRight, Eye, EyeOff, Lock, LockOpen, Search } from "lucide-preact";
import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { IconButton, keepFocus } from "../../ui/controls";
import { counted, percent } from "../../ui/format";
import { useInView } from "../../ui/scrolling";
import { css } from "../../viewport/palette";
import type { Display } from "../display";
import { family, type Label } from "../labels";
import type { Workspace } from "../workspace";

const DRAGGED = "application/x-joinery-label";

/** What rows show at their end, in place of the share of the area. */
export const RowNote = createContext<((label: Label) => ComponentChildren) | null>(null);

export function Swatch({ label, display }: { label: Label; display: Display }) {
  return <i class="swatch" style={{ background: css(display.colorOf(label)) }} />;
}

export function bare(text: string): string {
  return text.toLowerCase().replace(/[\s._]+/g, "");
}

export function Outline({ workspace }: { workspace: Workspace }) {
  const { scan, prompt } = workspace;
  const [query, field] = [useSignal(""), useRef<HTMLInputElement>(null)];
  const wantsFocus = prompt.value === "search";
  useLayoutEffect(() => void (wantsFocus && field.current?.select()), [wantsFocus]);

  const matches = (label: Label) => bare(label.fullName).includes(bare(query.value));
  const objects = scan.labels.value.objects.filter((object) => family(object).some(matches));
  const total = scan.labels.value.objects.length;
  const isHere = (object: Label) => scan.isHere(object);
  const [here, elsewhere] = [objects.filter(isHere), objects.filter((object) => !isHere(object))];
  const branch = (object: Label) => (
    <Branch
      key={object.id}
      workspace={workspace}
      object={object}
      parts={object.parts.filter(matches)}
      isFound={query.value !== ""}
    />
  );
  const onKeyDown = (event: KeyboardEvent) => {
    const first = objects.flatMap(family).find(matches);
    if (event.key === "Enter" && first) {
      scan.select(first.id);
      workspace.display.flyTo(first);
    } else if (event.key !== "Escape") return;
    query.value = "";
    field.current?.blur();
  };
  return (
    <section class="outline" aria-label="Outline">
      <label class="search">
        <Search />
        <input
          ref={field}
          type="search"
          aria-label="Search the labels"
          placeholder={total ? `Search ${counted(total, "object")}` : "Search"}
          value={query.value}
          onInput={(event) => (query.value = event.currentTarget.value)}
          onKeyDown={onKeyDown}
          onBlur={() => wantsFocus && (prompt.value = null)}
        />
        <kbd>/</kbd>
      </label>
      <div class="rows">
        <ul>{here.map(branch)}</ul>
        {elsewhere.length > 0 && <h3>In other scans of this scene</h3>}
        <ul>{elsewhere.map(branch)}</ul>
        {!objects.length && (
          <p class="muted">
            {query.value
              ? "No label matches."
              : "No labels yet. Name the first one above, such as “floor”, and paint it."}
          </p>
        )}
      </div>
    </section>
  );
}

function Branch(props: { workspace: Workspace; object: Label; parts: Label[]; isFound: boolean }) {
  const { workspace, object, parts } = props;
  const { active } = workspace.scan;
  const unfolded = useSignal(false);
  const holdsActive = active !== undefined && family(object).includes(active);
  useEffect(() => void (unfolded.value = holdsActive), [holdsActive]);
  const isOpen = unfolded.value || props.isFound;
  const onDrop = (event: DragEvent) => {
    const dragged = workspace.scan.labels.value.get(event.dataTransfer?.getData(DRAGGED));
    if (dragged && dragged !== object && dragged.owner !== object) workspace.outline.move(dragged, object);
  };
  return (
    <li
      onDragOver={(event) => event.dataTransfer?.types.includes(DRAGGED) && event.preventDefault()}
      onDrop={onDrop}
    >
      <Row workspace={workspace} label={object} isOpen={isOpen} onFold={() => (unfolded.value = !isOpen)} />
      {isOpen && parts.map((part) => <Row key={part.id} workspace={workspace} label={part} />)}
    </li>
  );
}

function Row({
  workspace,
  label,
  isOpen,
  onFold,
}: {
  workspace: Workspace;
  label: Label;
  isOpen?: boolean;
  onFold?(): void;
}) {
  const { scan, display } = workspace;
  const [isActive, isHidden, isLocked] = [
    scan.active === label,
    display.isHidden(label),
    display.isLocked(label),
  ];
  const note = useContext(RowNote);
  const row = useInView<HTMLDivElement>(isActive);
  return (
    <div
      ref={row}
      class={`row ${label.owner ? "part" : ""} ${isHidden || !scan.isPainted(label) ? "dim" : ""}`}
      data-label={label.fullName}
    >
      {label.parts.length > 0 && onFold ? (
        <IconButton
          icon={isOpen ? ChevronDown : ChevronRight}
          name={`Parts of ${label.name}`}
          onClick={onFold}
        />
      ) : (
        <i class="spacer" />
      )}
      <button
        type="button"
        class="row-name"
        aria-current={isActive}
        draggable={label.owner !== undefined}
        onDragStart={(event) => event.dataTransfer?.setData(DRAGGED, label.id)}
        onMouseDown={label.owner ? undefined : keepFocus}
        onClick={() => scan.select(label.id)}
        onDblClick={() => display.flyTo(label)}
      >
        <Swatch label={label} display={display} />
        <span class="clip">{label.name}</span>
        <small>{note ? note(label) : scan.isPainted(label) ? percent(scan.share(label)) : "empty"}</small>
      </button>
      <IconButton
        icon={isLocked ? Lock : LockOpen}
        name={`Lock ${label.name}`}
        keys="K"
        pressed={isLocked}
        onClick={() => display.toggle(display.locked, label)}
      />
      <IconButton
        icon={isHidden ? EyeOff : Eye}
        name={`Hide ${label.name}`}
        keys="H"
        pressed={isHidden}
        onClick={() => display.toggle(display.hidden, label)}
      />
    </div>
  );
}
