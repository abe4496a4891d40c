import { computed, effect, signal, untracked } from "@preact/signals";
import * as icons from "lucide-preact";
import { apiHeaders, errorFrom } from "../../api";
import type { Runs } from "../../document/patch";
import { CommandButton, CommandButtons, toggle } from "../../ui/controls";
import { counted } from "../../ui/format";
import type { Command } from "../../ui/shortcuts";
import { stopAll } from "../../ui/stopping";
import { toast, toastError } from "../../ui/toasts";
import { pointsOf } from "../../viewport/drawing";
import { Look } from "../../viewport/palette";
import { askingTool } from "../../viewport/tools/asking";
import { segmentBrush, triangleBrush } from "../../viewport/tools/brushes";
import { lasso, rectangle } from "../../viewport/tools/outlines";
import { CreaseSlider, LevelSlider } from "../../viewport/tools/settings";
import { PATH } from "../manual";
import { ListRow, PartTags, Section } from "../panels/pieces";
import * as edits from "../part-edits";
import { PartPainter } from "../part-painter";
import { labelOf, titleOf } from "../plan";
import { set } from "../records";
import type { PointerTool, Tab, Workspace } from "../workspace";
import { relationsOf } from "./relations";
import { reshapingOf } from "./reshaping";

const MOST_PIECES = 100;

/** Asks for a mesh file, and has the server store it. */
function upload(use: (runs: Runs, name: string) => void): void {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    accept: ".obj,.ply,.stl,.glb,.gltf",
  });
  const send = async (file: File) => {
    const body = new FormData();
    body.append("file", file);
    const response = await fetch(`/api/${PATH}meshes/`, { method: "POST", headers: apiHeaders(), body });
    const answer = await response.json().catch(() => null);
    if (!response.ok) throw errorFrom(response.status, answer);
    use(answer.runs, file.name.replace(/\.\w+$/, "").slice(0, 80));
  };
  input.onchange = () => input.files?.[0] && send(input.files[0]).catch(toastError);
  input.click();
}

function toolsOf({ manual, model }: Workspace, painter: PartPainter): PointerTool[] {
  const painting = (how: string) => () =>
    manual.selected.length
      ? `${how} to give faces to ${titleOf(manual.selected[0])}. With Shift, they leave the model. Space+drag orbits.`
      : "Select the part to paint with, or press N for a new one.";
  const flood = askingTool(
    painter,
    (at) => {
      const body = { face: model.viewport.sight.faceAt(at.x, at.y), degrees: painter.creaseDegrees.value };
      const ask = {
        key: JSON.stringify([body, manual.facesKey.value]),
        path: `${PATH}flood/`,
        body: () => body,
      };
      return body.face < 0 ? undefined : ask;
    },
    (erasing) => painter.painting(erasing),
  );
  const select = (at: Parameters<typeof model.clicking>[0]) =>
    model.clicking(at, () => {
      const part = model.partAt(at);
      if (part) manual.selectPart(part.id, at.shift || at.control);
      else manual.selectedIds.value = [];
    });
  return [
    {
      name: "Select and orbit",
      key: "V",
      icon: icons.MousePointer2,
      hint: () => "Click a part to select it, with Shift to select several. Drag to orbit.",
      model: { begin: select },
    },
    {
      name: "Segment brush",
      key: "G",
      icon: icons.Puzzle,
      hint: painting("Drag over segments"),
      model: segmentBrush(painter),
    },
    {
      name: "Triangle brush",
      key: "B",
      icon: icons.Brush,
      hint: painting("Drag"),
      model: triangleBrush(painter, false),
      isBrush: true,
    },
    { name: "Lasso", key: "L", icon: icons.Lasso, hint: painting("Draw an outline"), model: lasso(painter) },
    {
      name: "Rectangle",
      key: "R",
      icon: icons.SquareDashed,
      hint: painting("Drag a rectangle"),
      model: rectangle(painter),
    },
    {
      name: "Flood fill",
      key: "F",
      icon: icons.PaintBucket,
      hint: painting("Click a surface"),
      model: flood,
    },
  ];
}

const GUIDE = {
  title: "Matching the parts",
  steps: (
    <>
      <li>
        Make the parts match the manual's: <kbd>K</kbd> splits the selected one, and <kbd>J</kbd> merges
        several.
      </li>
      <li>
        Check which connect and which are alike. <kbd>Enter</kbd> confirms the suggestions.
      </li>
    </>
  ),
};

