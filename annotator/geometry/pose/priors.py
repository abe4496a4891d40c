"""What is likely before looking: manuals draw things standing or lying on a floor, from a little above."""

import numpy as np

from .contour_alignment import USUAL_NEARNESS, Ties

ELEVATION = 0.41  # radians
ROLL_SLACK, ELEVATION_SLACK = 0.12, 0.4
FIRM_FOCAL = 1e5


def _ways_up(turns: np.ndarray) -> np.ndarray:
    """How well each of the shape's axes, and then each one's opposite, would serve as up."""
    x, y, z = np.moveaxis(np.concatenate([turns, -turns], axis=-1), -2, 0)
    return 1 / (1 + (x / ROLL_SLACK) ** 2 + ((np.arctan2(-z, -y) - ELEVATION) / ELEVATION_SLACK) ** 4)


def uprightness(turns: np.ndarray) -> np.ndarray:
    """From 0 to 1."""
    return _ways_up(turns).max(axis=-1)


def levelling(turn: np.ndarray) -> Ties:
    """Holds the shape upright on the side that is most nearly its bottom now."""
    sign, axis = divmod(int(_ways_up(turn).argmax()), 3)
    wanted, firmness = np.zeros((2, 3, 3))
    wanted[:, axis] = np.array([0, -np.cos(ELEVATION), -np.sin(ELEVATION)]) * (1 - 2 * sign)
    firmness[:, axis] = 10, 1, 1
    return Ties(turn=wanted, firmness=firmness, focal=FIRM_FOCAL)


def holding(turn: np.ndarray, firmness: float, nearness: float = USUAL_NEARNESS) -> Ties:
    """Turning away from this by an angle costs `firmness` times its square.

    The focal length is held too, since off the page's middle it turns the line of sight.
    """
    held = np.full((3, 3), float(firmness))
    return Ties(turn=turn.copy(), firmness=held, nearness=float(nearness), focal=3e4 * firmness)
