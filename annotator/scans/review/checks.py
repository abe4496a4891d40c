"""What is checked before a scan's phases are submitted."""

from collections.abc import Iterator

import msgspec
import numpy as np

from annotator.documents.arrays import slots_elsewhere
from annotator.documents.state import State
from annotator.formats.annotation import REMOVE
from annotator.geometry.mesh.topology import components
from annotator.geometry.segmentation.flood_fill import largest_pieces
from annotator.projects.definitions import Definitions
from annotator.team.procedure import Finding, Item, Threshold

from ..details import review as details
from ..layout import Layout
from ..models import Scan
from ..records import JointRecord
from ..tools.suggestions import Adviser

THRESHOLDS = {
    "coverage": Threshold("Least share of a scan's area that is labelled", 0.9, 1),
    "stray_gap": Threshold("Farthest that a scrap of a label may lie from the rest, in metres", 0.3, 100),
    "free_swing": Threshold("Least share of a joint's range that is clear of its base", 0.8, 1),
}
SCRAP_SHARE = 0.02  # of a label's area


def inspect(scan: Scan, state: State, limits: dict[str, float]) -> tuple[list[Item], list[Finding]]:
    adviser = Adviser(scan, state)
    layout = adviser.layout
    items = [
        Item(
            layout.ids[i],
            layout.labels[i].name,
            [layout.ids[member] for member in layout.annotation.members(i)],
            doubt=min(0.2 * sum(map(layout.is_moving, layout.members(i))), 1),
        )
        for i in layout.objects()
    ]
    labels = [
        *_coverage(layout, limits["coverage"]),
        *_names(scan, layout),
        *_strays(layout, limits["stray_gap"]),
        *details.findings(layout, Definitions.of(scan.document.project_id)),
    ]
    return items, [*labels, *_boxes(layout), *_motion(adviser, limits["free_swing"])]


def _coverage(layout: Layout, least: float) -> Iterator[Finding]:
    bare = layout.annotation.face_labels < 0
    share = 1 - layout.mesh.areas[bare].sum() / layout.mesh.areas.sum()
    if bare.all():
        yield Finding("nothing", "labels", "Nothing is labelled.", blocks=True)
    elif share < least - 1e-9:
        (largest,) = largest_pieces(layout.mesh, bare, 1)
        text = f"Only {int(100 * share)}% of the area is labelled; the project wants {least:.0%}."
        yield Finding("coverage", "labels", text, face=largest.face)


def _names(scan: Scan, layout: Layout) -> Iterator[Finding]:
    categories, elsewhere = layout.defaults.categories, slots_elsewhere(scan.document)
    known_parts = {part for category in categories.values() for part in category.parts}
    for i, label in enumerate(layout.labels):
        name, members = layout.full_name(i), layout.annotation.members(i)
        if not layout.members(i):
            if not elsewhere & {layout.state.slots[layout.ids[member]] for member in members}:
                yield Finding("empty", "labels", f"{name} has no faces.", layout.ids[i])
        elif label.category != REMOVE and label.category not in (
            categories if label.parent is None else known_parts
        ):
            yield Finding("vocabulary", "labels", f"{name} is not in the vocabulary.", layout.ids[i])


def _strays(layout: Layout, farthest: float) -> Iterator[Finding]:
    mesh, labels = layout.mesh, layout.annotation.face_labels
    pieces = components(mesh.pairs[labels[mesh.pairs[:, 0]] == labels[mesh.pairs[:, 1]]], len(labels))
    areas = np.bincount(pieces, mesh.areas)
    is_scrap = areas[pieces] < SCRAP_SHARE * np.bincount(labels + 1, mesh.areas)[labels + 1]
    for i in layout.annotation.painted():
        faces = layout.annotation.own_faces(i)
        scraps = faces[is_scrap[faces]]
        if layout.labels[i].category != REMOVE and 0 < len(scraps) < len(faces):
            at, body = mesh.centroids[scraps], mesh.centroids[faces[~is_scrap[faces]]].T.copy()
            gaps = np.linalg.norm(at - at.clip(body.min(axis=1), body.max(axis=1)), axis=1)
            if gaps.max() > farthest:
                text = f"A scrap of {layout.full_name(i)} lies {gaps.max():.1f} m from the rest."
                yield Finding("stray", "labels", text, layout.ids[i], int(scraps[gaps.argmax()]))


def _boxes(layout: Layout) -> Iterator[Finding]:
    for owner in layout.objects():
        for i in sorted({owner, *layout.members(owner)}):
            name, key = layout.full_name(i), layout.ids[i]
            if layout.labels[i].box is None:
                if i == owner:
                    yield Finding("front", "boxes", f"The front of {name} is not confirmed.", key)
            elif cause := layout.reorientation(i):
                yield Finding(
                    "stale-front", "boxes", f"The box of {name} was set before {cause} changed.", key
                )
            elif not layout.is_fitted(i) and layout.is_repainted("box", i):
                yield Finding("stale-box", "boxes", f"{name} was repainted after its box was sized.", key)


def _motion(adviser: Adviser, least: float) -> Iterator[Finding]:
    layout = adviser.layout
    for i in (i for owner in layout.objects() for i in layout.members(owner) if layout.is_moving(i)):
        name, key = layout.full_name(i), layout.ids[i]
        if layout.labels[i].joint is None:
            yield Finding("joint", "motion", f"{name} moves but has no joint.", key)
            continue
        if layout.is_repainted("joint", i):
            yield Finding("stale-joint", "motion", f"{name} was repainted after its joint was set.", key)
        joint = msgspec.convert(layout.state.records["joint", key], JointRecord)
        if joint.unchecked:
            yield Finding("unchecked-joint", "motion", f"The proposed joint of {name} is not checked.", key)
        if joint.limits[0] == joint.limits[1]:
            yield Finding("empty-range", "motion", f"{name} cannot move: its range is empty.", key)
        (lower, upper), hits = joint.limits, [hit.value for hit in adviser.hits(key, joint)]
        clear = min([upper, *(at for at in hits if at > joint.state)]) - max(
            [lower, *(at for at in hits if at <= joint.state)]
        )
        if clear < least * (upper - lower):
            text = f"{name} goes through its base: only {clear / (upper - lower):.0%} of its range is clear."
            yield Finding("collision", "motion", text, key)
