"""Tells an object's front from its shape and from the room around it."""

import numpy as np

from ..mesh.rays import cast
from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh

REACH = 2.5  # metres; more free space than this tells nothing more
USUAL_FRONT = np.array([0.0, -1.0, 0.0])  # for things with no front, such as a floor


def front_scores(
    mesh: Mesh, selected: np.ndarray, body: Mesh, sides: np.ndarray, opening: np.ndarray | None
) -> np.ndarray:
    """How much each of four level directions looks like the front. `opening` are doors and drawers."""
    points, normals = sample(body, 1500)
    along = points @ sides.T
    depths = np.ptp(along, axis=0) + 1e-9
    places = (along - along.min(axis=0)) / depths * 2 - 1
    heights = points[:, 2] - points[:, 2].min()

    # A scanner sees the side that faces the room, so the seen surface leans toward the front.
    scores = 2.5 * sides @ normals.mean(axis=0)
    scores += 0.6 * np.log(np.roll(depths, 1) / depths).clip(-1.2, 1.2)  # fronts are wide
    scores += 0.05 * sides @ USUAL_FRONT
    if heights.max() < 0.1 * depths.min() and depths.min() > 1:
        return scores

    top = heights > 0.75 * heights.max()
    if heights.max() > 0.4 and top.any():  # a backrest, a headboard or a cistern stands at the back
        scores -= 2.5 * places[top].mean(axis=0) * (np.abs(places[top].mean(axis=0)) > 0.35)
    if opening is not None and opening.any():
        on_doors, facing = sample(mesh, 300, np.flatnonzero(opening))
        offset = ((on_doors @ sides.T).mean(axis=0) - along.min(axis=0)) / depths * 2 - 1
        scores += 3 * offset + 4 * sides @ facing.mean(axis=0)
    return scores + _room_scores(mesh, ~selected, points[::25], sides)


def _room_scores(mesh: Mesh, others: np.ndarray, points: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Toward free space, and away from a wall."""
    # Rays start at the object's own height, and above it, where only walls and tall things stand.
    raised = points + np.array([0, 0, np.ptp(points[:, 2]) + 0.25])
    starts = np.stack([points, raised])[:, :, None]
    along = points @ sides.T
    inside = along.max(axis=0) - along
    gaps = cast(mesh, others, starts, sides * 30) * 30 - inside
    if np.isinf(gaps).all():
        return np.zeros(len(sides))
    # A ray that meets nothing has left the room, through the wall that the object hides, or a window.
    gaps = np.where(np.isinf(gaps), 0, gaps).clip(0, REACH)
    free = np.sqrt(gaps / REACH).mean(axis=1).mean(axis=0)
    backed = np.roll(np.exp(-np.quantile(gaps, 0.75, axis=1) / 0.3).mean(axis=0), 2)
    return 2 * free + 1.2 * backed
