"""Picks the closed door or drawer that some clicks mean, among all the rectangles of a front view.

A rectangle's score is its prior. Each click on the wrong side of its border makes it less likely, and by more
the farther from the border that is. The likeliest is the answer. A click that takes away a handle says
nothing about the border.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..mesh.triangles import Mesh
from .finding import PartFinder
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
        self.sides = [
            replace(each, view=replace(each.view)) for each in finder.fronts
        ]  # without their caches

    def pick(self, clicks: Sequence[tuple[int, bool]]) -> np.ndarray | None:
        """A bool for each face, or None if the clicks are not about a front. The first must be wanted."""
        faces, wanted = map(np.array, zip(*clicks, strict=True))
        for side in self.sides:
            bounds, scores = side.rectangles
            places = self.mesh.centroids[faces] @ side.view.axes[:2].T
            depths = np.minimum(places - bounds[:, None, :2], bounds[:, None, 2:] - places).min(axis=2)
            handles = [None if is_wanted else self._handle_at(side.view, face) for face, is_wanted in clicks]
            misses = (np.where(wanted, -depths, depths) - NEAR_BORDER * (np.arange(len(faces)) > 0)).clip(0)
            misses *= [each is None for each in handles]
            likely = scores * np.where(misses > 0, MISS * np.exp(-misses / MISS_DISTANCE), 1).prod(axis=1)
            if scores[depths[:, 0] > 0].max(initial=0) < LEAST_FIRST or likely.max() < LEAST_LIKELY:
                continue
            chosen = bounds[best := likely.argmax()]
            outline = Outline(chosen, "drawer" if is_pulled_out(side.view, chosen) else "fixed")
            if part := parts_within(self.mesh, self.faces, side.view, [outline])[0]:
                picked = np.zeros(len(self.mesh.faces), bool)
                picked[part.faces] = picked[part.handle] = True
                if picked[faces[0]] or depths[best, 0] < NEAR_BORDER:  # else it lay behind the front
                    for handle in (each for each in handles if each is not None):
                        picked &= ~handle
                    return picked
        return None

    def _handle_at(self, view: FrontView, face: int) -> np.ndarray | None:
        """The faces near one that stand out of the front, if it does so itself."""
        place = view.axes @ self.mesh.centroids[face]
        window = view.window(np.tile(place[:2], 2) + AROUND_HANDLE * np.array([-1, -1, 1, 1]))
        around = view.depth[window][view.seen[window]]
        if not len(around) or place[2] < (level := np.median(around)) + HANDLE_HEIGHT:
            return None
        places = self.mesh.centroids @ view.axes.T
        return (places[:, 2] > level + HANDLE_HEIGHT / 2) & (np.abs(places - place) < HANDLE_REACH).all(
            axis=1
        )
