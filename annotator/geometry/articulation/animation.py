"""The joint that explains a part's animation."""

import numpy as np

from ..mesh.triangles import unit
from .joints import Joint

LEAST_TURN = np.radians(3)
ASTRAY = 0.2  # of the motion's size; with more left unexplained, it is no single hinge or slide


def joint_from_motions(motions: np.ndarray) -> Joint | None:
    """Each 4x4 matrix takes the part from where it is drawn, which is the joint's 0, to a later place."""
    from scipy.spatial.transform import Rotation

    motions = np.concatenate([np.eye(4)[None], motions])
    if not np.isfinite(motions).all() or (np.abs(np.linalg.det(motions) - 1) > 0.05).any():
        return None
    turns, shifts = Rotation.from_matrix(motions[:, :3, :3]).as_rotvec(), motions[:, :3, 3]
    is_hinge = np.linalg.norm(turns, axis=1).max() > LEAST_TURN
    _, sizes, directions = np.linalg.svd(turns if is_hinge else shifts, full_matrices=False)
    if sizes[0] < 1e-5 or sizes[1] > ASTRAY * sizes[0]:
        return None
    axis, origin = directions[0], np.zeros(3)
    values = np.unwrap(turns @ axis) if is_hinge else shifts @ axis
    if is_hinge:  # the points that no motion moves are its line
        origin = np.linalg.lstsq((np.eye(3) - motions[:, :3, :3]).reshape(-1, 3), shifts.ravel(), 0.3)[0]
    limits = float(values.min()), float(values.max())
    return Joint("rotation" if is_hinge else "translation", origin, unit(axis), limits)
