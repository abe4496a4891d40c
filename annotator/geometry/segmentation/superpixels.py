"""A mesh summed up by its finest segments, which is enough for reasoning about whole objects."""

from dataclasses import dataclass

import numpy as np

from ..mesh.triangles import Mesh, unit
from .segments import segment

# Brightness and two opponent colours, of log RGB: there a change of lighting is nearly a shift.
OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]], np.float32)
LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 24)


@dataclass
class Patches:
    of_face: np.ndarray
    areas: np.ndarray
    centroids: np.ndarray
    normals: np.ndarray
    tones: np.ndarray

    def __len__(self) -> int:
        return len(self.areas)


def face_tones(mesh: Mesh, face_colors: np.ndarray | None = None) -> np.ndarray:
    """Zero for a mesh without colours. `face_colors`, from a texture for example, replaces the mesh's."""
    colors = mesh.face_colors if face_colors is None else face_colors
    return np.zeros(mesh.faces.shape, np.float32) if colors is None else LOG_LEVELS[colors] @ OPPONENTS.T


def group_sums(groups: np.ndarray, values: np.ndarray, weights: np.ndarray, count: int = 0) -> np.ndarray:
    return np.stack([np.bincount(groups, column * weights, count) for column in values.T], axis=1)


def most_common(groups: np.ndarray, values: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` groups, the value that weighs most in it; 0 for an empty one."""
    base, best = values.max(initial=0) + 1, np.zeros(count, np.int64)
    keys, members = np.unique(groups.astype(np.int64) * base + values, return_inverse=True)
    owners, winners = np.divmod(keys[np.argsort(np.bincount(members, weights))], base)
    best[owners] = winners  # the last one written, which is the heaviest, stays
    return best


def summarise(mesh: Mesh, tones: np.ndarray, segments: np.ndarray | None = None) -> Patches:
    of_face = segment(mesh)[0] if segments is None else segments
    of_face = (np.cumsum(np.bincount(of_face) > 0) - 1).astype(np.int32)[of_face]  # with no gaps
    weights = mesh.areas + 1e-12
    areas = np.bincount(of_face, weights)
    centroids, normals, means = (
        group_sums(of_face, values, weights) / areas[:, None]
        for values in (mesh.centroids, mesh.normals, tones)
    )
    return Patches(of_face, areas, centroids, unit(normals), means)
