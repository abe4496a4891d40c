"""Finds the faces of one mesh on another mesh of the same surface, in the same frame.

A k-d tree gives the face with the nearest centre. Where the centres do not coincide, the nearest few
triangles are compared by their distance from the centre. Corners are then given as barycentric weights.
"""

import numpy as np
import scipy

from ..mesh.triangles import Mesh

CANDIDATES = 8  # faces
BATCH = 50_000  # faces at a time, to bound memory


def locate_faces(mesh: Mesh, other: Mesh) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each face: the face of `other` under its centre, the distance to it, and (3, 3) weights that
    give its corners from that face's corners."""
    tree = scipy.spatial.KDTree(other.centroids, balanced_tree=False, compact_nodes=False)
    distances, found = tree.query(mesh.centroids, workers=-1)
    weights = np.empty((len(found), 3, 3), np.float32)
    for start in range(0, len(found), BATCH):
        batch = np.arange(start, min(start + BATCH, len(found)))
        # Where the triangles differ, the nearest centre may belong to the face next door.
        unsure = batch[distances[batch] ** 2 > 1e-3 * mesh.areas[batch]]
        if len(unsure):
            ranks = list(range(1, min(CANDIDATES, len(other.faces)) + 1))
            candidates = tree.query(mesh.centroids[unsure], ranks, workers=-1)[1]
            triangles, centres = other.vertices[other.faces[candidates]], mesh.centroids[unsure, None, None]
            inside = _weights(triangles, centres).clip(0)
            gaps = np.linalg.norm(inside / inside.sum(axis=-1, keepdims=True) @ triangles - centres, axis=-1)[
                ..., 0
            ]
            found[unsure], distances[unsure] = (
                candidates[np.arange(len(unsure)), gaps.argmin(axis=1)],
                gaps.min(axis=1),
            )
        weights[batch] = _weights(other.vertices[other.faces[found[batch]]], mesh.vertices[mesh.faces[batch]])
    return found, distances, weights


def _weights(triangles: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Barycentric weights (..., k, 3) of points (..., k, 3) in triangles (..., 3, 3)."""
    edges = triangles[..., 1:, :] - triangles[..., :1, :]
    along = (points - triangles[..., :1, :]) @ edges.swapaxes(-1, -2)
    gram = edges @ edges.swapaxes(-1, -2)
    a, b, c = gram[..., 0, 0, None], gram[..., 0, 1, None], gram[..., 1, 1, None]
    determinant = np.maximum(a * c - b * b, 1e-12 * a * c + 1e-300)
    u = (c * along[..., 0] - b * along[..., 1]) / determinant
    v = (a * along[..., 1] - b * along[..., 0]) / determinant
    return np.stack([1 - u - v, u, v], axis=-1)
