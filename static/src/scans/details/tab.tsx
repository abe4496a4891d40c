import { effect, signal, untracked } from "@preact/signals";
import * as icons from "lucide-preact";
import { createRef } from "preact";
import { CommandButton, Select } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import { toolCommands } from "../../ui/toolbar";
import type { Pointer, Tool } from "../../viewport/input";
import { clicking } from "../../viewport/tools/clicking";
import type { Panel } from "../commands";
import type { Label } from "../labels";
import { TabGuide } from "../panels/tab-guide";
import type { Tab } from "../tab";
import { Arrows } from "./arrows";
import { relationCommands, tableCommands } from "./commands";
import { Relating } from "./relating";
import { Sheet } from "./sheet";
import { Descriptions, Proposed, Relations } from "./statements";
import { Table, ValueBar } from "./table";
import "../../styles/details.css";

const TOOLS = {
  select: { name: "Select", key: "V", icon: icons.MousePointer2 },
  relate: { name: "Relate two labels", key: "R", icon: icons.MoveUpRight },
};

export function detailsTab({ workspace, commands: shared }: Panel): Tab {
  const { scan, display, details, input } = workspace;
  const [sheet, relating] = [new Sheet(workspace), new Relating(workspace)];
  const tool = signal<keyof typeof TOOLS>("select");
  const tools = toolCommands(TOOLS, tool).slice(0, details.kinds.length ? 2 : 1);
  const [search, value, sentence] = [0, 1, 2].map(() => createRef<HTMLInputElement>());
  const inTable = tableCommands(
    sheet,
    () => value.current,
    () => search.current?.select(),
  );
  const inRelations = relationCommands(relating, () =>
    tool.value === "relate" ? (tool.value = "select") : shared.general.cancel.run(),
  );
  const describe: Command = {
    name: "Describe the chosen labels",
    keys: ["N"],
    run: () => sentence.current?.focus(),
  };

  const meant = (face: number, at: Pointer) => {
    const label = scan.labelAt(face);
    return tool.value === "relate" && at.shift ? (label?.owner ?? label) : label;
  };
  const pointer: Tool = {
    ...clicking(display, ({ face }, at) => {
      const label = meant(face, at);
      if (label && tool.value === "relate") relating.click(label);
      else if (label && (at.shift || at.control)) sheet.toggleRow(label);
      else if (label) sheet.choose([label]);
    }),
    hover: (at) => (relating.hovered.value = meant(display.viewport.visibleFaces.faceAt(at.x, at.y), at)),
    leave: () => (relating.hovered.value = undefined),
  };
  const onRow = (label: Label, event: MouseEvent) => {
    if (event.detail > 1) return;
    if (tool.value === "relate") relating.click(label);
    else if (event.ctrlKey || event.metaKey) sheet.toggleRow(label);
    else sheet.goTo(label, event.shiftKey);
  };

  return {
    name: "Details",
    key: "Shift+Q",
    open() {
      input.use(pointer);
      const stops = [
        sheet.open(),
        effect(() => {
          void tool.value;
          untracked(() => relating.cancel());
        }),
      ];
      return () => stops.map((stop) => stop());
    },
    tools,
    groups: {
      Tools: tools,
      Table: Object.values(inTable),
      ...(details.kinds.length > 0 && { Relations: Object.values(inRelations) }),
      ...(details.hasDescriptions && { Descriptions: [describe] }),
      Labels: [shared.label.flyTo, shared.label.isolate, shared.label.hide],
    },
    gestures: [
      { name: "Choose one more label", keys: ["Ctrl+click"] },
      { name: "Relate a part's whole object", keys: ["Shift+click"] },
    ],
    hint() {
      const [{ source }, kind] = [relating, relating.kind.value?.name];
      if (tool.value === "select")
        return "Click a label to choose it, or Ctrl+click to add it. Arrow keys move in the table.";
      const ask = source ? `Click what ${source.fullName} ${kind}.` : `Click the thing that ${kind} another.`;
      return `${ask} Shift takes a part's whole object.`;
    },
    Options: () => (
      <div class="options" role="toolbar" aria-label="Tool options">
        <strong>{TOOLS[tool.value].name}</strong>
        {tool.value === "relate" ? (
          <Select
            name="Kind of relation"
            keys="K"
            value={relating.kind.value?.key ?? ""}
            options={details.kinds.map(({ key, name }) => [key, name])}
            onChange={(key) => (relating.kind.value = details.kinds.find((each) => each.key === key))}
          />
        ) : (
          <CommandButton command={inTable.follow} text="Follow" />
        )}
        {relating.canPropose && (
          <CommandButton
            command={inRelations.propose}
            text={relating.isAsking.value ? "Proposing…" : "Propose relations"}
          />
        )}
      </div>
    ),
    Overlay: () => (
      <>
        <Arrows sheet={sheet} relating={relating} />
        <TabGuide id="details" title="Filling in details">
          <li>
            Arrow keys move in the table, and the view follows. With <kbd>Shift</kbd> they choose several
            rows.
          </li>
          {details.fields.length > 0 && (
            <li>
              A digit picks a choice. <kbd>Enter</kbd> lets you type.
            </li>
          )}
          {details.kinds.length > 0 && (
            <li>
              Press <kbd>R</kbd> and click two things to relate them.
            </li>
          )}
          {details.hasDescriptions && (
            <li>
              Press <kbd>N</kbd> to describe what is chosen.
            </li>
          )}
        </TabGuide>
      </>
    ),
    Sidebar() {
      const open = details.fields.flatMap((field) =>
        sheet.all.value.filter((label) => details.problem(label, field)),
      );
      return (
        <aside class="sidebar details" aria-label="Details" style={{ "--fields": details.fields.length }}>
          <header class="sidebar-head">
            <label class="search grow">
              <icons.Search />
              <input
                ref={search}
                type="search"
                aria-label="Search the labels"
                placeholder="Search"
                value={sheet.query.value}
                onInput={(event) => (sheet.query.value = event.currentTarget.value)}
                onKeyDown={(event) => ["Enter", "Escape"].includes(event.key) && event.currentTarget.blur()}
              />
            </label>
            {open.length > 0 && <CommandButton command={inTable.next} text={`${open.length} to fill in`} />}
          </header>
          <Table sheet={sheet} onRow={onRow} onEdit={() => value.current?.focus()} />
          {sheet.field && <ValueBar sheet={sheet} field={sheet.field} input={value} />}
          {relating.proposed.value.length > 0 ? (
            <Proposed sheet={sheet} relating={relating} accept={inRelations.accept} />
          ) : (
            details.kinds.length > 0 && <Relations sheet={sheet} />
          )}
          {details.hasDescriptions && <Descriptions sheet={sheet} input={sentence} />}
        </aside>
      );
    },
  };
}
