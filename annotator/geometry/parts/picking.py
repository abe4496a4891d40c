"""Picks the closed door or drawer that some clicks mean, among all the rectangles of a front view.

A rectangle's score is its prior. Each click on the wrong side of its border makes it less likely, and by more
the farther from the border that is. The answer is the rectangle with the highest expected IoU.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..mesh.triangles import Mesh
from .finding import PartFinder
from .fronts import Outline, is_pulled_out, parts_within
from .panel_model import areas, shared_areas

LEAST_FIRST = 0.12  # the score of the best rectangle around the first click, for that to be on a front
LEAST_LIKELY = 2e-4  # the same after the other clicks, below which no rectangle explains them
MISS, MISS_DISTANCE = 0.4, 0.012  # a wrong click's factor at the border, and the metres for a further 1 / e
COMPARED = 60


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
            misses = (np.where(wanted, -depths, depths)).clip(0)
            likely = scores * np.where(misses > 0, MISS * np.exp(-misses / MISS_DISTANCE), 1).prod(axis=1)
            if scores[depths[:, 0] > 0].max(initial=0) < LEAST_FIRST or likely.max() < LEAST_LIKELY:
                continue
            best = np.argsort(-likely)[:COMPARED]
            shared, sizes = shared_areas(bounds[best, None], bounds[best]), areas(bounds[best])
            chosen = bounds[best[np.argmax(shared / (sizes[:, None] + sizes - shared) @ likely[best] ** 2)]]
            outline = Outline(chosen, "drawer" if is_pulled_out(side.view, chosen) else "fixed")
            if part := parts_within(self.mesh, self.faces, side.view, [outline])[0]:
                picked = np.zeros(len(self.mesh.faces), bool)
                picked[part.faces] = picked[part.handle] = True
                if picked[faces[0]] or depths[best[0], 0] < MISS_DISTANCE:  # else it lay behind the front
                    return picked
        return None
