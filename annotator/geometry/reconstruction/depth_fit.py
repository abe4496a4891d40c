"""How far a mesh lies from the depth that was measured of it."""

import numpy as np

from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh

SAMPLES, ROUNDS = 4000, 12
NEAR = 0.1  # metres
LEAST_NEAR = 0.25  # the share of the mesh that must be near the depth
SPREAD = 0.01  # metres from its plane at which a match's weight is halved
FIRM = 0.15  # of the surface must face a direction for it to move that way, so that a flat mesh cannot slide


def shift_onto(mesh: Mesh, depth_points: np.ndarray) -> np.ndarray | None:
    """By point-to-plane ICP, for a shift alone. None if the mesh is somewhere else altogether."""
    from scipy.spatial import KDTree

    (points, normals), tree, shift = sample(mesh, SAMPLES), KDTree(depth_points), np.zeros(3)
    for _ in range(ROUNDS):
        distances, nearest = tree.query(points + shift, distance_upper_bound=NEAR)
        if np.mean(is_near := np.isfinite(distances)) < LEAST_NEAR:
            return None
        own = normals[is_near]
        gaps = np.sum((depth_points[nearest[is_near]] - points[is_near] - shift) * own, axis=1)
        weighted = own.T / (1 + (gaps / max(SPREAD, float(np.median(np.abs(gaps))))) ** 2)
        system = weighted @ own
        sizes, directions = np.linalg.eigh(system)
        firm = directions[:, sizes > FIRM * sizes.sum()]
        shift += firm @ np.linalg.solve(firm.T @ system @ firm, firm.T @ weighted @ gaps)
    return shift
