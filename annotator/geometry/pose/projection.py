"""Rasterises a piece under a finished pose: its silhouette for the IoU, and a shaded overlay for the page.

Unlike `rendering`, which serves the search, it draws the full mesh and makes no allowance for occlusion.
"""

import numpy as np
from numba import njit

from ..mesh.raster import draw_faces
from ..mesh.triangles import Mesh
from .keypoints import Pose

OVERLAY_PIXELS = 400_000  # a small piece's overlay is enlarged towards this many, up to four times a side
EDGE_COSINE = 0.8  # the overlay draws a line between faces that meet at more than about 37 degrees


def _draw(mesh: Mesh, pose: Pose, shape: tuple[int, int], most: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The faces seen in the piece's part of the page, and that part: left, top, right, bottom.

    With `most`, the picture is enlarged to about that many pixels.
    """
    points = pose.project(mesh.vertices)
    ahead = points[:, 2] > 1e-9
    faces = mesh.faces if ahead.all() else mesh.faces[ahead[mesh.faces].all(axis=1)]
    size = np.array(shape[::-1])
    low = (np.array([points[:, 0].min(), points[:, 1].min()]) - 2).clip(0, size - 1).astype(int)
    high = (np.array([points[:, 0].max(), points[:, 1].max()]) + 3).clip(low + 1, size).astype(int)
    scale = int(np.clip(np.sqrt(most / np.prod(high - low)), 1, 4))
    points[:, :2] = (points[:, :2] - low) * scale
    points[:, 2] = -1 / np.maximum(points[:, 2], 1e-9)  # this, unlike depth, is linear across a face
    return draw_faces(points, faces, *((high - low) * scale).tolist()), np.concatenate([low, high])


def silhouette(mesh: Mesh, pose: Pose, shape: tuple[int, int]) -> np.ndarray:
    seen, (left, top, right, bottom) = _draw(mesh, pose, shape)
    covered = np.zeros(shape, bool)
    covered[top:bottom, left:right] = seen >= 0
    return covered


def iou(a: np.ndarray, b: np.ndarray) -> float:
    """The intersection over union of two masks."""
    return int(np.count_nonzero(a & b)) / max(int(np.count_nonzero(a | b)), 1)


def overlay(mesh: Mesh, pose: Pose, shape: tuple[int, int]) -> tuple[np.ndarray, list[int]]:
    """Opacities that show the piece's shading and edges, and where on the page they belong."""
    seen, box = _draw(mesh, pose, shape, OVERLAY_PIXELS)
    return _shade(seen, mesh.normals, pose.extrinsic[:3, :3].T @ [0.3, 0.6, 0.74]), box.tolist()


@njit(cache=True, nogil=True)
def _shade(seen: np.ndarray, normals: np.ndarray, light: np.ndarray) -> np.ndarray:
    height, width = seen.shape
    picture = np.zeros((height, width), np.uint8)
    for y in range(height - 1):
        for x in range(width - 1):
            face = seen[y, x]
            if face >= 0:
                a, b, c = normals[face, 0], normals[face, 1], normals[face, 2]
                picture[y, x] = 130 - 80 * abs(a * light[0] + b * light[1] + c * light[2])
            for other in (seen[y, x + 1], seen[y + 1, x]):
                if other != face and (
                    min(face, other) < 0
                    or abs(a * normals[other, 0] + b * normals[other, 1] + c * normals[other, 2])
                    < EDGE_COSINE
                ):
                    picture[y, x] = 255
    return picture
