"""Which photos show some faces best.

A photo scores by how many pixels it spends on points of the faces that nothing hides, by how much of them it
holds and how near its middle, and by its sharpness. Rays are cast only while a photo can still win.
"""

from dataclasses import dataclass

import numpy as np

from ..mesh.rays import cast
from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh
from ..reconstruction.cameras import Camera
from .rendering import NEAR

POINTS = 48
BATCH = 24  # photos whose rays are cast at once
SKIN = 0.02  # metres; what is this close before a point is its own rough surface
SAME_PLACE = 0.2  # as a share of the distance to the thing
CONTENDERS = 3  # times as many as are wanted, so that some are from different places
SHARPNESS_SIDE = 640  # pixels


@dataclass(frozen=True)
class Sighting:
    photo: int
    bounds: list[float]  # left, top, right and bottom of the points, in pixels


def sharpness(photo: np.ndarray) -> float:
    """One minus the blur effect of Crete et al.: the share of its contrast that more blur would take away."""
    import cv2

    scale = min(SHARPNESS_SIDE / max(photo.shape), 1)
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).astype(np.float32)
    shares = []
    for axis, window in enumerate(((1, 9), (9, 1))):
        steps, softer = (np.abs(np.diff(each, axis=axis)) for each in (grey, cv2.blur(grey, window)))
        shares.append(
            np.sum(steps * (steps - softer).clip(0)) / max(np.sum(steps**2), 1e-9)
        )  # edges count most
    return float(min(shares))


def best_photos(
    mesh: Mesh, faces: np.ndarray, cameras: list[Camera], sharpnesses: np.ndarray, most: int
) -> list[Sighting]:
    points, normals = sample(mesh, POINTS if len(faces) > 1 else 1, faces)
    seen = np.array([camera.project(points) for camera in cameras])
    eyes, size = np.array([camera.pose[:3, 3] for camera in cameras]), np.array(cameras[0].size)
    rays = points - eyes[:, None]
    distances = np.linalg.norm(rays, axis=2).clip(NEAR)
    off_middle = np.abs(2 * seen[..., :2] / size - 1).max(axis=2)
    is_inside = (off_middle < 1) & (seen[..., 2] > NEAR)
    facing = np.abs((rays * normals).sum(axis=2)) / distances
    worth = is_inside * (0.2 + facing) * (1 - 0.6 * off_middle.clip(0, 1) ** 2) / distances.clip(0.3)
    worth *= (is_inside.mean(axis=1) * (sharpnesses + 1e-3) ** 2)[:, None]

    hopes, scores = worth.sum(axis=1), np.zeros(len(cameras))
    waiting, everything = np.argsort(-hopes)[: np.count_nonzero(hopes)], np.ones(len(mesh.faces), bool)
    while len(waiting) and np.count_nonzero(scores > hopes[waiting[0]]) < CONTENDERS * most:
        batch, waiting = waiting[:BATCH], waiting[BATCH:]
        starts = eyes[batch, None] + rays[batch] * (NEAR / distances[batch, :, None])
        steps = rays[batch] * (1 - (NEAR + SKIN) / distances[batch, :, None])
        scores[batch] = (worth[batch] * np.isinf(cast(mesh, everything, starts, steps))).sum(axis=1)

    def is_new(photo: int, others: list[int]) -> bool:
        gaps = np.linalg.norm(eyes[others] - eyes[photo], axis=1)
        return bool((gaps > SAME_PLACE * distances[photo].mean()).all())

    ranked, chosen = (
        np.argsort(-scores)[: min(np.count_nonzero(scores), CONTENDERS * most)].tolist(),
        list[int](),
    )
    for photo in ranked:
        chosen += [photo] * is_new(photo, chosen)
    pixels = {photo: seen[photo, is_inside[photo], :2] for photo in [*dict.fromkeys(chosen + ranked)][:most]}
    return [
        Sighting(photo, [*at.min(axis=0).tolist(), *at.max(axis=0).tolist()]) for photo, at in pixels.items()
    ]
