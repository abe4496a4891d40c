"""Scores which of a box's four sides is an object's front, by a weighted sum of heuristics.

From samples of the object: the front is the side that the scanner saw most, it is wide, tall parts stand
opposite it, and doors and drawers are on it. From rays cast into the room: it has free space before it, and
a wall behind.
"""

import numpy as np

from ..mesh.rays import cast
from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh

REACH = 2.5  # metres; more free space than this tells nothing more
USUAL_FRONT = np.array([0.0, -1.0, 0.0])  # for things with no front, such as a floor
RAY_LENGTH = 30  # metres
NEAR_WALL = 0.3  # metres; the evidence of a wall behind falls by a factor of e over this gap
LOWEST_BACKREST = 0.4  # metres that an object must be tall for its top to show where its back is


def front_scores(
    mesh: Mesh, selected: np.ndarray, body: Mesh, sides: np.ndarray, opening: np.ndarray | None
) -> np.ndarray:
    """How much each of four level directions looks like the front. `opening` are doors and drawers."""
    points, normals = sample(body, 1500)
    along = points @ sides.T
    depths = np.ptp(along, axis=0) + 1e-9
    places = (along - along.min(axis=0)) / depths * 2 - 1  # from -1 to 1 towards each side
    heights = points[:, 2] - points[:, 2].min()

    # A scanner sees the side that faces the room, so the seen surface leans toward the front.
    scores = 2.5 * sides @ normals.mean(axis=0)
    scores += 0.6 * np.log(np.roll(depths, 1) / depths).clip(-1.2, 1.2)  # fronts are wide
    scores += 0.05 * sides @ USUAL_FRONT
    if heights.max() < 0.1 * depths.min() and depths.min() > 1:  # a floor or a ceiling
        return scores

    top = heights > 0.75 * heights.max()
    if heights.max() > LOWEST_BACKREST and top.any():  # a backrest or a headboard stands at the back
        scores -= 2.5 * places[top].mean(axis=0) * (np.abs(places[top].mean(axis=0)) > 0.35)
    if opening is not None and opening.any():
        on_doors, facing = sample(mesh, 300, np.flatnonzero(opening))
        offset = ((on_doors @ sides.T).mean(axis=0) - along.min(axis=0)) / depths * 2 - 1
        scores += 3 * offset + 4 * sides @ facing.mean(axis=0)
    return scores + _room_scores(mesh, ~selected, points[::25], sides)


def _room_scores(mesh: Mesh, others: np.ndarray, points: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Higher for a side that has free space before it, and a wall close behind the object."""
    # Rays start at the object's own height, and above it, where only walls and tall things stand.
    raised = points + np.array([0, 0, np.ptp(points[:, 2]) + 0.25])
    starts = np.stack([points, raised])[:, :, None]
    along = points @ sides.T
    inside = along.max(axis=0) - along
    gaps = cast(mesh, others, starts, sides * RAY_LENGTH) * RAY_LENGTH - inside
    if np.isinf(gaps).all():
        return np.zeros(len(sides))
    # A ray that meets nothing has left the room, through the wall that the object hides, or a window.
    gaps = np.where(np.isinf(gaps), 0, gaps).clip(0, REACH)
    free = np.sqrt(gaps / REACH).mean(axis=1).mean(axis=0)
    backed = np.roll(np.exp(-np.quantile(gaps, 0.75, axis=1) / NEAR_WALL).mean(axis=0), 2)
    return 2 * free + 1.2 * backed
