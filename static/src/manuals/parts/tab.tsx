import { computed, effect, signal, untracked } from "@preact/signals";
import { CommandButton, CommandButtons } from "../../ui/controls";
import { counted } from "../../ui/format";
import { stopAll } from "../../ui/stopping";
import { pointsOf } from "../../viewport/drawing";
import { Look } from "../../viewport/palette";
import { CreaseSlider, LevelSlider } from "../../viewport/tools/settings";
import { ListRow, PartTags, Section } from "../panels/pieces";
import { TextField } from "../panels/text-field";
import { labelOf, type Part, titleOf } from "../plan";
import { set } from "../records";
import type { Tab, Workspace } from "../workspace";
import { partCommands } from "./commands";
import { PartPainter } from "./painter";
import { relationsOf } from "./relations";
import { reshapingOf } from "./reshaping";
import { sizePanel } from "./size";
import { partTools } from "./tools";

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
  const onCreate = () => {
    if (workspace.toolOf(tab) === tab.tools[0]) workspace.useTool(tab.name, "Rectangle");
  };
  const { making, changing, selectAll, through } = partCommands({
    manual,
    painter,
    reshaping,
    isolated,
    onCreate,
  });

  const SizePanel = sizePanel(workspace);
  const rename = ({ id }: Part, name: string) =>
    manual.row("part", id) && manual.edit([set("part", id, { name })]);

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
          <Section title="Parts" actions={<CommandButtons commands={making} />}>
            <ul class="short-list">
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
          <SizePanel />
          <relations.Panel />
        </div>
        <reshaping.Panel />
        {selected.length > 0 && (
          <div class="properties">
            {selected.length > 1 ? (
              <h2 class="clip">Parts {labelOf(selected)}</h2>
            ) : (
              <TextField
                key={selected[0].id + selected[0].name}
                name="Name of the part"
                placeholder={`Name ${titleOf(selected[0])}`}
                value={selected[0].name}
                onChange={(name) => rename(selected[0], name)}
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
    tools: partTools(workspace, painter),
    commands: [...making, ...changing, selectAll, through, ...relations.commands],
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
      workspace.suggested.want();
      return stopAll(
        effect(() => void (manual.selected.length || reshaping.close())),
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
