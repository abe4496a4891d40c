import { computed, effect, signal, untracked } from "@preact/signals";
import * as icons from "lucide-preact";
import { CommandButton, toggle } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import { stopAll } from "../../ui/stopping";
import { stored } from "../../ui/stored";
import { Look } from "../../viewport/palette";
import type { Commands } from "../commands";
import { NOTHING } from "../page/layers";
import { OfflineBanner } from "../panels/offline-banner";
import { ListRow, nameOf, Pieces, Section, warningOf } from "../panels/pieces";
import type { Tab, Workspace } from "../workspace";
import { keypointTools } from "./keypoints";
import { ModelMarks, PageMarks } from "./overlay";
import { KeypointList } from "./panel";
import { Poser } from "./poser";
import { poseProposals } from "./proposals";
import { rankingOf } from "./ranking";
import { ProposedPoses } from "./thumbnails";

const GUIDE = {
  title: "Posing the pieces",
  steps: (
    <>
      <li>
        <kbd>Ctrl+G</kbd> finds poses from the masks, and <kbd>Enter</kbd> accepts each.
      </li>
      <li>
        Where none fits, click a corner of the piece and the same corner on the page, four times or more.
      </li>
    </>
  ),
};

export function poseTab(workspace: Workspace, shared: Commands): Tab {
  const { manual, model, layers, finder } = workspace;
  const proposals = poseProposals(workspace);
  const poser = new Poser(manual);
  const [showsOverlay, showsMasks] = [signal(true), stored("pose-masks", true)];
  const keypoints = keypointTools(workspace, poser, proposals);
  const { showsOther, shown, predicted } = keypoints;
  const { ranked, scoreOf } = rankingOf(workspace, poser);

  const commands = {
    accept: {
      name: "Accept the proposal, or the predicted keypoint",
      keys: ["Enter"],
      icon: icons.Check,
      run() {
        const pixel = predicted();
        if (pixel) poser.place({ pixel });
        else proposals.accept();
      },
    },
    overlay: { name: "Show the piece over the page", keys: ["O"], icon: icons.Box, ...toggle(showsOverlay) },
    masks: { name: "Show the masks", keys: ["M"], icon: icons.Shapes, ...toggle(showsMasks) },
    look: {
      name: "Look at the piece as the page does",
      keys: ["C"],
      icon: icons.Camera,
      isEnabled: () => Boolean(shown()),
      run: () => model.lookAs(shown()?.extrinsic ?? []),
    },
    other: {
      name: "Use the other pose that fits",
      keys: ["F"],
      icon: icons.FlipVertical2,
      isEnabled: () => Boolean(poser.solution.value?.other),
      run() {
        showsOther.value = false;
        if (poser.solution.value?.other) poser.adopt(poser.solution.value.other);
      },
    },
    delete: {
      name: "Delete the selected keypoint, or the last",
      keys: ["Delete", "Backspace"],
      run() {
        const { keypoints: all, selectedId } = poser;
        const keypoint = all.find(({ id }) => id === selectedId.value) ?? all.at(-1);
        if (keypoint) poser.delete(keypoint);
      },
    },
    worst: {
      name: "Go to the next piece: close calls, then lowest IoU",
      keys: ["N"],
      repeats: true,
      icon: icons.ArrowDownWideNarrow,
      run() {
        const pieces = ranked().map(({ piece }) => piece);
        const next = pieces[(pieces.findIndex(({ id }) => id === lastVisited) + 1) % pieces.length];
        if (next) manual.selectPiece(next);
        lastVisited = next?.id;
      },
    },
  } satisfies Record<string, Command>;
  let lastVisited: string | undefined;

  const hint = () => {
    const waiting = poser.keypoints.findIndex(({ point, pixel }) => !point || !pixel);

    if (predicted())
      return `Click point ${waiting + 1} on the page, or press Enter to put it on the dashed ring.`;
    if (waiting >= 0)
      return `Click point ${waiting + 1} on the ${poser.keypoints[waiting].point ? "page" : "piece"}.`;
    return "Click a corner on the piece and on the page, in either order. Drag a keypoint to move it; Shift+click deletes it. Ctrl stops snapping.";
  };

  return {
    name: "Poses",
    key: "5",
    guide: GUIDE,
    tools: [
      {
        name: "Keypoints",
        key: "V",
        icon: icons.Crosshair,
        hint: () => workspace.hintFor(hint),
        page: keypoints.pageTool,
        model: keypoints.modelTool,
      },
      {
        name: "Move the piece",
        key: "T",
        icon: icons.Move,
        hint: () =>
          proposals.camera()
            ? "Drag the piece into place; Shift+drag turns and scales it. It snaps when dropped, unless Ctrl is held."
            : "Turn the model to look like the drawing, and press U to put it on the page.",
        page: proposals.mover,
      },
    ],
    commands: Object.values({ ...proposals.commands, ...commands }),
    gestures: [
      { name: "Delete a keypoint", keys: ["Shift+click"] },
      { name: "Place it without snapping", keys: ["Ctrl+click"] },
    ],
    layers: () => [
      showsMasks.value ? layers.masks.value : NOTHING,
      proposals.layer.value,
      layers.dimming.value,
    ],
    styling: (part) => ({
      color: manual.piece?.color ?? part.color,
      look: !manual.piece ? Look.bare : manual.piece.members.includes(part) ? Look.tinted : Look.hidden,
    }),
    open() {
      const id = computed(() => manual.piece?.id);
      const frame = () => {
        const saved = manual.row("pose", id.value);
        if (saved) model.lookAs(saved.extrinsic);
        else model.frame();
      };
      return stopAll(
        workspace.followStep(),
        poser.watch(),
        finder.watch(),
        effect(() => void (id.value && untracked(() => setTimeout(frame)))),
      );
    },
    Sidebar: () => (
      <div class="sections">
        <Pieces workspace={workspace} commands={shared} note={({ id }) => scoreOf(id)} />
        {manual.piece && <ProposedPoses workspace={workspace} commands={proposals.commands} />}
        {manual.piece && <KeypointList tools={keypoints} takeOther={commands.other} />}
        {manual.piece && (
          <Section title="Most doubtful first" actions={<CommandButton command={commands.worst} />}>
            <ul>
              {ranked().map(({ step, piece }) => (
                <ListRow
                  key={piece.id}
                  name={`Step ${step.number} · ${nameOf(piece)}`}
                  note={scoreOf(piece.id)}
                  warning={warningOf(piece)}
                  isCurrent={piece === manual.piece}
                  onClick={() => manual.selectPiece(piece)}
                />
              ))}
            </ul>
          </Section>
        )}
      </div>
    ),
    Options: () => (
      <>
        <CommandButton command={commands.overlay} text="Piece" />
        <CommandButton command={commands.masks} text="Masks" />
        <CommandButton command={commands.look} text="Same view" />
        <CommandButton command={proposals.commands.view} text="Place" />
        <CommandButton command={proposals.commands.refine} text="Snap" />
        <CommandButton command={proposals.commands.mask} text="Mask from pose" />
        <CommandButton command={shared.complete} text="Complete the step" />
      </>
    ),
    Banner: () => (
      <>
        <OfflineBanner manual={manual} what={(poser.isBusy || poser.isOutdated.value) && "The pose"} />
        <proposals.Banner accepting={{ ...commands.accept, run: proposals.accept }} />
      </>
    ),
    OverPage: () => (
      <PageMarks
        workspace={workspace}
        tools={keypoints}
        showsPiece={showsOverlay.value}
        transform={proposals.dragging()}
      />
    ),
    OverModel: () => <ModelMarks workspace={workspace} tools={keypoints} />,
  };
}
