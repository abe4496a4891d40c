"""How manuals are checked, reviewed and compared."""

from collections import Counter
from collections.abc import Iterator
from uuid import UUID, uuid4

import numpy as np
from django.db.models import Count, QuerySet

from annotator.documents.log import commit
from annotator.documents.models import Document
from annotator.documents.patch import Patch
from annotator.documents.reading import read_state
from annotator.documents.schema import SCHEMAS
from annotator.documents.state import State
from annotator.geometry.assembly.plans import plan_hits
from annotator.geometry.metrics.agreement import LEGEND, difference_colors
from annotator.geometry.metrics.instances import ious_by_key
from annotator.team.procedure import Comparison, Finding, Item, Procedure, Threshold

from .. import store
from ..models import Manual
from ..plan import Fitting, Piece, Plan, Step
from ..records import CLOSE_CALL

PICTURED_PAGES = 8
PLACE_REACH = 0.02  # of the larger part's diagonal; how far outside both parts' boxes a fitting may lie


class ManualProcedure(Procedure):
    phases = {"parts": "Parts", "steps": "Steps", "masks": "Masks", "poses": "Poses"}
    related = "manual"
    thresholds = {"pose_iou": Threshold("Least IoU of a posed piece with its mask", 0.4, 1)}

    def inspect(
        self, document: Document, state: State, limits: dict[str, float]
    ) -> tuple[list[Item], list[Finding]]:
        from ..tools.masks_and_poses import scores

        manual = Manual.objects.get(document=document)
        plan, ious = Plan(manual, state), scores(manual)
        items, findings = [], list(_plan_faults(plan))
        for number, step in enumerate(plan.steps, 1):
            masks = plan.masks(step)
            masked = np.bincount(masks[masks > 0], minlength=len(step.pieces) + 1)[1:]
            for piece, pixels in zip(step.pieces, masked, strict=True):
                parts, iou = ",".join(map(str, piece.parts)), ious.get(piece.id)
                name = f"Step {number}, {'parts' if piece.parts[1:] else 'part'} {parts}"
                items.append(_item(piece, name, step, iou))
                if not pixels:
                    findings.append(Finding("mask", "masks", f"{name} has no mask.", piece.id, blocks=True))
                if piece.has_changed and (pixels or piece.pose):
                    message = f"{name} changed after it was annotated, so its mask and pose may be wrong."
                    findings.append(Finding("changed", "poses", message, piece.id))
                if not piece.pose:
                    findings.append(Finding("pose", "poses", f"{name} has no pose.", piece.id, blocks=True))
                elif iou is not None and iou < limits["pose_iou"]:
                    findings.append(
                        Finding(
                            "iou", "poses", f"{name} fits its mask with an IoU of only {iou:.2f}.", piece.id
                        )
                    )
            for fitting in step.fittings:
                name = f"Step {number}, {fitting.name}"
                items.append(Item(fitting.id, name))
                if fault := step.fault_of(fitting) or _stray_places(manual, plan, fitting):
                    findings.append(Finding("fitting", "steps", f"{name} {fault}.", fitting.id))
        return items, findings

    def blank_copy(self, document: Document) -> tuple[Document, list[str]]:
        """The copy keeps the original's parts, so that the two people's pieces can be compared."""
        root = Document.objects.create(project=document.project, kind="product")
        state, copy = read_state(document, document.approved_revision), Manual.objects.get(document=document)
        copy.pk, copy._state.adding = None, True
        copy.document = Document.objects.create(project=document.project, kind="manual", parent=root)
        copy.save()
        if ops := [op for op in state.as_ops() if SCHEMAS["manual"].phase_of(op) == "parts"]:
            commit(copy.document, None, Patch(uuid4(), 0, ops), imported=True)
        return copy.document, ["parts"]

    def compare(self, first: Document, revision: int | None, second: Document) -> Comparison:
        """Pieces are paired by their page and their parts."""
        plans = [
            Plan(Manual.objects.get(document=each), read_state(each, at))
            for each, at in ((first, revision), (second, None))
        ]
        numbers: dict[tuple[int, str], int] = {}
        ours, theirs = (_pages(plan, numbers) for plan in plans)
        pictures = []
        for page in sorted(ours.keys() | theirs.keys())[:PICTURED_PAGES]:
            blank = np.full(first.manual.pages[page].shape, -1)
            a, b = ours.get(page, blank), theirs.get(page, blank)
            colors = np.where(((a >= 0) | (b >= 0))[..., None], difference_colors(a, b), 255)
            pictures.append(
                (colors * (store.draw_page(first.manual, first.manual.pages[page]) / 255)).astype(np.uint8)
            )
        ious = ious_by_key(*map(_pixels, plans[::-1]))
        _, joins = plan_hits(plans[1].tree()[0], plans[0].tree()[0], plans[0].twins)
        scores = {
            "F1 of the plan's joins": joins.f1,
            "Mean IoU of masks": float(np.mean(ious)) if ious else 1.0,
        }
        return Comparison(scores, _side_by_side(pictures), LEGEND)

    def count_categories(self, documents: QuerySet[Document]) -> dict[str, int]:
        return dict(
            Manual.objects.filter(document__in=documents).values_list("category").annotate(Count("pk"))
        )

    def statistics(self, state: State) -> dict[str, int]:
        kinds = Counter(kind for kind, _ in state.records)
        return {"manuals": 1} | {f"{kind}s": kinds[kind] for kind in ("part", "step", "piece", "pose")}


