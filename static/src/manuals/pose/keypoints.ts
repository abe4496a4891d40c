import { signal } from "@preact/signals";
import { Vector3 } from "three";
import type { Gesture, Pointer, Tool } from "../../viewport/input";
import type { Point } from "../../viewport/selection";
import { clickOrDrag } from "../../viewport/tools/clicking";
import type { Pixel, Xyz } from "../records";
import type { Workspace } from "../workspace";
import { project } from "./cameras";
import type { Keypoint, Poser, Side } from "./poser";
import type { PoseProposals } from "./proposals";

const [GRAB_PIXELS, SNAP_PIXELS] = [7, 9];
const PREDICTED_REACH = 5; // pixels of the page

/** Placing keypoints in both views, and how they agree with the pose that is shown. */
export function keypointTools(workspace: Workspace, poser: Poser, proposals: PoseProposals) {
  const { manual, page, model, finder } = workspace;
  /** Whether the second pose that fits is being previewed. */
  const showsOther = signal(false);
  /** Where a click would put a keypoint. */
  const aim = signal<Side | null>(null);
  const fit = () => (showsOther.value && poser.solution.value?.other) || poser.solution.value?.pose;
  const isProposed = () => Boolean(finder.offer);
  const shown = () => (isProposed() ? finder.fit : fit());
  /** Where the pose draws a point of the piece, or a corner of the drawing close to that. */
  const predict = (point?: Xyz): Pixel | undefined => {
    const camera = proposals.camera();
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
        return clickOrDrag(start, () => start.shift && poser.delete(held), {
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

  return {
    poser,
    showsOther,
    aim,
    fit,
    shown,
    isProposed,
    predict,
    predicted,
    positionOf,
    isSuspect,
    onPage,
    onModel,
    pageTool,
    modelTool,
  };
}

export type KeypointTools = ReturnType<typeof keypointTools>;
