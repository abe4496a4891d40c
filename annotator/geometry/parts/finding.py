"""Finds an object's doors, drawers and lids, closed or standing open, with their handles and joints.

1. Take off the doors and lids that stand open (`leaves`).
2. Draw the rest straight on, from each side that may be a front (`front_view`).
3. Find the lines that may be seams (`seams`), and the rectangles between them (`rectangles`). A fitted
   model chooses those that are doors or drawers (`panel_model`).
4. Find each one's handle (`handles`), and from that how it opens, and its faces (`fronts`).
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..articulation.joints import Kind
from ..articulation.openings import floor_height
from ..boxes.fitting import Z, suggest_box
from ..mesh.appearance import ColorsAt, vertex_colors_at
from ..mesh.triangles import Mesh
from .front_view import FrontView, axes_facing, draw_view, squared_view
from .fronts import BEFORE, FoundPart, Outline, guess_openings, handle_among, is_recessed, parts_within
from .leaves import Leaf, find_leaves
from .panel_model import areas, choose, score_rectangles, shared_areas

SMALLEST_SIDE = 0.03  # m² that must face a direction, for it to be looked at
INSET = 0.01  # metres from a leaf's edges, within which its handle lies
# An open leaf is ragged, so its handle must be clear, and this share of the way from the hinge.
SURE_HANDLE, NEAR_TIP = 0.7, 0.64
TRUST_IN_BOX = 2  # the factor in favour of the side that `suggest_box` takes for the front
LEAST_SEEN = 0.4  # of a rectangle, for it to be a part
CLEAR_LEAD = 1.0  # in log odds, of one way of opening over the next
SURE_PANEL = 0.6  # a rectangle's score
ALSO_A_FRONT = (
    1.5  # the sum of the scores of sure panels from which a second side counts, as in a corner unit
)


@dataclass(frozen=True, eq=False)
class Side:
    view: FrontView
    bounds: np.ndarray
    scores: np.ndarray
    rectangles: tuple[np.ndarray, np.ndarray]  # the bounds and scores of all that those were chosen from

    @property
    def evidence(self) -> float:
        """A plain side looks like one door, so one panel says nothing."""
        return float(np.sort(self.scores[self.scores > SURE_PANEL])[:-1].sum())


class PartFinder:
    def __init__(
        self,
        mesh: Mesh,
        selected: np.ndarray,
        colors_at: ColorsAt | None = None,
        front: np.ndarray | None = None,
        kinds: Collection[Kind] = ("rotation", "translation"),
        opens_on_top: bool = False,
    ) -> None:
        """`selected` has a bool for each face, and is the object. `front` is its direction, if someone set
        it. `kinds` are the joints that such an object usually has; with none, its panels are fixed."""
        self.mesh, self.selected, self.faces = mesh, selected, np.flatnonzero(selected)
        self.colors_at, self.given_front = colors_at or vertex_colors_at(mesh), front
        self.kinds, self.opens_on_top = kinds, opens_on_top

    @cached_property
    def leaves(self) -> list[Leaf]:
        body = self.mesh.subset(self.selected)
        return find_leaves(body) if "rotation" in self.kinds and body.areas.sum() > SMALLEST_SIDE else []

    @cached_property
    def _without_leaves(self) -> np.ndarray:
        return self.faces[
            ~np.any([np.zeros(len(self.faces), bool), *(each.faces for each in self.leaves)], axis=0)
        ]

    @cached_property
    def closed_faces(self) -> np.ndarray:
        return np.setdiff1d(self._without_leaves, np.concatenate([self.faces[:0], *self._open_handles]))

    @cached_property
    def directions(self) -> np.ndarray:
        """Its likeliest front, the other three sides, and up."""
        front = self.given_front
        if front is None or abs(front[2]) > 0.5:
            closed = np.zeros(len(self.selected), bool)
            closed[self.closed_faces] = True
            front = suggest_box(self.mesh, closed).front
            sides = _sides_from(front)
            # A scan has an object's front, but seldom its back, while the two sides come as a pair.
            facing = self._areas_facing(sides)
            lopsided = facing - 0.7 * np.roll(facing, 2)
            front = sides[np.argmax(lopsided * (TRUST_IN_BOX, 1, 1, 1))]
            # A door that stands open shows the side that it belongs on.
            if doors := [each for each in self.leaves if abs(each.front[2]) < 0.7]:
                front = sides[np.argmax(sides @ doors[0].front)]
        return np.vstack([_sides_from(front), Z])

    def _areas_facing(self, directions: np.ndarray) -> np.ndarray:
        faces = self.closed_faces
        return self.mesh.areas[faces] @ (self.mesh.normals[faces] @ directions.T > 0.9)

    def side(self, direction: np.ndarray) -> Side:
        view = squared_view(self.mesh, self.closed_faces, direction, self.colors_at, -self.directions[0])
        bounds, scores = score_rectangles(view)
        kept = [each for each in choose(bounds, scores) if self._may_be_front(view, bounds[each])]
        return Side(view, bounds[kept], scores[kept], (bounds, scores))

    def _may_be_front(self, view: FrontView, bounds: np.ndarray) -> bool:
        """Not a hole in the scan, nor the back wall of an open compartment."""
        for leaf in self.leaves:
            places = leaf.closed_points @ view.axes[:2].T
            opening = np.concatenate([places.min(axis=0), places.max(axis=0)])
            if leaf.front @ view.axes[2] > 0.7 and shared_areas(opening, bounds) > 0.5 * areas(bounds):
                return False
        return view.seen[view.window(bounds)].mean() > LEAST_SEEN and not is_recessed(view, bounds)

    @cached_property
    def fronts(self) -> list[Side]:
        """The main one first."""
        if self.opens_on_top:
            return [] if self.leaves else [self.side(Z)]
        facing = self._areas_facing(self.directions[:4])
        main = self.side(self.directions[0])
        least = max(SMALLEST_SIDE, facing[0] * (0.7 if main.evidence else 0.4))
        others = [
            self.side(each)
            for each, area in zip(self.directions[1:4], facing[1:], strict=True)
            if area > least
        ]
        others = sorted(
            (each for each in others if each.evidence > SURE_PANEL), key=lambda each: -each.evidence
        )
        if others and not main.evidence and self.given_front is None and not self.leaves:
            main = others.pop(0)
        return [main, *(each for each in others if each.evidence > ALSO_A_FRONT)]

    def outlines(self, side: Side) -> Iterator[tuple[Outline, float, bool]]:
        """In reading order, each with its score, and whether it is clear how it opens."""
        guesses = guess_openings(side.view, side.bounds, floor_height(self.mesh), self.kinds)
        for i in np.lexsort((side.bounds[:, 0], -(side.bounds[:, 3] / 0.1).round())):
            opens, lead = guesses[i]
            yield Outline(side.bounds[i], opens), float(side.scores[i]), lead > CLEAR_LEAD

    def open_parts(self) -> Iterator[FoundPart]:
        for leaf, handle in zip(self.leaves, self._open_handles, strict=True):
            faces, is_lid = np.setdiff1d(self.faces[leaf.faces], handle), bool(leaf.front[2] > 0.7)
            yield FoundPart(faces, handle, leaf.joint, is_lid, certainty=1 - 0.8 * leaf.misfit)

    @cached_property
    def _open_handles(self) -> list[np.ndarray]:
        """Each leaf is drawn from the side that is outside once it is closed, as a closed front would be."""
        handles, body = [], self._without_leaves
        for leaf in self.leaves:
            faces, to_open = self.faces[leaf.faces], leaf.joint.motion(leaf.joint.closed)[:3, :3].T
            axes = axes_facing(leaf.front, np.cross(leaf.front, leaf.joint.axis)) @ to_open.T
            own, others = (self.mesh.centroids[each] @ axes.T for each in (faces, body))
            low, high = np.quantile(own, (0.01, 0.99), axis=0)
            # A handle may stand out of the slab that was taken for the leaf.
            is_before = ((others > low + INSET) & (others < high - INSET))[:, :2].all(axis=1)
            is_before &= (others[:, 2] > np.median(own[:, 2])) & (others[:, 2] < high[2] + BEFORE)
            faces = np.union1d(faces, body[is_before])
            view = draw_view(self.mesh, faces, axes, self.colors_at)
            is_handle = handle_among(self.mesh, faces, view, np.append(low[:2], high[:2]), SURE_HANDLE)
            arms = leaf.joint.arms(self.mesh.centroids[faces])
            is_near_tip = is_handle.any() and arms[is_handle].mean() > NEAR_TIP * arms.max()
            handles.append(faces[is_handle & is_near_tip])
            body = np.setdiff1d(body, handles[-1], assume_unique=True)
        return handles

    def closed_parts(self) -> Iterator[FoundPart]:
        faces = self.closed_faces
        for side in self.fronts:
            found = list(self.outlines(side))
            parts = parts_within(self.mesh, faces, side.view, [outline for outline, *_ in found])
            for part, (_, certainty, is_clear) in zip(parts, found, strict=True):
                if part:
                    faces = np.setdiff1d(faces, np.concatenate([part.faces, part.handle]), assume_unique=True)
                    yield replace(part, certainty=certainty, is_joint_sure=is_clear)


def _sides_from(front: np.ndarray) -> np.ndarray:
    """The directions of an object's front, right side, back and left side."""
    return np.array([front, np.cross(Z, front), -front, np.cross(front, Z)])


def find_parts(mesh: Mesh, selected: np.ndarray, colors_at: ColorsAt | None = None) -> list[FoundPart]:
    finder = PartFinder(mesh, np.asarray(selected, bool), colors_at)
    return [*finder.open_parts(), *finder.closed_parts()]
