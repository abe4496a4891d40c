"""Priors on the rotation: manuals draw things standing or lying on a floor, seen from a little above.

`uprightness` is a bonus for ranking candidates. The other two are penalties that act during alignment.
"""

import numpy as np

from .contour_alignment import USUAL_INVERSE_FOCAL, Constraints

ELEVATION = 0.41  # radians; how far above the horizon a manual's camera usually is
ROLL_TOLERANCE, ELEVATION_TOLERANCE = 0.12, 0.4  # radians; either deviation halves the uprightness
FIRM_FOCAL_STIFFNESS = 1e5  # keeps the focal length near the usual one; see `Constraints` for the unit


def _up_scores(rotations: np.ndarray) -> np.ndarray:
    """How well each of the shape's +x, +y, +z, -x, -y and -z would serve as up, from 0 to 1."""
    x, y, z = np.moveaxis(np.concatenate([rotations, -rotations], axis=-1), -2, 0)
    return 1 / (1 + (x / ROLL_TOLERANCE) ** 2 + ((np.arctan2(-z, -y) - ELEVATION) / ELEVATION_TOLERANCE) ** 4)


def uprightness(rotations: np.ndarray) -> np.ndarray:
    """From 0 to 1. It is 1 if some axis of the shape points up, with no roll, at the usual elevation."""
    return _up_scores(rotations).max(axis=-1)


def upright_prior(rotation: np.ndarray) -> Constraints:
    """Pulls the axis that is most nearly up to the usual up. The shape may still rotate about it."""
    sign, axis = divmod(int(_up_scores(rotation).argmax()), 3)
    wanted, stiffness = np.zeros((2, 3, 3))
    wanted[:, axis] = np.array([0, -np.cos(ELEVATION), -np.sin(ELEVATION)]) * (1 - 2 * sign)
    stiffness[:, axis] = 10, 1, 1  # roll is held harder than elevation
    return Constraints(rotation=wanted, stiffness=stiffness, focal_stiffness=FIRM_FOCAL_STIFFNESS)


def rotation_prior(
    rotation: np.ndarray, stiffness: float, inverse_focal: float = USUAL_INVERSE_FOCAL
) -> Constraints:
    """Pulls towards a rotation: leaving it by an angle in radians costs `stiffness` * angle**2 of IoU.

    The focal length is held too. Off the page's middle, changing it changes the direction from which the
    piece is seen.
    """
    held = np.full((3, 3), float(stiffness))
    return Constraints(
        rotation=rotation.copy(),
        stiffness=held,
        inverse_focal=float(inverse_focal),
        focal_stiffness=3e4 * stiffness,
    )
