"""Chooses the photo that each face takes its texture from, by greedy set cover.

1. Render a depth buffer for each camera, to find the faces that it sees. A view's quality is higher where
   the face is near, seen head on, central, and clear of occluding edges.
2. Take the view that is good for the most faces that are left, and give it all of those. Repeat. Every
   change of view is a seam, so a few large charts are better than each face's best view.
3. Give the remaining faces a neighbour's view, or else their own best.
"""

import heapq
from collections.abc import Iterable

import cv2
import numpy as np
from numba import njit

from ..mesh.raster import draw_faces
from ..mesh.topology import components
from ..mesh.triangles import Mesh, unit
from .cameras import Camera

DEPTH_WIDTH = 320  # pixels, of the picture that tells what is hidden
GOOD_SHARE = 0.45  # a view is good for a face if it has this share of the quality of the face's best view
SMALLEST_CHART = 40  # faces
OCCLUSION_TOLERANCE = 0.03  # metres; a face that lies further behind the depth buffer is hidden


def choose_views(mesh: Mesh, cameras: Iterable[Camera]) -> np.ndarray:
    """A camera's number for each face, or -1 where none sees it."""
    normals = unit(mesh.vertex_normals()[mesh.faces].sum(axis=1))
    best, best_view = np.zeros(len(mesh.faces), np.float32), np.full(len(mesh.faces), -1)
    visible = []
    for number, camera in enumerate(cameras):
        faces, qualities = _visible_faces(mesh, normals, camera)
        is_better = qualities > best[faces]
        best[faces[is_better]], best_view[faces[is_better]] = qualities[is_better], number
        visible.append((faces, qualities))

    chosen = np.full(len(mesh.faces), -1)
    queue = [(-len(faces), number) for number, (faces, _) in enumerate(visible)]
    heapq.heapify(queue)
    while queue:
        number = heapq.heappop(queue)[1]
        faces, qualities = visible[number]
        is_free, shares = chosen[faces] < 0, qualities / best[faces]
        good = faces[is_free & (shares >= GOOD_SHARE)]
        if queue and len(good) < -queue[0][0]:
            heapq.heappush(queue, (-len(good), number))
        elif len(good) >= SMALLEST_CHART:
            chosen[_chart_faces(mesh, good, faces[is_free & (shares >= GOOD_SHARE / 4)])] = number
    _join_neighbours(mesh, chosen, [faces for faces, _ in visible])
    return np.where(chosen < 0, best_view, chosen)


def _visible_faces(mesh: Mesh, normals: np.ndarray, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """The faces that a camera sees whole, and how well."""
    width, height = DEPTH_WIDTH, max(1, DEPTH_WIDTH * camera.size[1] // camera.size[0])
    points = camera.resized((width, height)).project(mesh.vertices)
    faces, is_whole, centres = _in_view(points, mesh.faces, width, height)
    nearest = draw_faces(points, mesh.faces[faces], width, height)
    depths = np.append(centres[:, 2], np.inf).astype(np.float32)[nearest]
    faces, centres = faces[is_whole], centres[is_whole]
    pixels = centres[:, 1].astype(int), centres[:, 0].astype(int)
    facing = np.einsum("ij,ij->i", unit(camera.pose[:3, 3] - mesh.centroids[faces]), normals[faces])
    is_seen = (facing > 0.05) & (centres[:, 2] < depths[pixels] + OCCLUSION_TOLERANCE)
    # Poses are never exact, so beside an outline a photo may show what stands in front.
    is_clear = centres[:, 2] < cv2.erode(depths, np.ones((9, 9), np.uint8))[pixels] + 0.12 * centres[:, 2]
    off_centre = ((centres[:, :2] / (width, height) - 0.5) ** 2).sum(axis=1)
    qualities = facing / np.maximum(centres[:, 2], 0.5) * (1 - off_centre) * np.where(is_clear, 1, 0.1)
    return faces[is_seen], qualities[is_seen].astype(np.float16)


@njit(cache=True, nogil=True)
def _in_view(
    points: np.ndarray, faces: np.ndarray, width: int, height: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The faces with a corner in the picture, whether all three are, and their centres."""
    found, is_whole = np.empty(len(faces), np.int32), np.empty(len(faces), np.bool_)
    centres, count = np.empty((len(faces), 3)), 0
    for face in range(len(faces)):
        inside = ahead = 0
        for k in range(3):
            corner = faces[face, k]
            ahead += points[corner, 2] > 0.05
            inside += 1 <= points[corner, 0] < width - 1 and 1 <= points[corner, 1] < height - 1
        if inside and ahead == 3:
            found[count], is_whole[count] = face, inside == 3
            for k in range(3):
                a, b, c = points[faces[face, 0], k], points[faces[face, 1], k], points[faces[face, 2], k]
                centres[count, k] = (a + b + c) / 3
            count += 1
    return found[:count], is_whole[:count], centres[:count]


def _chart_faces(mesh: Mesh, good: np.ndarray, fair: np.ndarray) -> np.ndarray:
    """The good faces without their specks, and with fair ones to fill their holes."""
    is_fair, taken = np.zeros((2, len(mesh.faces)), bool)
    is_fair[fair] = taken[good] = True
    pairs = mesh.pairs[is_fair[mesh.pairs[:, 0]] & is_fair[mesh.pairs[:, 1]]]
    component = components(pairs[taken[pairs].all(axis=1)], len(taken))
    taken &= np.bincount(component)[component] >= SMALLEST_CHART
    for _ in range(3):
        taken[pairs[taken[pairs].any(axis=1)]] = True
    return taken


def _join_neighbours(mesh: Mesh, chosen: np.ndarray, seen: list[np.ndarray]) -> None:
    """A face that is left over takes a neighbour's view, if that sees it."""
    is_left = chosen < 0
    visible = np.concatenate(
        [number * len(chosen) + faces[is_left[faces]].astype(np.int64) for number, faces in enumerate(seen)]
    )
    pairs = np.concatenate([mesh.pairs, mesh.pairs[:, ::-1]])
    for _ in range(6 if len(visible) else 0):
        pairs = pairs[chosen[pairs[:, 0]] < 0]
        faces, views = pairs[:, 0], chosen[pairs[:, 1]]
        wanted = views * len(chosen) + faces
        is_seen = visible[np.searchsorted(visible, wanted).clip(max=len(visible) - 1)] == wanted
        chosen[faces[is_seen]] = views[is_seen]
