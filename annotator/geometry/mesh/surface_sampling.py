"""Even samples of a surface, so that nothing depends on how finely it is meshed.

Faces are picked by systematic sampling of their cumulative area, and a point in each by the R2
low-discrepancy sequence. Nothing is random.
"""

import numpy as np

from .triangles import Mesh

# Multiples of these fill a square more evenly than random numbers do.
R2_STEP = np.array([0.7548776662466927, 0.5698402909980532])


def sample(mesh: Mesh, count: int, faces: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Points and their normals, on the listed faces or on all. The same every time."""
    points, chosen = sample_faces(mesh, count, np.arange(len(mesh.faces)) if faces is None else faces)
    return points, mesh.normals[chosen].astype(np.float64)


def sample_faces(mesh: Mesh, count: int, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points, and the face of each."""
    totals = np.cumsum(mesh.areas[faces])
    chosen = faces[np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])]
    weights = np.outer(np.arange(1, count + 1), R2_STEP) % 1
    weights = np.where(weights.sum(axis=1, keepdims=True) > 1, 1 - weights, weights)
    a, b, c = mesh.vertices[mesh.faces[chosen].T]
    return a + weights[:, :1] * (b - a) + weights[:, 1:] * (c - a), chosen
