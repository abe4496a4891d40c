"""Draws a shape over a target, and finds its outline and its inner edges there."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ..mesh.raster import draw_over
from .levenberg_marquardt import dot
from .target import CORE, INSIDE, SPILL, Target

CREASE = 0.85  # the cosine between two faces that an illustrator would part with a line
NEAR = 0.3  # of the centre's depth; no manual looks from closer


class Solid(NamedTuple):
    vertices: np.ndarray
    faces: np.ndarray
    planes: np.ndarray  # each face's normal and offset


@njit(cache=True, nogil=True, inline="always")
def place(point: np.ndarray, turn: np.ndarray, state: np.ndarray) -> tuple[float, float, float]:
    """Where it is drawn, and how much larger than at the shape's origin."""
    size = 1 / max(1 + state[2] * state[3] * dot(turn[2], point), 0.01)
    x, y = state[0] + state[2] * dot(turn[0], point), state[1] + state[2] * dot(turn[1], point)
    return x * size, y * size, size


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def look(
    solid: Solid, target: Target, turn: np.ndarray, state: np.ndarray, samples: int
) -> tuple[float, np.ndarray, float, np.ndarray, float]:
    """The IoU with hidden parts discounted; then points on the outline, its length, and the same for edges.

    A point is its place in the shape, its line's normal as a direction in the shape, and its weight.
    """
    picture, faces, spans = target.picture, target.faces, target.spans
    height, width = faces.shape
    points = np.empty((len(solid.vertices), 3))
    for i in range(len(points)):
        x, y, size = place(solid.vertices[i], turn, state)
        x, y = (x - target.corner[0]) * target.scale, (y - target.corner[1]) * target.scale
        if not (3 < x < width - 3 and 3 < y < height - 3 and size < 1 / NEAR and state[2] > 0):
            return 0.0, np.zeros((0, 7)), 0.0, np.zeros((0, 7)), 0.0
        points[i, 0], points[i, 1], points[i, 2] = x, y, -size
    draw_over(points, solid.faces, target.nearest, faces, spans)

    shared = spilt = 0.0
    for row in range(height):
        for column in range(np.uint32(spans[row, 0]), np.uint32(spans[row, 1])):
            if faces[row, column] >= 0:
                shared += picture[row, column, INSIDE]
                spilt += picture[row, column, SPILL]
    rim, rim_length, edges, edges_length = np.zeros((0, 7)), 0.0, np.zeros((0, 7)), 0.0
    if samples:
        outer, inner = _crossings(solid, target, turn, state)
        rim, rim_length = _sampled(solid, target, turn, state, outer, samples)
        edges, edges_length = _sampled(solid, target, turn, state, inner, samples)
    for row in range(height):
        if spans[row, 1]:
            faces[row, spans[row, 0] : spans[row, 1]] = -1
            target.nearest[row, spans[row, 0] : spans[row, 1]] = np.inf
            spans[row, 0], spans[row, 1] = width, 0
    return shared / (target.area * target.scale**2 + spilt), rim, rim_length, edges, edges_length


@njit(cache=True, nogil=True, inline="always")
def _lift(
    target: Target, turn: np.ndarray, state: np.ndarray, x: float, y: float, size: float, point: np.ndarray
) -> None:
    """The point of the shape that is drawn at a place in the picture."""
    x = ((x / target.scale + target.corner[0]) / size - state[0]) / state[2]
    y = ((y / target.scale + target.corner[1]) / size - state[1]) / state[2]
    z = (1 / size - 1) / (state[2] * state[3])
    for k in range(3):
        point[k] = turn[0, k] * x + turn[1, k] * y + turn[2, k] * z


@njit(cache=True, nogil=True)
def _crossings(
    solid: Solid, target: Target, turn: np.ndarray, state: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of pixels that the outline parts, and pairs that an edge parts. The nearer comes first."""
    faces, nearest, spans, planes = target.faces, target.nearest, target.spans, solid.planes
    most = 2 * np.maximum(spans[:, 1] - spans[:, 0] + 1, 0).sum() + 1
    outer, inner = np.empty((2 * most, 4), np.int16), np.empty((most, 4), np.int16)
    outers = inners = 0
    point, step = np.empty(3), 1.5 / (state[2] * target.scale)
    for row in range(len(faces)):
        for column in range(spans[row, 0], spans[row, 1]):
            face = faces[row, column]
            if face < 0 or (
                face == faces[row, column + 1] == faces[row + 1, column]
                and min(faces[row, column - 1], faces[row - 1, column]) >= 0
            ):
                continue
            for side in range(4):
                r, c = row + (side == 1) - (side == 3), column + (side == 0) - (side == 2)
                other = faces[r, c]
                if other < 0:
                    outer[outers, 0], outer[outers, 1], outer[outers, 2], outer[outers, 3] = row, column, r, c
                    outers += 1
                elif side < 2 and other != face and target.picture[row, column, CORE] > 0.5:
                    if abs(dot(planes[face], planes[other])) > CREASE:
                        _lift(target, turn, state, c + 0.5, r + 0.5, -nearest[r, c], point)
                        if abs(dot(planes[face], point) - planes[face, 3]) < step:
                            continue
                    k = 2 * (nearest[r, c] < nearest[row, column])
                    inner[inners, k], inner[inners, k + 1] = row, column
                    inner[inners, 2 - k], inner[inners, 3 - k] = r, c
                    inners += 1
    return outer[:outers], inner[:inners]


@njit(cache=True, nogil=True)
def _sampled(
    solid: Solid, target: Target, turn: np.ndarray, state: np.ndarray, crossings: np.ndarray, samples: int
) -> tuple[np.ndarray, float]:
    faces, nearest = target.faces, target.nearest
    count = min(samples, len(crossings))
    points, point = np.empty((count, 7)), np.empty(3)
    for i in range(count):
        k = int((i + i * 0.618 % 1) * len(crossings) / count)
        row, column, r, c = crossings[k, 0], crossings[k, 1], crossings[k, 2], crossings[k, 3]
        x, y = (column + c + 1) / 2, (row + r + 1) / 2
        _lift(target, turn, state, x, y, -nearest[row, column], points[i])
        other = faces[r, c]
        u, v = 0.01 * (c - column), 0.01 * (r - row)
        ours, theirs = solid.planes[faces[row, column]], solid.planes[max(other, 0)]
        for a in range(max(row, r) - 2, min(row, r) + 3):  # the normal points to the pixels beyond the line
            for b in range(max(column, c) - 2, min(column, c) + 3):
                face = faces[a, b]
                is_beyond = face < 0
                if other >= 0 and face >= 0:
                    _lift(target, turn, state, b + 0.5, a + 0.5, -nearest[a, b], point)
                    is_beyond = abs(dot(theirs, point) - theirs[3]) < abs(dot(ours, point) - ours[3])
                if is_beyond:
                    pull = 1 / (0.5 + (b + 0.5 - x) ** 2 + (a + 0.5 - y) ** 2)
                    u, v = u + (b + 0.5 - x) * pull, v + (a + 0.5 - y) * pull
        length = max(np.sqrt(u * u + v * v), 1e-9)
        for axis in range(3):
            points[i, 3 + axis] = (turn[0, axis] * u + turn[1, axis] * v) / length
        points[i, 6] = target.picture[r, c, INSIDE] + target.picture[r, c, SPILL]
    return points, len(crossings) * np.pi / 4 / target.scale
