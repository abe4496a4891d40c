"""Renders the shape under a camera, to score it against a target and to find its visible contours.

The mesh is rasterised with a depth buffer into the target's window. The covered pixels give the IoU.
Neighbouring pixels give the contours: the outline where one of them is empty, and an inner edge where
their faces meet at a crease or a jump in depth. Samples of both are unprojected onto the shape, so that
`contour_alignment` can move the camera a little without rendering again.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ..mesh.raster import draw_over
from .levenberg_marquardt import dot
from .target import CORE, INSIDE, SPILL, Target

CREASE_COSINE = 0.85  # faces that meet at more than about 32 degrees are drawn with a line between them
MIN_CAMERA_DEPTH = 0.3  # of any vertex, as a share of the centre's depth; no manual looks from closer


class RenderMesh(NamedTuple):
    vertices: np.ndarray
    faces: np.ndarray
    planes: np.ndarray  # each face's normal and offset


@njit(cache=True, nogil=True, inline="always")
def project_point(
    point: np.ndarray, rotation: np.ndarray, placement: np.ndarray
) -> tuple[float, float, float]:
    """A point's x and y from the page's middle, and its magnification relative to the shape's origin."""
    magnification = 1 / max(1 + placement[2] * placement[3] * dot(rotation[2], point), 0.01)
    x, y = (
        placement[0] + placement[2] * dot(rotation[0], point),
        placement[1] + placement[2] * dot(rotation[1], point),
    )
    return x * magnification, y * magnification, magnification


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def render(
    mesh: RenderMesh, target: Target, rotation: np.ndarray, placement: np.ndarray, samples: int
) -> tuple[float, np.ndarray, float, np.ndarray, float]:
    """Returns the IoU, points on the outline, its length, points on the inner edges, and their length.

    The IoU allows for occlusion: a pixel outside the mask adds only its spill cost to the union. It is 0,
    with no contours, if the shape leaves the window or comes too near the camera.

    Each contour has up to `samples` points. A point is a row of seven: its position (3) and the contour's
    normal (3) in the shape's axes, and the cost of covering the pixel beyond it. Lengths are in the page's
    pixels.
    """
    picture, faces, spans = target.picture, target.faces, target.spans
    height, width = faces.shape
    points = np.empty((len(mesh.vertices), 3))
    for i in range(len(points)):
        x, y, magnification = project_point(mesh.vertices[i], rotation, placement)
        x, y = (x - target.corner[0]) * target.scale, (y - target.corner[1]) * target.scale
        if not (
            3 < x < width - 3
            and 3 < y < height - 3
            and magnification < 1 / MIN_CAMERA_DEPTH
            and placement[2] > 0
        ):
            return 0.0, np.zeros((0, 7)), 0.0, np.zeros((0, 7)), 0.0
        points[i, 0], points[i, 1], points[i, 2] = x, y, -magnification
    draw_over(points, mesh.faces, target.nearest, faces, spans)

    intersection = spilt = 0.0
    for row in range(height):
        for column in range(np.uint32(spans[row, 0]), np.uint32(spans[row, 1])):
            if faces[row, column] >= 0:
                intersection += picture[row, column, INSIDE]
                spilt += picture[row, column, SPILL]
    outline, outline_length, edges, edges_length = np.zeros((0, 7)), 0.0, np.zeros((0, 7)), 0.0
    if samples:
        outer, inner = _contour_pixels(mesh, target, rotation, placement)
        outline, outline_length = _contour_points(mesh, target, rotation, placement, outer, samples)
        edges, edges_length = _contour_points(mesh, target, rotation, placement, inner, samples)
    for row in range(height):  # clears the buffers for the next rendering
        if spans[row, 1]:
            faces[row, spans[row, 0] : spans[row, 1]] = -1
            target.nearest[row, spans[row, 0] : spans[row, 1]] = np.inf
            spans[row, 0], spans[row, 1] = width, 0
    return (
        intersection / (target.area * target.scale**2 + spilt),
        outline,
        outline_length,
        edges,
        edges_length,
    )


