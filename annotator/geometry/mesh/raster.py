"""Draws a mesh on the CPU, by scanline rasterisation with a depth buffer.

The input is vertices that are already projected to pixels, and the output is the face seen at each pixel.
Each triangle's corners are sorted by row. Each row is then filled between two edges, with depth interpolated
linearly, wherever the triangle is nearer than what is there.
"""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from .triangles import Mesh, unit

SEAM = 1e-9  # pixels; rounding must not open a crack between two faces


@njit(cache=True, nogil=True)
def draw_faces(points: np.ndarray, faces: np.ndarray, width: int, height: int) -> np.ndarray:
    """The nearest face at each pixel's centre, or -1. `points` are column, row and depth."""
    picture = np.full((height, width), -1, np.int32)
    draw_over(points, faces, np.full((height, width), np.inf), picture, np.zeros((height, 2), np.int32))
    return picture


@njit(cache=True, nogil=True)
def draw_over(
    points: np.ndarray, faces: np.ndarray, nearest: np.ndarray, picture: np.ndarray, spans: np.ndarray
) -> None:
    """Draws in place, and widens each row's span (first column, last column plus one) to what it drew."""
    height, width = picture.shape
    for f in range(len(faces)):
        a, b, c = faces[f, 0], faces[f, 1], faces[f, 2]
        if points[a, 1] > points[b, 1]:
            a, b = b, a
        if points[b, 1] > points[c, 1]:
            b, c = c, b
        if points[a, 1] > points[b, 1]:
            a, b = b, a
        x, y, z = points[a, 0] - 0.5, points[a, 1] - 0.5, points[a, 2]
        top, bottom = np.ceil(max(y, 0.0)), min(points[c, 1] - 0.5, height - 1.0)
        if not top <= bottom:
            continue
        bx, by, bz = points[b, 0] - 0.5 - x, points[b, 1] - 0.5 - y, points[b, 2] - z
        cx, cy, cz = points[c, 0] - 0.5 - x, points[c, 1] - 0.5 - y, points[c, 2] - z
        area = bx * cy - by * cx
        if not abs(area) > 0:
            continue
        # The depth's gradient, then the slopes of the edges a-c, a-b and b-c, in columns per row.
        across, down = (bz * cy - by * cz) / area, (bx * cz - bz * cx) / area
        long, upper, lower = cx / cy, bx / by if by else 0.0, (cx - bx) / (cy - by) if cy > by else 0.0
        for row in range(int(top), int(bottom) + 1):
            v = row - y
            one, other = x + v * long, x + (v * upper if v < by else bx + (v - by) * lower)
            left, right = np.ceil(max(min(one, other) - SEAM, 0.0)), min(max(one, other) + SEAM, width - 1.0)
            if not left <= right:
                continue
            first, end = int(left), int(right) + 1
            spans[row, 0], spans[row, 1] = min(spans[row, 0], first), max(spans[row, 1], end)
            for column in range(np.uint32(first), np.uint32(end)):
                depth = z + v * down + (column - x) * across
                if depth < nearest[row, column]:
                    nearest[row, column], picture[row, column] = depth, f


def dollhouse(
    mesh: Mesh, face_colors: np.ndarray | None, width: int, height: int, eye: ArrayLike = (0.45, -0.6, 0.75)
) -> np.ndarray:
    """An orthographic RGBA picture from `eye`, without the back faces, so that one sees into a room."""
    toward = unit(eye)
    right = unit(np.cross([0, 0, 1], toward))
    points = mesh.vertices @ np.array([right, np.cross(right, toward), -toward]).T
    facing = mesh.normals @ toward.astype(np.float32)
    shown = np.flatnonzero(facing > 0) if (facing > 0).any() else np.arange(len(facing))
    outline = points[mesh.faces[shown[:: max(1, len(shown) // 50_000)]].ravel(), :2]
    low, high = outline.min(axis=0), outline.max(axis=0)
    zoom = 0.94 * min((width, height) / np.maximum(high - low, 1e-12))
    points[:, :2] = (points[:, :2] - (low + high) / 2) * zoom + (width / 2, height / 2)

    picture = draw_faces(points, mesh.faces[shown], width, height)
    seen = shown[picture]
    light = np.abs(mesh.normals[seen] @ unit([0.3, -0.5, 0.8]))[..., None]
    colors = 205 * (0.45 + 0.55 * light) if face_colors is None else face_colors[seen] * (0.8 + 0.25 * light)
    rgb = np.broadcast_to(colors.clip(0, 255), (height, width, 3))
    return np.dstack([rgb, (picture >= 0) * 255]).astype(np.uint8)
