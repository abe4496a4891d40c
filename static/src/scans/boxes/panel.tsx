import { MathUtils, Vector3 } from "three";
import { CommandButton, MainButton } from "../../ui/controls";
import { NumberRow } from "../../ui/fields";
import { counted } from "../../ui/format";
import { toast } from "../../ui/toasts";
import type { Label } from "../labels";
import { Mark, PlacingSidebar, Waiting } from "../panels/placing";
import { anglesOf, type Box, LEAST_SIDE, namedAxes, withAngles } from "./box";
import type { BoxCommands } from "./commands";
import type { BoxEditor, Doubt } from "./editor";

type Props = { editor: BoxEditor; commands: BoxCommands };
const DOUBTS: Record<Doubt, { note: string; notice: string }> = {
  repainted: { note: "repainted", notice: "Repainted since this box was sized." },
  "up axis": { note: "up axis changed", notice: "The up axis has changed since this box was set." },
  "object front": {
    note: "object turned",
    notice: "Its object's front or up has changed since this box was set.",
  },
};

export function BoxSidebar({ editor, commands }: Props) {
  const { label, labels } = editor;
  const tally = (some: Label[], noun: string) =>
    `${some.filter((each) => editor.progressOf(each) === "done").length} of ${counted(some.length, noun)}`;
  const [objects, parts] = [labels.filter((each) => !each.owner), labels.filter((each) => each.owner)];
  return (
    <PlacingSidebar
      workspace={editor.workspace}
      name="Boxes"
      note={(each) => labels.includes(each) && <Note editor={editor} label={each} />}
      progress={`Accepted: ${tally(objects, "object")}${parts.length ? `, ${tally(parts, "part")}` : ""}`}
    >
      {label && <Properties editor={editor} commands={commands} label={label} />}
    </PlacingSidebar>
  );
}

function Note({ editor, label }: { editor: BoxEditor; label: Label }) {
  const [progress, doubt] = [editor.progressOf(label), editor.doubtOf(label)];
  if (doubt) return <Mark progress="stale" text={DOUBTS[doubt].note} />;
  // An object's row may be folded over its parts.
  const doubted = label.parts.filter((part) => editor.labels.includes(part) && editor.doubtOf(part));
  if (doubted.length) return <Mark progress="stale" text={`check ${counted(doubted.length, "part")}`} />;
  return <Mark progress={progress} text={progress === "todo" ? "suggested" : ""} />;
}

function Properties({ editor, commands, label }: Props & { label: Label }) {
  const { box, answers } = editor;
  if (!box)
    return <Waiting outcome={answers.outcome(editor.question(label))} retry={() => answers.retry()} />;
  const [progress, doubt] = [editor.progressOf(label), editor.doubtOf(label)];
  return (
    <>
      {doubt ? (
        <p class="notice">{DOUBTS[doubt].notice} Keep the box, or fit it again.</p>
      ) : (
        <p class="muted">
          {progress === "todo"
            ? "Suggested."
            : box.fitted
              ? "It follows the paint."
              : "Its size is set, and stays."}
        </p>
      )}
      <Numbers editor={editor} label={label} box={box} />
      <div class="button-row">
        <CommandButton command={commands.front} text="Front" />
        <CommandButton command={commands.up} text="Up" />
        <span class="push" />
        <MainButton
          command={commands.accept}
          text={{ todo: "Accept", stale: "Keep", done: "Next" }[progress]}
        />
      </div>
    </>
  );
}

function Numbers({ editor, label, box }: { editor: BoxEditor; label: Label; box: Box }) {
  const order = namedAxes(box);
  const lengths = order.map((k) => 100 * box.lengths[k]);
  const resize = (sizes: number[]) => {
    if (sizes.some((size, i) => size !== lengths[i] && size < 100 * LEAST_SIDE))
      return toast("A side cannot have a negative length, or none. The least is 0.1 cm.", { isError: true });
    editor.save(label, {
      ...box,
      lengths: [0, 1, 2].map((k) => sizes[order.indexOf(k)] / 100),
      fitted: false,
    });
  };
  return (
    <>
      <NumberRow
        name="Size"
        names={["Width", "Depth", "Height"]}
        unit="cm"
        values={lengths}
        onChange={resize}
      />
      <NumberRow
        name="Centre"
        names={["Centre X", "Centre Y", "Centre Z"]}
        unit="cm"
        values={box.center.toArray().map((each) => 100 * each)}
        onChange={(at) =>
          editor.save(label, { ...box, center: new Vector3(...at).divideScalar(100), fitted: false })
        }
      />
      <NumberRow
        name="Turn"
        names={["Heading", "Tilt", "Roll"]}
        unit="°"
        values={anglesOf(box).map(MathUtils.radToDeg)}
        onChange={(angles) =>
          editor.save(label, editor.refitter(label, box)(withAngles(box, angles.map(MathUtils.degToRad))))
        }
      />
    </>
  );
}

export function BoxOptions({ commands }: Pick<Props, "commands">) {
  return (
    <div class="options" role="toolbar" aria-label="Box options">
      <strong>Fit</strong>
      <div class="button-row">
        <CommandButton command={commands.upright} text="Upright" />
        <CommandButton command={commands.free} text="Free" />
        <CommandButton command={commands.aligned} text="Axis-aligned" />
      </div>
      <strong class="push">Look from</strong>
      <div class="button-row">
        <CommandButton command={commands.fromTop} text="Top" />
        <CommandButton command={commands.fromFront} text="Front" />
        <CommandButton command={commands.fromSide} text="Side" />
      </div>
    </div>
  );
}
