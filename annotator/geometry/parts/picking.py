"""Picks the closed door or drawer that some clicks mean, among all the rectangles of a front view.

A rectangle's score is its prior. Each click on the wrong side of its border makes it less likely, and by more
the farther from the border that is. The likeliest is the answer. A click that takes away a handle says
nothing about the border.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..mesh.triangles import Mesh
from .finding import PartFinder, Side
from .front_view import FrontView
from .fronts import Outline, is_pulled_out, parts_within

LEAST_FIRST = 0.12  # the score of the best rectangle around the first click, for that to be on a front
LEAST_LIKELY = 2e-4  # the same after the other clicks, below which no rectangle explains them
MISS, MISS_DISTANCE = 0.4, 0.025  # a wrong click's factor at the border, and the metres for a further 1 / e
NEAR_BORDER = 0.02  # metres; a later click this near a border only nudges it
HANDLE_HEIGHT, AROUND_HANDLE, HANDLE_REACH = 0.01, 0.08, 0.25  # metres


class FrontPicker:
    def __init__(self, finder: PartFinder) -> None:
        self.mesh: Mesh = finder.mesh
        self.faces = finder.closed_faces
        # Copies of the views leave their cached pictures behind, since a selector is stored.
        self.sides = [replace(each, view=replace(each.view)) for each in finder.fronts]

    def pick(self, clicks: Sequence[tuple[int, bool]]) -> np.ndarray | None:
        """A bool for each face, or None if the clicks are not about a front. The first must be wanted."""
        picks = (self._pick_on(side, clicks) for side in self.sides)
        return next((each for each in picks if each is not None), None)

    def _pick_on(self, side: Side, clicks: Sequence[tuple[int, bool]]) -> np.ndarray | None:
        (bounds, scores), (faces, wanted) = side.rectangles, map(np.array, zip(*clicks, strict=True))
        places = self.mesh.centroids[faces] @ side.view.axes[:2].T
        # For each rectangle and click: the metres that it lies inside the border, negative if outside.
        insets = np.minimum(places - bounds[:, None, :2], bounds[:, None, 2:] - places).min(axis=2)
        if scores[insets[:, 0] > 0].max(initial=0) < LEAST_FIRST:
            return None
        handles = [None if is_wanted else self._handle_at(side.view, face) for face, is_wanted in clicks]
        misses = (np.where(wanted, -insets, insets) - NEAR_BORDER * (np.arange(len(faces)) > 0)).clip(0)
        misses *= [each is None for each in handles]
        likely = scores * np.where(misses > 0, MISS * np.exp(-misses / MISS_DISTANCE), 1).prod(axis=1)
        if likely[best := likely.argmax()] < LEAST_LIKELY:
            return None

        outline = Outline(bounds[best], "drawer" if is_pulled_out(side.view, bounds[best]) else "fixed")
        if (part := parts_within(self.mesh, self.faces, side.view, [outline])[0]) is None:
            return None
        picked = np.zeros(len(self.mesh.faces), bool)
        picked[part.faces] = picked[part.handle] = True
        if not picked[faces[0]] and insets[best, 0] >= NEAR_BORDER:  # the first click lay behind the front
            return None
        for handle in (each for each in handles if each is not None):
            picked &= ~handle
        return picked

    def _handle_at(self, view: FrontView, face: int) -> np.ndarray | None:
        """The faces near one that stand out of the front, if it does so itself."""
        place = view.axes @ self.mesh.centroids[face]
        around = view.depths_within(np.tile(place[:2], 2) + AROUND_HANDLE * np.array([-1, -1, 1, 1]))
        if not len(around) or place[2] < (level := np.median(around)) + HANDLE_HEIGHT:
            return None
        places = self.mesh.centroids @ view.axes.T
        is_near = (np.abs(places - place) < HANDLE_REACH).all(axis=1)
        return is_near & (places[:, 2] > level + HANDLE_HEIGHT / 2)