def _item(piece: Piece, name: str, step: Step, iou: float | None) -> Item:
    """A found pose was fitted to its IoU, so a high one proves little where another pose came close."""
    item = Item(piece.id, name, [step.id], doubt=1 - (iou or 0))
    if piece.pose and piece.pose.lead is not None and piece.pose.lead < CLOSE_CALL:
        item.doubt = 1 - max(piece.pose.lead, 0) / CLOSE_CALL
        item.first_because = "Another pose fits about as well."
    return item


def _stray_places(manual: Manual, plan: Plan, fitting: Fitting) -> str | None:
    """Places stay where they were clicked, so a part that is moved leaves them behind."""
    from ..tools.masks_and_poses import mesh_of

    parts = [mesh_of(manual, plan.part_faces[part]).vertices for part in fitting.parts or ()]
    places = np.reshape(fitting.record.places, (-1, 3))
    beyond = [np.maximum(each.min(axis=0) - places, places - each.max(axis=0)).max(axis=1) for each in parts]
    reach = PLACE_REACH * max(np.linalg.norm(np.ptp(each, axis=0)) for each in parts)
    return "has a place that is on neither part" if (np.min(beyond, axis=0) > reach).any() else None


def _plan_faults(plan: Plan) -> Iterator[Finding]:
    """An export's tree must hold each part once, so these block."""
    if not plan.part_faces:
        yield Finding("no-parts", "parts", "There are no parts.", blocks=True)
    used = {part for step in plan.steps for piece in step.pieces for part in piece.parts}
    unused: dict[UUID, int] = {key: index for key, index in plan.indices.items() if index not in used}
    for key, index in unused.items():
        yield Finding("unused", "steps", f"Part {index} is used in no step.", key, blocks=True)
    for number, step in enumerate(plan.steps, 1):
        if not step.joins:
            yield Finding("no-join", "steps", f"Step {number} joins nothing.", step.id, blocks=True)
    for number, fault in enumerate([] if unused else plan.tree()[1]):
        yield Finding(f"tree-{number}", "steps", f"The plan is not sound: {fault}.", blocks=True)


def _pixels(plan: Plan) -> dict[tuple[int, str], np.ndarray]:
    return {
        (step.record.page, name): pixels
        for step in plan.steps
        for name, pixels in plan.mask_pixels(step).items()
    }


def _pages(plan: Plan, numbers: dict[tuple[int, str], int]) -> dict[int, np.ndarray]:
    """Each page's masks in one picture. `numbers` gives the same piece the same number in every plan."""
    pages: dict[int, np.ndarray] = {}
    for step in plan.steps:
        own = [numbers.setdefault((step.record.page, piece.name), len(numbers)) for piece in step.pieces]
        masks = np.array([-1, *own])[plan.masks(step)]
        pages[step.record.page] = np.where(masks >= 0, masks, pages.get(step.record.page, -1))
    return pages


def _side_by_side(pictures: list[np.ndarray]) -> np.ndarray:
    height = max((len(each) for each in pictures), default=1)
    padded = (
        np.pad(each, ((0, height - len(each)), (0, 8), (0, 0)), constant_values=225) for each in pictures
    )
    return np.concatenate([np.zeros((height, 1, 3), np.uint8), *padded], axis=1)