@njit(cache=True, nogil=True, inline="always")
def _unproject(
    target: Target,
    rotation: np.ndarray,
    placement: np.ndarray,
    x: float,
    y: float,
    magnification: float,
    point: np.ndarray,
) -> None:
    """Fills `point` with the point of the shape that is drawn at (x, y) of the target's window."""
    x = ((x / target.scale + target.corner[0]) / magnification - placement[0]) / placement[2]
    y = ((y / target.scale + target.corner[1]) / magnification - placement[1]) / placement[2]
    z = (1 / magnification - 1) / (placement[2] * placement[3])
    for k in range(3):
        point[k] = rotation[0, k] * x + rotation[1, k] * y + rotation[2, k] * z


@njit(cache=True, nogil=True)
def _contour_pixels(
    mesh: RenderMesh, target: Target, rotation: np.ndarray, placement: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of neighbouring pixels on either side of the outline, and of an inner edge.

    A pair is (row, column, row, column), with the pixel nearer to the camera first.
    """
    faces, nearest, spans, planes = target.faces, target.nearest, target.spans, mesh.planes
    most = 2 * np.maximum(spans[:, 1] - spans[:, 0] + 1, 0).sum() + 1
    outer, inner = np.empty((2 * most, 4), np.int16), np.empty((most, 4), np.int16)
    outers = inners = 0
    point, step = np.empty(3), 1.5 / (placement[2] * target.scale)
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
                    # Nearly parallel faces have a line between them only where the depth jumps.
                    if abs(dot(planes[face], planes[other])) > CREASE_COSINE:
                        _unproject(target, rotation, placement, c + 0.5, r + 0.5, -nearest[r, c], point)
                        if abs(dot(planes[face], point) - planes[face, 3]) < step:
                            continue
                    k = 2 * (nearest[r, c] < nearest[row, column])
                    inner[inners, k], inner[inners, k + 1] = row, column
                    inner[inners, 2 - k], inner[inners, 3 - k] = r, c
                    inners += 1
    return outer[:outers], inner[:inners]


@njit(cache=True, nogil=True)
def _contour_points(
    mesh: RenderMesh,
    target: Target,
    rotation: np.ndarray,
    placement: np.ndarray,
    crossings: np.ndarray,
    samples: int,
) -> tuple[np.ndarray, float]:
    """Samples pairs of pixels as contour points, in the form that `render` describes, with the length."""
    faces, nearest = target.faces, target.nearest
    count = min(samples, len(crossings))
    points, point = np.empty((count, 7)), np.empty(3)
    for i in range(count):
        k = int((i + i * 0.618 % 1) * len(crossings) / count)
        row, column, r, c = crossings[k, 0], crossings[k, 1], crossings[k, 2], crossings[k, 3]
        x, y = (column + c + 1) / 2, (row + r + 1) / 2
        _unproject(target, rotation, placement, x, y, -nearest[row, column], points[i])
        other = faces[r, c]
        u, v = 0.01 * (c - column), 0.01 * (r - row)
        near_plane, far_plane = mesh.planes[faces[row, column]], mesh.planes[max(other, 0)]
        for a in range(max(row, r) - 2, min(row, r) + 3):  # the normal points to the pixels beyond the line
            for b in range(max(column, c) - 2, min(column, c) + 3):
                face = faces[a, b]
                is_beyond = face < 0
                if other >= 0 and face >= 0:
                    _unproject(target, rotation, placement, b + 0.5, a + 0.5, -nearest[a, b], point)
                    is_beyond = abs(dot(far_plane, point) - far_plane[3]) < abs(
                        dot(near_plane, point) - near_plane[3]
                    )
                if is_beyond:
                    weight = 1 / (0.5 + (b + 0.5 - x) ** 2 + (a + 0.5 - y) ** 2)
                    u, v = u + (b + 0.5 - x) * weight, v + (a + 0.5 - y) * weight
        length = max(np.sqrt(u * u + v * v), 1e-9)
        for axis in range(3):
            points[i, 3 + axis] = (rotation[0, axis] * u + rotation[1, axis] * v) / length
        points[i, 6] = target.picture[r, c, INSIDE] + target.picture[r, c, SPILL]
    # Over all directions, a line of unit length separates 4 / pi pairs of pixels.
    return points, len(crossings) * np.pi / 4 / target.scale
