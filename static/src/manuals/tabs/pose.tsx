import { computed, effect, signal, untracked } from "@preact/signals";
import * as icons from "lucide-preact";
import { Vector3 } from "three";
import { CommandButton, IconButton, toggle } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import { stopAll } from "../../ui/stopping";
import { stored } from "../../ui/stored";
import type { Gesture, Pointer, Tool } from "../../viewport/input";
import { Look } from "../../viewport/palette";
import type { Point } from "../../viewport/selection";
import { clickOrDrag } from "../../viewport/tools/clicking";
import { project } from "../cameras";
import type { Commands } from "../commands";
import { NOTHING } from "../page/layers";
import { ListRow, nameOf, Pieces, Section, warningOf } from "../panels/pieces";
import { isCloseCall } from "../pose-finder";
import { type Keypoint, Poser, type Side } from "../poser";
import type { Pixel, Xyz } from "../records";
import type { Tab, Workspace } from "../workspace";
import { poseHelp } from "./pose-help";

const [GRAB_PIXELS, SNAP_PIXELS] = [7, 9];
const PREDICTED_REACH = 5; // on the page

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
  const { manual, page, model, layers, finder } = workspace;
  const help = poseHelp(workspace);
  const poser = new Poser(manual);
  const [showsOverlay, showsMasks, showsOther] = [signal(true), stored("pose-masks", true), signal(false)];
  /** Where a click would put a keypoint. */
  const aim = signal<Side | null>(null);
  const fit = () => (showsOther.value && poser.solution.value?.other) || poser.solution.value?.pose;
  const shown = () => (finder.offer ? finder.fit : fit());
  /** Where the pose draws a point of the piece, or a corner of the drawing close to that. */
  const predict = (point?: Xyz): Pixel | undefined => {
    const camera = help.camera();
    const pixel = point && camera && workspace.target && project(camera, point);
    return pixel && (page.strokes.value?.corner(pixel, PREDICTED_REACH) ?? pixel);
  };
  const predicted = () => predict(poser.keypoints.find(({ pixel }) => !pixel)?.point);
  const positionOf = ({ id }: Keypoint) => poser.solution.value?.ids.indexOf(id) ?? -1;
  const isSuspect = (keypoint: Keypoint) => positionOf(keypoint) === poser.solution.value?.suspect;
  const onPage = (pixel?: Pixel) => pixel && page.toScreen(pixel);
  const onModel = (point?: Xyz) => point && model.toScreen(new Vector3(...point));

  /** Control turns snapping off. */
  const pointing = (
    sideAt: (at: Pointer) => Side | undefined,
    shownAt: (keypoint: Keypoint) => Point | undefined,
    move: (start: Pointer) => Gesture,
  ): Tool => {
    const hover = (at: Pointer) => {
      const side = sideAt(at) ?? null;
      [aim.value, page.loupe.value] = [side, side && "pixel" in side ? side.pixel : null];
      return side;
    };
    return {
      hover,
      leave: () => ([aim.value, page.loupe.value] = [null, null]),
      begin(start) {
        const distance = (keypoint: Keypoint) =>
          Math.hypot((shownAt(keypoint)?.x ?? 1e9) - start.x, (shownAt(keypoint)?.y ?? 1e9) - start.y);
        const [held] = poser.keypoints
          .filter((each) => distance(each) < GRAB_PIXELS)
          .sort((a, b) => distance(a) - distance(b));
        const side = sideAt(start);
        if (!held) return clickOrDrag(start, () => side && poser.place(side), move(start));
        poser.selectedId.value = held.id;
        return clickOrDrag(start, () => start.shift && poser.delete([held]), {
          move(to) {
            const moved = hover(to);
            if (moved) poser.dragged.value = { id: held.id, ...moved };
          },
          end: () => poser.drop(),
          cancel: () => (poser.dragged.value = null),
        });
      },
    };
  };
  const pageTool = pointing(
    (at) =>
      workspace.target && {
        pixel:
          (at.control ? undefined : page.strokes.value?.corner(page.toPage(at), page.reach(SNAP_PIXELS))) ??
          page.toPage(at),
      },
    ({ pixel }) => workspace.target && onPage(pixel),
    (start) => page.pan(start),
  );
  const modelTool = pointing(
    (at) => {
      const point = manual.piece && model.pointAt(at, !at.control);
      return point && { point };
    },
    ({ point }) => (point && model.isSeen(new Vector3(...point)) ? onModel(point) : undefined),
    (start) => (start.shift ? model.navigation.pan(start) : model.navigation.orbit(start)),
  );

  /** A found pose was fitted to its IoU, so close calls come before low ones. */
  const rankOf = (id: string) => {
    const pose = manual.row("pose", id);
    return !pose ? -9 : isCloseCall(pose) ? (pose.lead ?? 0) - 1 : (poser.scores.value[id] ?? 2);
  };
  const ranked = () =>
    manual.steps
      .flatMap((step) => step.pieces.map((piece) => ({ step, piece })))
      .sort((a, b) => rankOf(a.piece.id) - rankOf(b.piece.id));
  const scoreOf = (id: string) => {
    const iou = poser.scores.value[id];
    if (finder.waiting.some((piece) => piece.id === id)) return "proposed";
    return !manual.row("pose", id)
      ? "no pose"
      : iou === null
        ? "no mask"
        : iou === undefined
          ? ""
          : `${isCloseCall(manual.row("pose", id)) ? "close call · " : ""}IoU ${iou.toFixed(2)}`;
  };
  const commands = {
    accept: {
      name: "Accept the proposal, or the predicted keypoint",
      keys: ["Enter"],
      icon: icons.Check,
      run() {
        const pixel = predicted();
        if (pixel) poser.place({ pixel });
        else help.accept();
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
      run: () =>
        poser.delete(
          [
            poser.keypoints.find(({ id }) => id === poser.selectedId.value) ?? poser.keypoints.at(-1) ?? [],
          ].flat(),
        ),
    },
    worst: {
      name: "Go to the next piece: close calls, then lowest IoU",
      keys: ["N"],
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

  function Keypoints() {
    const [solution, pose, { keypoints }] = [poser.solution.value, fit(), poser];
    const noteOf = (keypoint: Keypoint) =>
      !keypoint.point
        ? "click it on the piece"
        : !keypoint.pixel
          ? "click it on the page"
          : pose?.errors[positionOf(keypoint)]?.toFixed(1).concat(" px");
    const other = solution?.other;
    return (
      <Section title="Keypoints">
        <ul aria-busy={poser.isBusy}>
          {keypoints.map((keypoint, i) => (
            <ListRow
              key={keypoint.id}
              name={`Pair ${i + 1}${isSuspect(keypoint) ? ", likely wrong" : ""}`}
              note={noteOf(keypoint)}
              warning={isSuspect(keypoint) && "The others fit far better without it."}
              isCurrent={keypoint.id === poser.selectedId.value}
              onClick={() => (poser.selectedId.value = keypoint.id)}
            >
              <IconButton
                icon={icons.X}
                name={`Delete pair ${i + 1}`}
                onClick={() => poser.delete([keypoint])}
              />
            </ListRow>
          ))}
        </ul>
        {solution?.problem && <p class={solution.ids.length < 4 ? "muted" : "notice"}>{solution.problem}</p>}
        {pose && (
          <p class="pose-fit" role="status">
            {[
              pose.iou !== null && `IoU ${pose.iou.toFixed(2)}`,
              pose.rms != null && `error ${pose.rms.toFixed(1)} px`,
              `focal length ${Math.round(pose.intrinsic[0][0])}`,
            ]
              .filter(Boolean)
              .join(" · ")}
          </p>
        )}
        {pose && !keypoints.length && <p class="muted">This pose has no keypoints. Four pairs replace it.</p>}
        {other && (
          <div
            onPointerEnter={() => (showsOther.value = true)}
            onPointerLeave={() => (showsOther.value = false)}
          >
            <CommandButton
              command={commands.other}
              text={`Another pose fits: ${other.iou === null ? "" : `IoU ${other.iou.toFixed(2)}, `}${other.rms?.toFixed(1)} px`}
            />
          </div>
        )}
      </Section>
    );
  }

  function Dot({
    at,
    keypoint,
    number,
    isFaint,
  }: {
    at?: Point;
    keypoint: Keypoint;
    number: number;
    isFaint?: boolean;
  }) {
    const kinds = {
      waiting: !keypoint.point || !keypoint.pixel,
      suspect: isSuspect(keypoint),
      selected: keypoint.id === poser.selectedId.value,
      faint: isFaint,
    };
    return at ? (
      <g
        class={`keypoint ${Object.entries(kinds)
          .flatMap(([kind, isOn]) => (isOn ? kind : []))
          .join(" ")}`}
        transform={`translate(${at.x} ${at.y})`}
      >
        <circle r={4.5} />
        <text x={8} y={-7}>
          {number}
        </text>
      </g>
    ) : null;
  }

  function Aim({ at, kind = "" }: { at?: Point | false | null; kind?: string }) {
    return at ? <circle class={`aim ${kind}`} cx={at.x} cy={at.y} r={6} /> : null;
  }

  function OverPage() {
    const [pose, guess] = [
      shown(),
      predicted() ?? (aim.value && "point" in aim.value ? predict(aim.value.point) : undefined),
    ];
    if (!workspace.target) return null;
    const [corner, far] = pose
      ? [page.toScreen([pose.box[0], pose.box[1]]), page.toScreen([pose.box[2], pose.box[3]])]
      : [];
    return (
      <>
        {pose && corner && far && showsOverlay.value && (
          <image
            class="overlay"
            transform={help.dragging()}
            href={pose.overlay}
            x={corner.x}
            y={corner.y}
            width={far.x - corner.x}
            height={far.y - corner.y}
            preserveAspectRatio="none"
          />
        )}
        {poser.keypoints.map((keypoint, i) => {
          const [at, projected] = [onPage(keypoint.pixel), onPage(pose?.projected[positionOf(keypoint)])];
          return (
            <g key={keypoint.id}>
              {at && projected && (
                <line class="error" x1={at.x} y1={at.y} x2={projected.x} y2={projected.y} />
              )}
              <Dot at={at} keypoint={keypoint} number={i + 1} />
            </g>
          );
        })}
        <Aim at={onPage(guess)} kind="predicted" />
        <Aim at={aim.value && "pixel" in aim.value && onPage(aim.value.pixel)} />
      </>
    );
  }

  function OverModel() {
    void model.rests.value;
    return (
      <>
        {poser.keypoints.map((keypoint, i) => (
          <Dot
            key={keypoint.id}
            at={onModel(keypoint.point)}
            keypoint={keypoint}
            number={i + 1}
            isFaint={
              keypoint.point && !model.viewport.isMoving && !model.isSeen(new Vector3(...keypoint.point))
            }
          />
        ))}
        <Aim at={aim.value && "point" in aim.value && onModel(aim.value.point)} />
      </>
    );
  }

  const hint = () => {
    const waiting = poser.keypoints.findIndex(({ point, pixel }) => !point || !pixel);
    if (!workspace.target)
      return manual.piece
        ? "The step is on another page. Press Z to go there."
        : "Mark a step and choose its pieces first.";
    if (predicted())
      return `Click point ${waiting + 1} on the page, or press Enter to put it on the dashed ring.`;
    if (waiting >= 0)
      return `Click point ${waiting + 1} on the ${poser.keypoints[waiting].point ? "page" : "piece"}.`;
    return "Click a corner on the piece and on the page, in either order. Drag a keypoint to move it; Shift+click deletes it. Ctrl stops snapping.";
  };

  return {
    name: "Pose",
    key: "5",
    guide: GUIDE,
    tools: [
      { name: "Keypoints", key: "V", icon: icons.Crosshair, hint, page: pageTool, model: modelTool },
      {
        name: "Move the piece",
        key: "T",
        icon: icons.Move,
        hint: () =>
          help.camera()
            ? "Drag the piece into place; Shift+drag turns and scales it. It snaps when dropped, unless Ctrl is held."
            : "Turn the model to look like the drawing, and press U to put it on the page.",
        page: help.mover,
      },
    ],
    commands: Object.values({ ...help.commands, ...commands }),
    gestures: [
      { name: "Delete a keypoint", keys: ["Shift+click"] },
      { name: "Place it without snapping", keys: ["Ctrl+click"] },
    ],
    layers: () => [showsMasks.value ? layers.masks.value : NOTHING, help.layer.value, layers.veil.value],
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
        {manual.piece && <help.Proposals />}
        {manual.piece && <Keypoints />}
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
        <CommandButton command={help.commands.view} text="Place" />
        <CommandButton command={help.commands.refine} text="Snap" />
        <CommandButton command={help.commands.mask} text="Mask from pose" />
      </>
    ),
    Banner: () => <help.Banner accepting={{ ...commands.accept, run: help.accept }} />,
    OverPage,
    OverModel,
  };
}