export function partsTab(workspace: Workspace): Tab {
  const { manual, model } = workspace;
  const [painter, relations, reshaping] = [
    new PartPainter(manual, model, workspace.brushRadius),
    relationsOf(workspace),
    reshapingOf(workspace),
  ];
  const isolated = signal(false);
  const having =
    (least: number, most = Number.POSITIVE_INFINITY) =>
    () =>
      manual.selected.length >= least && manual.selected.length <= most;
  const create = (parts: { name?: string; runs: Runs }[]) => {
    const { ops, ids } = edits.create(manual, parts);
    manual.edit(ops);
    manual.selectedIds.value = ids;
  };
  const split = async () => {
    const [part] = manual.selected;
    const { pieces } = await manual.ask<{ pieces: Runs[] }>("components", { runs: manual.runsOf(part) });
    if (pieces.length === 1)
      return toast(`Part ${part.label} is one connected piece. Press N and paint to split it.`);
    if (pieces.length > MOST_PIECES)
      toast(`It has ${counted(pieces.length, "piece")}. The smallest stay with part ${part.label}.`);
    create(pieces.slice(1, MOST_PIECES).map((runs) => ({ runs })));
  };
  const making = {
    create: {
      name: "New part, to paint out of others",
      keys: ["N"],
      icon: icons.Plus,
      run() {
        create([{ runs: [] }]);
        if (workspace.toolOf(tab) === tab.tools[0]) workspace.useTool(tab.name, "Rectangle");
      },
    },
    add: {
      name: "Add a part from a file",
      keys: ["U"],
      icon: icons.Upload,
      run: () => upload((runs, name) => create([{ name, runs }])),
    },
    isolate: { name: "Show only the selected parts", keys: ["I"], icon: icons.Focus, ...toggle(isolated) },
  } satisfies Record<string, Command>;
  const changing: Command[] = [
    {
      name: "Split into connected pieces",
      keys: ["K"],
      icon: icons.Split,
      isEnabled: having(1, 1),
      run: () => void split().catch(toastError),
    },
    {
      name: "Merge the selected parts",
      keys: ["J"],
      icon: icons.Merge,
      isEnabled: having(2),
      run: () => manual.edit(edits.mergeInto(manual, manual.selected.slice(1), manual.selected[0])),
    },
    {
      name: "Move, turn or scale",
      keys: ["M"],
      icon: icons.Move3d,
      isEnabled: having(1),
      run: () => reshaping.open(false),
    },
    {
      name: "Mirror",
      keys: ["Shift+M"],
      icon: icons.FlipHorizontal2,
      isEnabled: having(1),
      run: () => reshaping.open(false, true),
    },
    {
      name: "Duplicate",
      keys: ["Ctrl+D"],
      icon: icons.Copy,
      isEnabled: having(1),
      run: () => reshaping.open(true),
    },
    {
      name: "Replace with a file",
      keys: ["Shift+U"],
      icon: icons.Replace,
      isEnabled: having(1, 1),
      run() {
        const [part] = manual.selected;
        upload((runs) => manual.edit(edits.replaceFaces(part, runs)));
      },
    },
    {
      name: "Delete",
      keys: ["Delete", "Backspace"],
      icon: icons.Trash2,
      isEnabled: having(1),
      run: () => manual.edit(edits.mergeInto(manual, manual.selected)),
    },
  ];
  const selectAll: Command = {
    name: "Select all parts",
    keys: ["Ctrl+A"],
    run: () => (manual.selectedIds.value = manual.parts.value.map(({ id }) => id)),
  };
  const through: Command = {
    name: "Also take hidden faces",
    keys: ["X"],
    icon: icons.Layers,
    ...toggle(painter.through),
  };

  function Options() {
    const { name } = workspace.toolOf(tab);
    if (name === "Segment brush") return <LevelSlider painter={painter} />;
    if (name === "Flood fill") return <CreaseSlider degrees={painter.creaseDegrees} max={180} />;
    return name === "Lasso" || name === "Rectangle" ? (
      <CommandButton command={through} text="Through" />
    ) : null;
  }

  function Sidebar() {
    const { selected, parts } = manual;
    return (
      <>
        <div class="sections">
          <Section title="Parts" actions={<CommandButtons commands={Object.values(making)} />}>
            <ul>
              {parts.value.map((part) => (
                <ListRow
                  key={part.id}
                  name={`${part.faces ? `Part ${part.label}` : "New part"}${part.name ? ` · ${part.name}` : ""}`}
                  color={part.color}
                  note={counted(part.faces, "face")}
                  isCurrent={selected.includes(part)}
                  onClick={(event) =>
                    manual.selectPart(part.id, event.shiftKey || event.ctrlKey || event.metaKey)
                  }
                />
              ))}
            </ul>
          </Section>
          <relations.Panel />
        </div>
        <reshaping.Panel />
        {selected.length > 0 && (
          <div class="properties">
            {selected.length > 1 ? (
              <h2 class="clip">Parts {labelOf(selected)}</h2>
            ) : (
              <input
                key={selected[0].id + selected[0].name}
                aria-label="Name of the part"
                placeholder={`Name ${titleOf(selected[0])}`}
                onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
                maxLength={80}
                defaultValue={selected[0].name}
                onChange={({ currentTarget }) =>
                  manual.edit([set("part", selected[0].id, { name: currentTarget.value.trim() })])
                }
              />
            )}
            <div class="button-row">
              <CommandButtons commands={changing} />
            </div>
          </div>
        )}
      </>
    );
  }

  const tab: Tab = {
    name: "Parts",
    key: "1",
    guide: GUIDE,
    tools: toolsOf(workspace, painter),
    commands: [...Object.values(making), ...changing, selectAll, through, ...relations.commands],
    layers: () => [],
    styling(part) {
      const edge = relations.hovered.value;
      const marked = edge ? [edge.a, edge.b] : manual.selected.map(({ id }) => id);
      const isHidden =
        isolated.value && manual.selected.some(({ faces }) => faces) && !manual.selected.includes(part);
      const look = isHidden
        ? Look.hidden
        : marked.includes(part.id)
          ? Look.active
          : marked.length
            ? Look.bare
            : Look.tinted;
      return {
        color: part.color,
        look,
        placement: reshaping.preview(part) ?? model.exploded([part], manual.parts.value),
      };
    },
    open() {
      const needsSegments = computed(() => workspace.toolOf(tab).name === "Segment brush");
      return stopAll(
        relations.watch(),
        reshaping.close,
        effect(() => (needsSegments.value ? untracked(() => painter.loadSegments()) : undefined)),
      );
    },
    Sidebar,
    Options,
    OverModel: () => (
      <>
        <relations.Lines />
        <PartTags workspace={workspace} />
        <polygon class="outline" points={pointsOf(painter.outline.value)} />
      </>
    ),
  };
  return tab;
}
