"""Superpixels: the finest segments of a mesh, each with its area and mean position, normal and colour.

A room of 600,000 faces has about 16,000 of them. They seldom cross an object's border, so smart select and
the search for walls work on superpixels instead of faces. Means are weighted by area.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from ..mesh.triangles import Mesh, unit


@dataclass
class Superpixels:
    of_face: np.ndarray  # each face's superpixel; the other arrays have a row for each superpixel
    areas: np.ndarray
    centroids: np.ndarray
    normals: np.ndarray
    log_colors: np.ndarray

    def __len__(self) -> int:
        return len(self.areas)


def group_sums(groups: np.ndarray, values: np.ndarray, weights: np.ndarray, count: int = 0) -> np.ndarray:
    """For each group, the weighted sum of its rows of `values`."""
    size = max(count, int(groups.max(initial=-1)) + 1)
    starts = np.arange(len(groups) + 1)
    return (
        scipy.sparse.csc_array((weights.astype(float, copy=False), groups, starts), (size, len(groups)))
        @ values
    )


def most_common(groups: np.ndarray, values: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` groups, the value that weighs most in it; 0 for an empty one."""
    base, best = values.max(initial=0) + 1, np.zeros(count, np.int64)
    keys, members = np.unique(groups.astype(np.int64) * base + values, return_inverse=True)
    owners, winners = np.divmod(keys[np.argsort(np.bincount(members, weights))], base)
    best[owners] = winners  # the last one written, which is the heaviest, stays
    return best


def build_superpixels(mesh: Mesh, log_colors: np.ndarray, segments: np.ndarray) -> Superpixels:
    """`segments` is the finest level of `segment(mesh)`."""
    of_face = (np.cumsum(np.bincount(segments) > 0) - 1).astype(np.int32)[segments]  # renumbered without gaps
    weights = mesh.areas + 1e-12
    areas = np.bincount(of_face, weights)
    centroids, normals, means = (
        group_sums(of_face, values, weights) / areas[:, None]
        for values in (mesh.centroids, mesh.normals, log_colors)
    )
    return Superpixels(of_face, areas, centroids, unit(normals), means)
