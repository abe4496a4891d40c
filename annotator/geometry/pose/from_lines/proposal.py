"""From a step's drawing to its pieces' masks and poses: the search, then the regions, then a last fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...drawings.regions import Cells
from ...drawings.step_numbers import Box
from ...mesh.triangles import joined
from ..keypoints import Pose, PoseError, to_pose
from ..search import Search, poses_from_mask
from ..target import LEAST_PIXELS
from .lines import find_lines
from .masks import scene_masks
from .scene import Placed
from .step_search import Model, Parts, StepSearch

# A drawing joins nothing if one piece fits this well, and no other comes within this score of being added.
CLEAR_FIT, CLEAR_MISS = 0.8, -230


@dataclass
class Drawing:
    page: np.ndarray  # in grey
    cells: Cells  # the page's
    box: Box
    masks: np.ndarray  # those that the step has: each pixel's position among its pieces, plus one


class Proposed(NamedTuple):
    """A mask or a pose is None where the piece has one already, or was not found."""

    parts: Parts
    mask: np.ndarray | None
    pose: Pose | None


@dataclass
class Outcome:
    pieces: list[Proposed]
    joins_nothing: bool = False


def propose_step(
    model: Model,
    drawing: Drawing,
    loose: list[Parts],
    earlier: dict[Parts, Pose],
    known: dict[Parts, Pose] | None = None,
    report: Callable[[], None] = lambda: None,
) -> Outcome:
    """Chooses among the `loose` pieces. With `known`, the poses that the step has, they are all its pieces.

    `earlier` has the pose that an earlier step gives a piece, or most of it.
    """
    left, top, right, bottom = drawing.box
    window, middle = np.s_[top:bottom, left:right], np.array(drawing.page.shape[::-1]) / 2
    cells = drawing.cells.within(window)
    lines = find_lines(drawing.page, cells, drawing.box)
    painted = {parts: mask for i, parts in enumerate(loose, 1) if (mask := drawing.masks == i).any()}
    search = StepSearch(model, lines, middle, loose, known is not None, earlier, report)
    scene = (
        search.best_scene(known or _pose_of_largest(model, drawing, painted)) if len(lines.points) else None
    )
    if scene is None:
        return Outcome([])

    labels = np.zeros(drawing.page.shape, np.uint8)
    bodies = [[model.body((part,)) for part in parts] for parts in scene.pieces]
    labels[window] = scene_masks([*scene.pieces.values()], bodies, cells, drawing.page[window])
    labels[drawing.masks > 0] = 0
    pieces = []
    for number, (parts, placed) in enumerate(scene.pieces.items(), 1):
        report()
        mask, pose = painted.get(parts, labels == number), None
        is_seen = np.count_nonzero(mask) >= LEAST_PIXELS
        if is_seen and parts not in (known or {}):
            covers = ((labels > 0) | (drawing.masks > 0)) & ~mask
            pose = _fitted(model, parts, placed, mask, drawing.page, covers)
        new_mask = mask if is_seen and parts not in painted else None
        if pose or new_mask is not None:
            pieces.append(Proposed(parts, new_mask, pose))
    is_alone = len(scene.pieces) == 1 and scene.anchor.fit > CLEAR_FIT and scene.near_miss < CLEAR_MISS
    return Outcome(pieces, bool(is_alone))


def _pose_of_largest(model: Model, drawing: Drawing, painted: dict[Parts, np.ndarray]) -> dict[Parts, Pose]:
    """A mask that someone has painted is surer than a search of the whole drawing."""
    large = [parts for parts, mask in painted.items() if np.count_nonzero(mask) >= LEAST_PIXELS]
    if not large:
        return {}
    parts = max(large, key=lambda parts: np.count_nonzero(painted[parts]))
    poses = poses_from_mask(joined([model.parts[i] for i in parts]), painted[parts], drawing.page)
    return {parts: poses[0]} if poses else {}


def _fitted(
    model: Model, parts: Parts, placed: Placed, mask: np.ndarray, page: np.ndarray, covers: np.ndarray
) -> Pose | None:
    """A pose cannot stretch its piece, so the scene's camera is fitted to the mask again."""
    middle, diagonal = np.array(page.shape[::-1]) / 2, model.diagonal
    rough = to_pose(placed.rotation, placed.placement, middle, placed.body.centre * diagonal, diagonal, 0)
    try:
        search = Search(joined([model.parts[i] for i in parts]), mask, page, covers, rough)
        return search.settle(search.at(rough))
    except PoseError:
        return None
