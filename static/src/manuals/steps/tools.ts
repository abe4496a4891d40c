import { batch, signal } from "@preact/signals";
import { MathUtils } from "three";
import { v4 as uuid } from "uuid";
import { deleteItem } from "../../ui/deleting";
import { toast } from "../../ui/toasts";
import type { Gesture, Tool } from "../../viewport/input";
import { clickOrDrag } from "../../viewport/tools/clicking";
import { PAGES } from "../manual";
import { nameOf } from "../panels/pieces";
import type { Piece, Step } from "../plan";
import { apart, type Box, boxBetween, cornersOf, inBox, type Pixel, set } from "../records";
import type { Workspace } from "../workspace";
import * as edits from "./edits";
import type { StepProposals } from "./proposals";
import type { Place } from "./reading-order";

const LEAST_SIDE = 8;

export function dropPiece({ manual, filler }: Workspace, step: Step, piece: Piece): void {
  deleteItem(manual.undoer, {
    what: `${nameOf(piece).toLowerCase()} from step ${step.number}${edits.workOn(manual, [piece])}`,
    item: piece,
    siblings: step.pieces,
    remove: () => filler.edit(step, edits.deletePieces(manual, step, [piece])),
    select(neighbour) {
      if (manual.pieceId.value === piece.id) manual.pieceId.value = neighbour?.id ?? "";
    },
  });
}

/** In one batch, so that the view does not visit step 1 on the way to the neighbour. */
export function dropStep({ manual }: Workspace, step: Step): void {
  batch(() =>
    deleteItem(manual.undoer, {
      what: `step ${step.number}${edits.workOn(manual, step.pieces)}`,
      item: step,
      siblings: manual.steps,
      remove: () => manual.edit(edits.deleteStep(manual, step)),
      select: (neighbour) => (manual.stepId.value = neighbour?.id ?? ""),
    }),
  );
}

/** Marking steps on the page, and choosing their pieces on the model. */
export function stepTools(workspace: Workspace, proposals: StepProposals) {
  const { manual, page, model, filler, joiner, proposer } = workspace;
  /** The box that is being dragged. */
  const drawn = signal<Box | null>(null);
  const onPage = () => manual.steps.filter((step) => step.page === page.page.value);

  const boxFrom = (anchor: Pixel, use: (box: Box) => void): Gesture => {
    const { columns, rows } = PAGES[page.page.value];
    const clamped = (box: Box) =>
      box.map((each, i) => MathUtils.clamp(Math.round(each), 0, i % 2 ? rows : columns)) as Box;
    return {
      move: (to) => (drawn.value = clamped(boxBetween(anchor, page.toPage(to)))),
      cancel: () => (drawn.value = null),
      end() {
        const box = drawn.value;
        drawn.value = null;
        if (box && Math.min(box[2] - box[0], box[3] - box[1]) >= LEAST_SIDE) use(box);
      },
    };
  };
  const marker: Tool = {
    begin(start) {
      const [at, { step }] = [page.toPage(start), manual];
      const corners = step?.page === page.page.value ? cornersOf(step.box) : [];
      const corner = corners.findIndex((each) => apart(each, at) < page.reach(10));
      if (step && corner >= 0)
        return boxFrom(corners[(corner + 2) % 4], (box) =>
          filler.edit(step, [set("step", step.id, { box })]),
        );
      const create = (box: Box) => {
        const id = uuid();
        manual.edit(edits.createSteps(manual, [{ id, page: page.page.value, box }]));
        manual.stepId.value = id;
      };
      const select = () => {
        const isHit = (place: Place) => place.page === page.page.value && inBox(place.box, ...at);
        const [piece, marked] = [proposals.pieceAt(at), manual.steps.findLast(isHit)];
        const offered = proposer.offers.unmarked.findLast(isHit);
        if (piece) proposer.toggleDropped(piece);
        else if (marked) manual.stepId.value = marked.id;
        else if (offered) proposer.mark([offered]);
      };
      return clickOrDrag(start, select, boxFrom(at, create));
    },
  };
  const chooser: Tool = {
    begin: (at) =>
      model.clicking(at, () => {
        const [part, { step }] = [model.partAt(at), manual];
        if (!part) return;
        const node = proposer.loose.find(({ parts }) => parts.includes(part));
        if (proposer.choosesPieces) return proposer.acceptChanged(node?.parts ?? [part]);
        if (!step) return toast("First drag a box around a step on the page.");
        const piece = step.pieces.find(({ members }) => members.includes(part));
        if (piece) dropPiece(workspace, step, piece);
        else joiner.add(step, step.loose.find(({ parts }) => parts.includes(part))?.parts ?? [part]);
      }),
  };
  return { drawn, onPage, marker, chooser };
}
