/** The Pose tab's proposals: poses from masks, snapping, and a mask from a pose. */

import { computed, signal } from "@preact/signals";
import * as icons from "lucide-preact";
import { Vector3 } from "three";
import type { Runs } from "../../document/patch";
import { CommandButton, IconButton, Meter } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import { toast, toastError } from "../../ui/toasts";
import type { Tool } from "../../viewport/input";
import type { Rgb } from "../../viewport/palette";
import { clickOrDrag } from "../../viewport/tools/clicking";
import { PAGES } from "../manual";
import { paintedOps } from "../masks/region-painter";
import { ERASING, NOTHING, tint } from "../page/layers";
import { nameOf } from "../panels/pieces";
import { ProposalBanner } from "../panels/proposal-banner";
import { type Piece, type Step, shapeOf } from "../plan";
import { apart, type Box, type Camera, type Pixel, pixelsOf, strokesOf } from "../records";
import type { Workspace } from "../workspace";
import { cameraInto, cameraOf, type Nudge, nudged, project } from "./cameras";

export function poseProposals(workspace: Workspace) {
  const { manual, page, model, finder, maskOffer } = workspace;
  const nudge = signal<(Nudge & { about: Pixel }) | null>(null);
  const camera = (): Camera | undefined =>
    finder.offer?.poses[finder.offer.chosen] ?? manual.row("pose", manual.piece?.id);
  /** All that a mask from a pose is made from. */
  const maskBasis = (step: Step, piece: Piece) =>
    JSON.stringify([
      camera()?.extrinsic,
      shapeOf(piece.members),
      step.box,
      manual.keyOf(pixelsOf(step)),
      manual.keyOf(strokesOf(step)),
    ]);
  const offeredMask = () => {
    const [offer, { target }] = [maskOffer.value, workspace];
    if (!target || offer?.piece !== target.piece.id) return undefined;
    return {
      ...target,
      change: offer.change,
      isOutdated: offer.basis !== maskBasis(target.step, target.piece),
    };
  };
  const shownMask = () => (offeredMask()?.isOutdated ? undefined : offeredMask());
  const finding = (pieces: () => Piece[], otherwise: string) => ({
    isEnabled: () => Boolean(manual.piece) && !finder.job.value,
    run: () => (pieces().length ? finder.find(pieces()) : toast(otherwise)),
  });
  const onPose = (run: (piece: Piece, camera: Camera) => unknown) => ({
    isEnabled: () => Boolean(camera()),
    run() {
      const [{ piece }, shown] = [manual, camera()];
      return piece && shown && run(piece, shown);
    },
  });
  const maskBox = (piece: Piece): Box | undefined => {
    const { step } = manual;
    if (!step) return undefined;
    const [slots, slot, { columns }] = [
      manual.pixelSlots(step),
      manual.state.slotOf(piece.id),
      PAGES[step.page],
    ];
    const box: Box = [
      columns,
      Math.floor(slots.indexOf(slot) / columns),
      0,
      slots.lastIndexOf(slot) / columns,
    ];
    for (let i = 0; i < slots.length; i++)
      if (slots[i] === slot)
        [box[0], box[2]] = [Math.min(box[0], i % columns), Math.max(box[2], i % columns)];
    return box[2] > box[0] ? box : undefined;
  };

  const commands = {
    piece: {
      name: "Find the piece's pose from its mask",
      keys: ["G"],
      icon: icons.Sparkles,
      ...finding(
        () => (manual.piece && manual.row("mask", manual.piece.id) ? [manual.piece] : []),
        "This piece has no mask yet. Paint its regions under Masks.",
      ),
    },
    step: {
      name: "Find the poses that the step lacks",
      keys: ["Shift+G"],
      icon: icons.Sparkles,
      ...finding(
        () => finder.unposed(manual.step?.pieces),
        "Each piece of the step that has a mask has a pose.",
      ),
    },
    manual: {
      name: "Find the poses that the manual lacks",
      keys: ["Ctrl+G"],
      icon: icons.Sparkles,
      ...finding(() => finder.unposed(), "Each piece that has a mask has a pose."),
    },
    next: {
      name: "Show the next proposed pose",
      keys: ["J"],
      repeats: true,
      run: () => finder.choose((finder.offer?.chosen ?? 0) + 1),
    },
    all: {
      name: "Accept the poses proposed for all pieces",
      keys: ["Shift+Enter"],
      icon: icons.CheckCheck,
      isEnabled: () => finder.waiting.length > 0,
      run: () => finder.accept(finder.waiting),
    },
    refine: {
      name: "Snap the pose onto the drawing",
      keys: ["R"],
      icon: icons.Magnet,
      ...onPose((piece, shown) => finder.refine(piece, shown)),
    },
    view: {
      name: "Put the piece on the page, turned as the model is",
      keys: ["U"],
      icon: icons.ArrowLeftToLine,
      isEnabled: () => Boolean(workspace.target?.piece.members.length),
      run() {
        if (!workspace.target) return;
        const { step, piece } = workspace.target;
        const [mask, { width, height }, bounds] = [
          maskBox(piece),
          PAGES[step.page],
          model.boxOf(piece.members),
        ];
        const diagonal = bounds.getSize(new Vector3()).length() * (mask ? 1 : 2);
        const rough = cameraInto(
          mask ?? step.box,
          [width, height],
          model.rotation,
          model.centreOf(piece.members),
          diagonal,
        );
        if (mask) void finder.refine(piece, rough, true);
        else finder.propose(piece, [rough]);
        workspace.useTool("Poses", "Move the piece");
      },
    },
    mask: {
      name: "Propose the mask and strokes that the pose covers",
      keys: ["K"],
      icon: icons.Shapes,
      ...onPose(async (piece, shown) => {
        const basis = manual.step ? maskBasis(manual.step, piece) : "";
        maskOffer.value = null;
        const asking = manual.ask("mask-from-pose", { piece: piece.id, camera: cameraOf(shown) });
        const change = await manual.whileBusy(asking).catch(toastError);
        if (change && Object.values(change).some((runs) => runs.length))
          maskOffer.value = { piece: piece.id, basis, change };
        else if (change) toast("The pose covers the same regions as the mask.");
      }),
    },
  } satisfies Record<string, Command>;

  /** The current piece's proposal that can no longer be accepted, and how to get a new one. */
  const outdated = () => {
    if (offeredMask()?.isOutdated)
      return { what: "mask", why: "the pose or the step has changed", renew: commands.mask };
    const why = !offeredMask() && manual.piece && finder.whyOutdated(manual.piece);
    return why ? { what: "pose", why, renew: commands.piece } : undefined;
  };

  const accept = () => {
    const [mask, { piece }, renew] = [shownMask(), manual, outdated()?.renew];
    if (renew) {
      if (renew.isEnabled()) void renew.run();
    } else if (mask) {
      const ops = paintedOps(workspace, mask.step, mask.piece, mask.change);
      finder.preservingOffer(mask.piece, () => manual.edit(ops, "machine"));
      maskOffer.value = null;
    } else if (piece && finder.offer) finder.accept([piece]);
  };

  /** A drag shifts the piece, or with Shift rotates and scales it. Control leaves it where it is dropped. */
  const mover: Tool = {
    begin(start) {
      const [{ target }, from, grip] = [workspace, camera(), page.toPage(start)];
      if (!target || !from) return undefined;
      const centre = model.centreOf(target.piece.members);
      const about = project(from, centre.toArray());
      const heading = ([x, y]: Pixel) => Math.atan2(y - about[1], x - about[0]);
      return clickOrDrag(start, () => {}, {
        move(to) {
          const at = page.toPage(to);
          const scale = Math.max(apart(at, about), 5) / Math.max(apart(grip, about), 5);
          nudge.value = start.shift
            ? { about, shift: [0, 0], angle: heading(at) - heading(grip), scale }
            : { about, shift: [at[0] - grip[0], at[1] - grip[1]], angle: 0, scale: 1 };
        },
        cancel: () => (nudge.value = null),
        end(at) {
          const moved = nudge.value && nudged(from, centre, nudge.value);
          nudge.value = null;
          if (moved && at.control) finder.propose(target.piece, [moved]);
          else if (moved) void finder.refine(target.piece, moved, true);
        },
      });
    },
  };

  /** The overlay's SVG transform while it is dragged. */
  const dragging = (): string | undefined => {
    if (!nudge.value) return undefined;
    const { about, shift, angle, scale } = nudge.value;
    const [from, to] = [page.toScreen(about), page.toScreen([about[0] + shift[0], about[1] + shift[1]])];
    return `translate(${to.x} ${to.y}) rotate(${(angle * 180) / Math.PI}) scale(${scale}) translate(${-from.x} ${-from.y})`;
  };

  const layer = computed(() => {
    const mask = shownMask();
    if (!mask) return NOTHING;
    const areas: [Runs, Rgb][] = [
      [mask.change.pixels, mask.piece.color],
      [mask.change.lost_pixels, ERASING],
    ];
    return tint(mask.step.page, areas, 0.7);
  });

  function Banner({ accepting }: { accepting: Command }) {
    const [job, mask, { offer, waiting }, { piece }] = [finder.job.value, shownMask(), finder, manual];
    if (job)
      return (
        <div class="banner quiet" role="status">
          <span>{job.message || "Waiting to start"}</span>
          <Meter share={job.progress} name={job.title} />
          <IconButton icon={icons.X} name="Cancel the search" onClick={() => finder.cancel()} />
        </div>
      );
    const stale = outdated();
    if (piece && stale)
      return (
        <ProposalBanner
          text={`The ${stale.what} proposed for ${nameOf(piece).toLowerCase()} is out of date: ${stale.why}.`}
          accept={accepting}
          acceptText="Propose again"
          onDismiss={() => workspace.dismissProposal()}
        />
      );
    if (!piece || !(mask || offer)) return null;
    return (
      <ProposalBanner
        text={`A proposed ${mask ? "mask" : "pose"} for ${nameOf(piece).toLowerCase()}.`}
        accept={accepting}
        onDismiss={() => workspace.dismissProposal()}
      >
        {!mask && waiting.length > 1 && (
          <CommandButton command={commands.all} text={`Accept all ${waiting.length}`} />
        )}
      </ProposalBanner>
    );
  }

  return { commands, camera, accept, mover, dragging, layer, Banner };
}

export type PoseProposals = ReturnType<typeof poseProposals>;
