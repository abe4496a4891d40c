"""The face and the depth at each pixel of a pinhole camera.

Faces outside the view are dropped by Cohen-Sutherland outcodes, those that cross the near plane are clipped
by Sutherland-Hodgman, and the rest go to the scanline rasteriser with -1/z as their depth, which is linear
across the picture.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ..mesh.raster import draw_over
from ..mesh.triangles import Mesh
from ..reconstruction.cameras import Camera

NEAR = 0.05  # metres
BEHIND = 16  # the outcode of a vertex before the near plane
OCCLUDER_GAP, OCCLUDER_SHARE = 0.1, 0.05  # metres, and of the depth: more than noise and drift explain


class View(NamedTuple):
    faces: np.ndarray  # -1 where there is none
    depth: np.ndarray  # metres, or infinity


def render(mesh: Mesh, camera: Camera) -> View:
    to_corner = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    matrix = to_corner @ camera.intrinsic @ np.linalg.inv(camera.pose)[:3]
    width, height = map(int, camera.size)
    points, whole, crossing = _projected(mesh.vertices, mesh.faces, matrix, width, height)
    faces = mesh.faces.take(whole, axis=0)
    if len(crossing):
        corners, fans = _clipped(mesh.vertices, mesh.faces[crossing], matrix)
        points, faces = np.concatenate([points, corners]), np.concatenate([faces, fans + len(points)])
    nearest, drawn = np.zeros((height, width)), np.full((height, width), -1, np.int32)
    draw_over(points, faces, nearest, drawn, np.zeros((height, 2), np.int32))
    numbers = np.concatenate([whole, crossing.repeat(2), [-1]], dtype=np.int32)
    with np.errstate(divide="ignore"):
        return View(numbers.take(drawn), 1 / np.abs(nearest, dtype=np.float32))


def visible_faces(mesh: Mesh, camera: Camera, depth: np.ndarray, depth_camera: Camera) -> np.ndarray:
    """Also -1 where the sensor saw something well before the mesh, such as a person walking past."""
    import cv2

    view = render(mesh, camera)
    farthest = cv2.dilate(np.where(depth > 0, depth, np.inf).astype(np.float32), np.ones((3, 3), np.uint8))
    limit = reprojected(farthest * (1 + OCCLUDER_SHARE) + OCCLUDER_GAP, depth_camera, camera, np.inf)
    view.faces[limit < view.depth] = -1
    return view.faces


def reprojected(picture: np.ndarray, source: Camera, target: Camera, outside: float) -> np.ndarray:
    """For two cameras with one pose. Each pixel takes the nearest one's value."""
    import cv2

    matrix = (target.intrinsic @ np.linalg.inv(source.intrinsic))[:2]
    return cv2.warpAffine(picture, matrix, target.size, flags=cv2.INTER_NEAREST, borderValue=(outside,))


@njit(cache=True, nogil=True)
def _projected(
    vertices: np.ndarray, faces: np.ndarray, matrix: np.ndarray, width: int, height: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each vertex's pixel and -1/z; the faces in view; and apart, those that cross the near plane."""
    points, codes = np.empty((len(vertices), 3)), np.empty(len(vertices), np.uint8)
    for v in range(len(vertices)):
        x, y, z = _homogeneous(matrix, vertices, v)
        codes[v] = (x < 0) + 2 * (x > width * z) + 4 * (y < 0) + 8 * (y > height * z) + BEHIND * (z < NEAR)
        scale = 1 / max(z, NEAR)
        points[v, 0], points[v, 1], points[v, 2] = x * scale, y * scale, -scale
    whole, crossing = np.empty(len(faces), np.int32), np.empty(len(faces), np.int32)
    wholes = crossings = 0
    for f in range(len(faces)):
        a, b, c = codes[faces[f, 0]], codes[faces[f, 1]], codes[faces[f, 2]]
        if a & b & c:
            continue
        if (a | b | c) & BEHIND:
            crossing[crossings] = f
            crossings += 1
        else:
            whole[wholes] = f
            wholes += 1
    return points, whole[:wholes], crossing[:crossings]


@njit(cache=True, nogil=True, inline="always")
def _homogeneous(matrix: np.ndarray, vertices: np.ndarray, v: int) -> tuple[float, float, float]:
    x, y, z = vertices[v, 0], vertices[v, 1], vertices[v, 2]
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
    )


@njit(cache=True, nogil=True)
def _clipped(vertices: np.ndarray, faces: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What lies beyond the near plane of each face, as projected corners and two triangles of them."""
    corners, fans = np.zeros((4 * len(faces), 3)), np.empty((2 * len(faces), 3), np.int32)
    for f in range(len(faces)):
        first = end = 4 * f
        for k in range(3):
            x, y, z = _homogeneous(matrix, vertices, faces[f, k])
            u, v, w = _homogeneous(matrix, vertices, faces[f, (k + 1) % 3])
            if z >= NEAR:
                corners[end, 0], corners[end, 1], corners[end, 2] = x / z, y / z, -1 / z
                end += 1
            if (z >= NEAR) != (w >= NEAR):
                share = (NEAR - z) / (w - z)
                corners[end, 0], corners[end, 1] = (x + share * (u - x)) / NEAR, (y + share * (v - y)) / NEAR
                corners[end, 2] = -1 / NEAR
                end += 1
        for k in range(2):
            fan = fans[2 * f + k]
            fan[0], fan[1], fan[2] = first, first + 1 + k, min(first + 2 + k, end - 1)
    return corners, fans
