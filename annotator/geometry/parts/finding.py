"""Finds an object's doors, drawers and lids, closed or standing open, with their handles and joints.

1. Take off the doors and lids that stand open (`leaves`).
2. Draw the rest straight on, from each side that may be a front (`front_view`).
3. Find the lines that may be seams (`seams`), and the rectangles between them (`rectangles`). A fitted
   model chooses those that are doors or drawers (`panel_model`).
4. Find each one's handle (`handles`), and from that how it opens, and its faces (`fronts`).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..articulation.openings import floor_height
from ..boxes.fitting import Z, suggest_box
from ..mesh.appearance import ColorsAt, vertex_colors_at
from ..mesh.triangles import Mesh
from .front_view import FrontView, squared_view
from .fronts import FoundPart, Outline, guess_openings, parts_within
from .leaves import Leaf, find_leaves
from .panel_model import find_panels

SMALLEST_SIDE = 0.03  # m² that must face a direction, for it to be looked at
LEAST_SEEN = 0.4  # of a rectangle, for it to be a part
SURE_PANEL = 0.6  # a rectangle's score
ALSO_A_FRONT = (
    1.5  # the sum of the scores of sure panels from which a second side counts, as in a corner unit
)


@dataclass(frozen=True, eq=False)
class Side:
    view: FrontView
    bounds: np.ndarray
    scores: np.ndarray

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
    ) -> None:
        """`selected` has a bool for each face, and is the object. `front` is its direction, if someone set it."""
        self.mesh, self.selected, self.given_front = mesh, selected, front
        self.colors_at, self.faces = colors_at or vertex_colors_at(mesh), np.flatnonzero(selected)

    @cached_property
    def leaves(self) -> list[Leaf]:
        body = self.mesh.subset(self.selected)
        return find_leaves(body) if body.areas.sum() > SMALLEST_SIDE else []

    @cached_property
    def closed_faces(self) -> np.ndarray:
        return self.faces[
            ~np.any([np.zeros(len(self.faces), bool), *(each.faces for each in self.leaves)], axis=0)
        ]

    @cached_property
    def directions(self) -> np.ndarray:
        """Its likeliest front, the other three sides, and up."""
        front = self.given_front
        if front is None or abs(front[2]) > 0.5:
            closed = np.zeros(len(self.selected), bool)
            closed[self.closed_faces] = True
            front = suggest_box(self.mesh, closed).front
            sides = np.array([front, np.cross(Z, front), -front, np.cross(front, Z)])
            # A door that stands open shows the side that it belongs on.
            for leaf in self.leaves:
                normal = _closed_normal(self.mesh, self.faces[leaf.faces], leaf)
                front = sides[np.argmax(sides @ normal)] if abs(normal[2]) < 0.7 else front
        return np.array([front, np.cross(Z, front), -front, np.cross(front, Z), Z])

    def side(self, direction: np.ndarray) -> Side:
        view = squared_view(self.mesh, self.closed_faces, direction, self.colors_at)
        bounds, scores = find_panels(view)
        is_seen = np.array([view.seen[view.window(each)].mean() > LEAST_SEEN for each in bounds], bool)
        return Side(view, bounds[is_seen], scores[is_seen])

    @cached_property
    def fronts(self) -> list[Side]:
        """The main one first."""
        normals, face_areas = self.mesh.normals[self.closed_faces], self.mesh.areas[self.closed_faces]
        facing = face_areas @ (normals @ self.directions[:4].T > 0.9)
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

    def outlines(self, side: Side, moves: bool = True) -> Iterator[tuple[Outline, float]]:
        """In reading order, each with how certain it is, from 0 to 1."""
        guesses = guess_openings(side.view, side.bounds, floor_height(self.mesh))
        for i in np.lexsort((side.bounds[:, 0], -(side.bounds[:, 3] / 0.1).round())):
            yield Outline(side.bounds[i], guesses[i][0] if moves else "fixed"), float(side.scores[i])

    def open_parts(self) -> Iterator[FoundPart]:
        for leaf in self.leaves:
            faces = self.faces[leaf.faces]
            is_lid = bool(_closed_normal(self.mesh, faces, leaf)[2] > 0.7)
            yield FoundPart(faces, faces[:0], leaf.joint, is_lid, 1 - 0.8 * leaf.misfit)

    def closed_parts(self, moves: bool = True) -> Iterator[FoundPart]:
        faces = self.closed_faces
        for side in self.fronts:
            found = list(self.outlines(side, moves))
            parts = parts_within(self.mesh, faces, side.view, [outline for outline, _ in found])
            for part, (_, certainty) in zip(parts, found, strict=True):
                if part:
                    faces = np.setdiff1d(faces, np.concatenate([part.faces, part.handle]), assume_unique=True)
                    yield replace(part, certainty=certainty)


def _closed_normal(mesh: Mesh, faces: np.ndarray, leaf: Leaf) -> np.ndarray:
    """The way that it faces once it is closed, which is the way that it starts to open."""
    joint, middle = leaf.joint, np.average(mesh.centroids[faces], axis=0, weights=mesh.areas[faces] + 1e-12)
    moved = [(each[:3] @ np.append(middle, 1)) for each in joint.motion([joint.closed, joint.closed + 0.01])]
    return (moved[1] - moved[0]) / max(float(np.linalg.norm(moved[1] - moved[0])), 1e-12)


def find_parts(mesh: Mesh, selected: np.ndarray, colors_at: ColorsAt | None = None) -> list[FoundPart]:
    finder = PartFinder(mesh, np.asarray(selected, bool), colors_at)
    return [*finder.open_parts(), *finder.closed_parts()]
