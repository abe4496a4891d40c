"""A whole step as a proposal: which pieces it joins, with a mask and a pose for each.

The method is in `geometry.pose.from_lines`. This job reads its inputs from the manual, and saves nothing.
"""

from itertools import count
from uuid import UUID

import msgspec
import numpy as np

from annotator.core.errors import Refused
from annotator.documents.reading import read_state
from annotator.documents.runs import to_runs
from annotator.geometry.mesh.triangles import joined
from annotator.geometry.pose.from_lines.proposal import Drawing, Outcome, propose_step
from annotator.geometry.pose.from_lines.step_search import Model, Parts
from annotator.projects import jobs
from annotator.projects.models import Job, User

from .. import store
from ..models import Manual
from ..plan import Plan, Step
from ..records import Box, Count, PoseRecord
from ..tools import modelling
from ..tools.masks_and_poses import Picture, as_pose, clipped_box, live, mesh_of, overlay_of
from ..tools.painting import cells_of, strokes_on
from .pose_search import start_anew, with_page_principal_point

KIND = "step"
MAX_LOOSE = 60  # pieces to choose from; the search tries each in several places
MAX_PIXELS = 3_000_000  # in a box, which is a whole sheet of A3 and more


class Place(msgspec.Struct, forbid_unknown_fields=True):
    """A drawing that is no step yet, and the step that it would follow."""

    page: Count
    box: Box
    after: UUID | None = None


class StepQuestion(msgspec.Struct, forbid_unknown_fields=True):
    """Give one of the two. A step keeps the pieces, masks and poses that it has, and they guide the rest."""

    step: UUID | None = None
    place: Place | None = None


class ProposedPiece(msgspec.Struct):
    """`id` is null for a new piece. `pixels` and `strokes` are runs, and empty if it has or gets no mask."""

    id: UUID | None
    parts: list[UUID]
    pixels: list[int]
    strokes: list[int]
    pose: PoseRecord | None
    picture: Picture | None


class ProposedStep(msgspec.Struct):
    """`joins_nothing` means that the drawing clearly shows one piece alone, as when it only gets screws."""

    pieces: list[ProposedPiece]
    joins_nothing: bool = False


def start(manual: Manual, author: User, asked: StepQuestion) -> Job:
    if (asked.step is None) == (asked.place is None):
        raise Refused("Give either a step or a place.")
    named = asked.place.after if asked.place else asked.step
    if named and named not in {row.uuid for row in live(manual, "step")}:
        raise Refused(f"This manual has no step {named}.")
    if asked.place:
        _window(manual, asked.place)
    return start_anew(manual, author, KIND, "A step", {"asked": msgspec.to_builtins(asked)})


def run(job: Job, report: jobs.Report) -> str:
    manual = Manual.objects.get(pk=job.arguments["manual"])
    plan = Plan(manual, read_state(manual.document))
    place, position, step = _locate(plan, msgspec.convert(job.arguments["asked"], StepQuestion))
    given = {tuple(piece.parts): piece for piece in step.pieces} if step else {}
    loose = [*given] or plan.pieces_before(position)
    if len(loose) > MAX_LOOSE:
        raise Refused(f"Pieces are proposed from at most {MAX_LOOSE}. Choose this step's yourself.")
    model = Model([mesh_of(manual, faces) for faces in plan.part_faces], _connections(manual, plan))
    masks = plan.masks(step) if step else np.zeros(manual.pages[place.page].shape, np.uint8)
    drawing = Drawing(
        store.grey_page(manual, place.page), cells_of(manual, place.page), _window(manual, place), masks
    )
    earlier = {parts: as_pose(pose) for parts in loose if (pose := plan.pose_before(position, parts))}
    known = {parts: as_pose(piece.pose) for parts, piece in given.items() if piece.pose}
    ticks = count()

    def report_work() -> None:
        report(1 - 0.9 ** next(ticks), "Looking for the pieces")

    outcome = propose_step(model, drawing, loose, earlier, known if given else None, report_work)
    pieces = _pieces(manual, plan, place.page, step, model, outcome)
    job.result = msgspec.to_builtins(ProposedStep(pieces, outcome.joins_nothing and not step))
    return f"Proposed {len(pieces)} pieces."


def _locate(plan: Plan, asked: StepQuestion) -> tuple[Place, int, Step | None]:
    """Where the drawing is, how many steps come before it, and its step if it has one."""
    ids = [step.id for step in plan.steps]
    named = asked.place.after if asked.place else asked.step
    if named and named not in ids:
        raise Refused("The step has been deleted.")
    position = ids.index(named) if named else -1
    if asked.place:
        return asked.place, position + 1, None
    step = plan.steps[position]
    return Place(step.record.page, step.record.box), position, step


def _window(manual: Manual, place: Place) -> tuple[int, int, int, int]:
    if place.page >= len(manual.pages):
        raise Refused(f"There is no page {place.page}. Pages count from 0.")
    left, top, right, bottom = clipped_box(place.box, manual.pages[place.page])
    if left >= right or top >= bottom:
        raise Refused("The box is empty, or lies off its page.")
    if (right - left) * (bottom - top) > MAX_PIXELS:
        raise Refused(f"The box is too large to search: it may have {MAX_PIXELS:,} pixels.")
    return left, top, right, bottom


def _connections(manual: Manual, plan: Plan) -> list[tuple[int, int]]:
    """The confirmed ones and the suggested ones, since a step may be marked before they are confirmed."""
    suggested = modelling.relations(manual).connections
    known = plan.indices
    return plan.connections + [(known[a], known[b]) for a, b in suggested if a in known and b in known]


def _pieces(
    manual: Manual, plan: Plan, page: int, step: Step | None, model: Model, outcome: Outcome
) -> list[ProposedPiece]:
    part_ids, sheet, pieces = list(plan.indices), manual.pages[page], []
    piece_ids: dict[Parts, UUID] = {tuple(each.parts): each.id for each in step.pieces} if step else {}
    is_free = plan.strokes(step) == 0 if step else np.ones(sheet.bits, bool)
    for parts, mask, pose in outcome.pieces:
        piece = ProposedPiece(piece_ids.get(parts), [part_ids[i] for i in parts], [], [], None, None)
        if mask is not None:
            bits = strokes_on(manual, page, mask) & is_free
            piece.pixels, piece.strokes = to_runs(np.flatnonzero(mask)), to_runs(np.flatnonzero(bits))
            is_free &= ~bits
        if pose:
            mesh = joined([model.parts[i] for i in parts])
            pose = with_page_principal_point(sheet, mesh, pose)
            piece.pose = PoseRecord(pose.intrinsic.tolist(), pose.extrinsic.tolist(), lead=pose.lead)
            piece.picture = overlay_of(mesh, pose, sheet)
        pieces.append(piece)
    return pieces
