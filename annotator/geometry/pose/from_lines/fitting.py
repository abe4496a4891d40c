"""Moves a piece's contours onto a drawing's lines: directional chamfer matching, refined by robust ICP.

A contour point is paired with the nearest drawn segment that runs the same way, which `Lines` has ready. So
an iteration costs one look-up a point, and thousands of cameras can be tried. Cameras are those of
`levenberg_marquardt`, and contour points those of `rendering`. A model's proportions are often a tenth off
the drawing's, so the fit may also stretch it along its three axes.
"""

import numpy as np
from numba import njit

from ..levenberg_marquardt import apply_step, dot, jacobian_row
from ..rendering import project_point
from .lines import DIRECTIONS, SCALE, SEGMENT, Lines

TOLERANCE = 3.5  # pixels; a contour this far from its line fits by half
SLIDING_TOLERANCE = 6.0
STRETCH_STIFFNESS = 40  # squared pixels a contour point; pulls each axis back to the model's own length
# Dampings for `align`: rotation (3), offset (2), zoom, inverse focal length, and stretch.
FREE = np.array([300, 300, 300, 0.01, 0.01, 0.002, 2e8, 300])
RIGID = np.array([300, 300, 300, 0.01, 0.01, 0.002, 2e8, 1e9])
IN_SCENE = np.array([3000, 3000, 3000, 0.03, 0.03, 1e9, 1e18, 300])  # its depth among the others stays


@njit(cache=True, nogil=True, inline="always")
def direction_of(u: float, v: float) -> int:
    return int(np.arctan2(v, u) * (DIRECTIONS / np.pi) + DIRECTIONS + 0.5) % DIRECTIONS


@njit(cache=True, nogil=True, inline="always")
def _match(lines: Lines, x: float, y: float, direction: int) -> tuple[int, float]:
    """The nearest segment, and the square of the distance to it. Off the maps that is large."""
    column, row = int((x - lines.corner[0]) * SCALE), int((y - lines.corner[1]) * SCALE)
    if not (0 <= row < lines.paper.shape[0] and 0 <= column < lines.paper.shape[1]):
        return 0, 1e6
    k = lines.nearest[direction, row, column]
    dx, dy, u, v = lines.points[k, 0] - x, lines.points[k, 1] - y, lines.points[k, 2], lines.points[k, 3]
    return k, (dx * u + dy * v) ** 2 + max(abs(dx * v - dy * u) - 0.75 * SEGMENT, 0.0) ** 2


@njit(cache=True, nogil=True, inline="always")
def _fit(squared: float, width: float) -> float:
    return 1 / (1 + (squared / (width * width)) ** 2)


@njit(cache=True, nogil=True, fastmath=True)
def matches(lines: Lines, points: np.ndarray, rotation: np.ndarray, placement: np.ndarray) -> np.ndarray:
    """A row a contour point: its column and row in the maps, its nearness, its segment and its fit."""
    found = np.empty((len(points), 5))
    for i in range(len(points)):
        x, y, magnification = project_point(points[i], rotation, placement)
        direction = direction_of(dot(rotation[0], points[i, 3:]), dot(rotation[1], points[i, 3:]))
        k, squared = _match(lines, x, y, direction)
        found[i, 0], found[i, 1] = (x - lines.corner[0]) * SCALE, (y - lines.corner[1]) * SCALE
        found[i, 2], found[i, 3], found[i, 4] = magnification * placement[2], k, _fit(squared, TOLERANCE)
    return found


@njit(cache=True, nogil=True, fastmath=True)
def align(
    lines: Lines,
    points: np.ndarray,
    widths: np.ndarray,
    damping: np.ndarray,
    rotation: np.ndarray,
    placement: np.ndarray,
    stretch: np.ndarray,
) -> float:
    """One step of ICP for each kernel width, in place. Returns the mean fit afterwards.

    `points` are on the shape as `stretch` has it at the start. `damping` is per contour point, for the
    camera's seven parameters and then the stretch; a huge one holds its parameter.
    """
    points, directions = points.copy(), np.empty(len(points), np.int64)
    system, row, camera_step = np.empty((10, 11)), np.empty(11), np.empty(7)
    for i in range(len(points)):
        directions[i] = direction_of(dot(rotation[0], points[i, 3:]), dot(rotation[1], points[i, 3:]))
    for width in widths:
        system[:] = 0
        for i in range(len(points)):
            point = points[i]
            x, y, magnification = project_point(point, rotation, placement)
            k, squared = _match(lines, x, y, directions[i])
            if squared < 9 * width * width:
                u, v, weight = lines.points[k, 2], lines.points[k, 3], _fit(squared, width)
                a, b, c = dot(rotation[0], point), dot(rotation[1], point), dot(rotation[2], point)
                row[10] = (
                    u * lines.points[k, 0]
                    + v * lines.points[k, 1]
                    - jacobian_row(a, b, c, placement, u, v, row)
                )
                for axis in range(3):
                    along = u * rotation[0, axis] + v * rotation[1, axis]
                    row[7 + axis] = along * point[axis] * placement[2] * magnification
                for j in range(10):
                    for n in range(11):
                        system[j, n] += weight * row[j] * row[n]
        for j in range(10):
            system[j, j] += damping[min(j, 7)] * len(points)
        for axis in range(3):
            system[7 + axis, 7 + axis] += STRETCH_STIFFNESS * len(points)
            system[7 + axis, 10] += STRETCH_STIFFNESS * len(points) * (1 - stretch[axis])
        step = np.linalg.solve(system[:, :10].copy(), system[:, 10].copy())
        camera_step[:] = step[:7]
        apply_step(camera_step, rotation, placement, rotation, placement)
        for axis in range(3):
            factor = min(max(1 + step[7 + axis], 0.9), 1.1)
            stretch[axis] *= factor
            points[:, axis] *= factor
    total = 0.0
    for i in range(len(points)):
        x, y, _ = project_point(points[i], rotation, placement)
        total += _fit(_match(lines, x, y, directions[i])[1], TOLERANCE)
    return total / len(points)


@njit(cache=True, nogil=True, fastmath=True)
def slide(
    lines: Lines, worth: np.ndarray, points: np.ndarray, rotation: np.ndarray, placements: np.ndarray
) -> np.ndarray:
    """The mean fit at each of many placements, loosely judged. `worth` weights each drawn segment."""
    fits = np.zeros(len(placements))
    for i in range(len(points)):
        direction = direction_of(dot(rotation[0], points[i, 3:]), dot(rotation[1], points[i, 3:]))
        a, b, c = dot(rotation[0], points[i]), dot(rotation[1], points[i]), dot(rotation[2], points[i])
        for n in range(len(placements)):
            zoom = placements[n, 2]
            magnification = 1 / max(1 + zoom * placements[n, 3] * c, 0.01)
            x, y = (
                (placements[n, 0] + zoom * a) * magnification,
                (placements[n, 1] + zoom * b) * magnification,
            )
            k, squared = _match(lines, x, y, direction)
            fits[n] += worth[k] * _fit(squared, SLIDING_TOLERANCE)
    return fits / max(len(points), 1)
