"""Where in a drawing one piece may be: its contours from all upright views, slid over the lines at all sizes.

This is template matching on response maps, as in LINE-2D (Hinterstoisser et al., 2012). A map holds, in a
byte a cell, how near a line of one direction is, so a template's score at every place is a sum of shifted
maps. The best places are then aligned by ICP, first cheaply and then with a new rendering.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import scipy
from numba import njit

from ..contour_alignment import USUAL_INVERSE_FOCAL
from ..levenberg_marquardt import dot
from ..rendering import project_point
from ..shape import rotation_to_ray
from .fitting import FREE, RIGID, align, direction_of
from .lines import SCALE, Lines
from .scene import Body, Placed, contours_of, score

AZIMUTHS, ELEVATIONS = np.radians(np.arange(7.5, 360, 15)), np.radians([14, 31])
ZOOMS = np.geomspace(0.4, 1.1, 10)  # the whole model's diagonal, in widths of the page
POINTS = 60  # of a template; with responses of up to 4 their sum fits a byte
CELLS = 44  # across a piece's diagonal
NEARBY_TURNS = np.radians([(across, down) for across in (-10, 0, 10) for down in (-8, 0, 8)])
NEARBY_ZOOMS = np.geomspace(0.75, 1.33, 9)
ALIGNED, RENDERED = 150, 70  # how many candidates are aligned at each zoom, and how many in all are drawn
ROUGH_WIDTHS, FINE_WIDTHS = (12, 10, 8, 8, 6, 5, 4, 4, 3), (8, 6, 5, 4, 3, 3)  # of ICP's kernel, in pixels
CHANCE_FIT = 0.33  # the mean fit that a wrong camera reaches in a busy drawing


class Templates(NamedTuple):
    rotations: np.ndarray  # relative to the viewing ray
    contours: np.ndarray  # the points that are seen under each
    lengths: np.ndarray  # of those contours, at a zoom of 1


def find_body(body: Body, lines: Lines, page_width: float) -> list[Placed]:
    """The best cameras among the upright ones, best first."""
    return _found(body, lines, _upright_templates(body), ZOOMS * page_width, USUAL_INVERSE_FOCAL, RENDERED)


def find_again(body: Body, lines: Lines, rotation: np.ndarray, placement: np.ndarray) -> list[Placed]:
    """The best cameras near that of an earlier drawing, anywhere in this one."""
    turns = scipy.spatial.transform.Rotation.from_euler("yx", NEARBY_TURNS).as_matrix()
    templates = _templates(body, turns @ rotation_to_ray(*placement[:2] * placement[3]).T @ rotation)
    return _found(body, lines, templates, NEARBY_ZOOMS * placement[2], placement[3], RENDERED // 4)


def _found(
    body: Body, lines: Lines, templates: Templates, zooms: np.ndarray, inverse_focal: float, count: int
) -> list[Placed]:
    rotations, contours, lengths = templates
    tried = []
    for zoom in zooms:
        cell, placement = max(zoom * body.size / CELLS, 5.0), np.array([0, 0, zoom, inverse_focal])
        places, widths = (
            _best_places(_responses(lines, cell), contours, rotations, placement, cell),
            np.geomspace(1.5 * cell, 4, 7),
        )
        for i in np.argsort(-places[:, 0])[: min(ALIGNED, np.count_nonzero(places[:, 0]))]:
            at = places[i, 1:] * cell + lines.corner
            rotation = rotation_to_ray(*at * inverse_focal) @ rotations[i]
            each = Placed(body, lines, rotation, np.array([*at, zoom, inverse_focal]), np.ones(3))
            fit = align(lines, contours[i], widths, RIGID, each.rotation, each.placement, each.stretch)
            tried.append(((fit - CHANCE_FIT) * np.sqrt(lengths[i] * abs(each.placement[2])), each))
    best = [each for _, each in sorted(tried, key=lambda each: -each[0])]
    for schedule, kept in ((ROUGH_WIDTHS, count), (FINE_WIDTHS, count // 4)):
        best = best_first([each.aligned(schedule, FREE) for each in distinct(best, kept)])
    return distinct(best, count)


def best_first(found: list[Placed]) -> list[Placed]:
    """Without those that could not be drawn."""
    return sorted((each for each in found if len(each.imprint.costs)), key=lambda each: -score([each]))


def distinct(ranked: list[Placed], count: int) -> list[Placed]:
    """The first `count` that differ in rotation or in place."""
    kept: list[Placed] = []
    rotations, placements = np.full((count, 3, 3), np.inf), np.zeros((count, 4))
    for each in ranked:
        is_turned = np.abs(rotations - each.rotation).max(axis=(1, 2)) > 0.1
        is_moved = np.abs(placements - each.placement).max(axis=1) > 0.04 * each.placement[2] * max(
            each.body.size, 0.5
        )
        if (is_turned | is_moved).all():
            rotations[len(kept)], placements[len(kept)] = each.rotation, each.placement
            kept.append(each)
            if len(kept) == count:
                break
    return kept


@cache
def _upright_views() -> np.ndarray:
    """Each of the model's six axes as up, seen from all around and from a little above."""
    turn = scipy.spatial.transform.Rotation
    ups = [turn.align_vectors([0, -1, 0], axis)[0] for axis in (*np.eye(3), *-np.eye(3))]
    angles = [(azimuth, elevation) for azimuth in AZIMUTHS for elevation in ELEVATIONS]
    return np.concatenate([(turn.from_euler("yx", angles) * up).as_matrix() for up in ups])


