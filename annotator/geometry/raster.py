"""Draws a mesh on the CPU."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from .mesh import Mesh, unit


@njit(cache=True, nogil=True)
def draw_faces(points: np.ndarray, faces: np.ndarray, width: int, height: int) -> np.ndarray:
    """The nearest face at each pixel's centre, or -1. `points` are column, row and depth."""
    nearest = np.full((height, width), np.inf)
    picture = np.full((height, width), -1, np.int32)
    for f in range(len(faces)):
        a, b, c = points[faces[f, 0]], points[faces[f, 1]], points[faces[f, 2]]
        area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        if area == 0:
            continue
        left, right = max(min(a[0], b[0], c[0]) - 0.5, 0), min(max(a[0], b[0], c[0]) - 0.5, width - 1)
        top, bottom = max(min(a[1], b[1], c[1]) - 0.5, 0), min(max(a[1], b[1], c[1]) - 0.5, height - 1)
        if left > right or top > bottom:
            continue
        for row in range(int(np.ceil(top)), int(bottom) + 1):
            for column in range(int(np.ceil(left)), int(right) + 1):
                x, y = column + 0.5 - a[0], row + 0.5 - a[1]
                u = (x * (c[1] - a[1]) - y * (c[0] - a[0])) / area
                v = (y * (b[0] - a[0]) - x * (b[1] - a[1])) / area
                depth = a[2] + u * (b[2] - a[2]) + v * (c[2] - a[2])
                if u >= 0 and v >= 0 and u + v <= 1 and depth < nearest[row, column]:
                    nearest[row, column], picture[row, column] = depth, f
    return picture


def dollhouse(
    mesh: Mesh, face_colors: np.ndarray | None, width: int, height: int, eye: ArrayLike = (0.45, -0.6, 0.75)
) -> np.ndarray:
    """An RGBA picture from a direction, without the faces that turn away, so that a room is open."""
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