@lru_cache(maxsize=32)
def _upright_templates(body: Body) -> Templates:
    return _templates(body, _upright_views())


def _templates(body: Body, views: np.ndarray) -> Templates:
    zoom = 360 / body.size
    placement = np.array([0, 0, zoom, USUAL_INVERSE_FOCAL * 550 / zoom])
    rotations, contours, lengths = [], [], []
    for rotation in views:
        points, costs = contours_of(body.mesh, rotation, placement, POINTS)
        if len(points):
            marks = (np.arange(POINTS) + 0.5) / POINTS * costs.sum()
            rotations.append(rotation)
            contours.append(points[np.searchsorted(np.cumsum(costs), marks)])
            lengths.append(costs.sum() / zoom)
    return Templates(
        np.reshape(rotations, (-1, 3, 3)), np.reshape(contours, (-1, POINTS, 7)), np.array(lengths)
    )


def _responses(lines: Lines, cell: float) -> np.ndarray:
    """From 0 to 4. Where lines run every way, any template would fit, so they count for less."""
    import cv2

    height, width = lines.paper.shape
    rows, columns = (np.arange(cell * SCALE / 2, side, cell * SCALE).astype(int) for side in (height, width))
    near = (1.25 - lines.distances[:, rows[:, None], columns] / (1.4 * cell)).clip(0, 1)
    clutter = cv2.blur(near.mean(axis=0), (3, 3))
    return np.ascontiguousarray(np.round(4 * near * (1 - 0.6 * clutter)), np.uint8)


@njit(cache=True, nogil=True)
def _best_places(
    responses: np.ndarray, contours: np.ndarray, rotations: np.ndarray, placement: np.ndarray, cell: float
) -> np.ndarray:
    """For each template its best score, and the column and row of its origin there."""
    _, height, width = responses.shape
    flat, found = responses.reshape(len(responses), -1), np.zeros((len(contours), 3))
    sums, spots = np.empty(height * width, np.uint8), np.empty((contours.shape[1], 3), np.int64)
    for n in range(len(contours)):
        rotation = rotations[n]
        for i, point in enumerate(contours[n]):
            x, y, _ = project_point(point, rotation, placement)
            spots[i, 0], spots[i, 1] = np.floor(x / cell + 0.5), np.floor(y / cell + 0.5)
            spots[i, 2] = direction_of(dot(rotation[0], point[3:]), dot(rotation[1], point[3:]))
        left, top = spots[:, 0].min(), spots[:, 1].min()
        across, down = width - (spots[:, 0].max() - left), height - (spots[:, 1].max() - top)
        if across <= 0 or down <= 0:
            continue
        length = (down - 1) * width + across
        sums[:length] = 0
        for i in range(len(spots)):
            shifted = flat[spots[i, 2], (spots[i, 1] - top) * width + spots[i, 0] - left :]
            for k in range(length):
                sums[k] += shifted[k]
        for row in range(down):
            for column in range(across):
                if sums[row * width + column] > found[n, 0]:
                    found[n, 0], found[n, 1], found[n, 2] = (
                        sums[row * width + column],
                        column - left + 0.5,
                        row - top + 0.5,
                    )
    return found
