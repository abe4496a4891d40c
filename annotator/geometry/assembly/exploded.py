"""Where each part waits before each step of an assembly, for playing it."""

import numpy as np

from ..mesh.triangles import Mesh, unit

TRAVEL = 0.35  # of the model's diagonal; how far a piece moves in the step that joins it
CONCENTRIC = 0.02  # of the diagonal; a piece whose middle is nearer to the other's comes from above
UP = np.array([0.0, 1, 0])


def exploded_offsets(parts: list[Mesh], steps: list[list[list[list[int]]]]) -> np.ndarray:
    """Each part's offset from its assembled place: before each step, and last after all of them.

    A step is a list of joins, a join a list of pieces, and a piece a list of parts. In a join the largest
    piece stays, and the others close in on it.
    """
    corners = np.array([(part.vertices.min(axis=0), part.vertices.max(axis=0)) for part in parts])
    diagonal = np.linalg.norm(np.ptp(corners, axis=(0, 1)))
    offsets = np.zeros((len(steps) + 1, len(parts), 3))
    for number, joins in enumerate(steps):
        for pieces in joins:
            still, *moving = sorted(pieces, key=lambda piece: -sum(parts[i].areas.sum() for i in piece))
            for piece in moving:
                away = _middle(corners[piece]) - _middle(corners[still])
                direction = unit(away) if np.linalg.norm(away) > CONCENTRIC * diagonal else UP
                offsets[: number + 1, piece] += direction * TRAVEL * diagonal
    return offsets


def _middle(corners: np.ndarray) -> np.ndarray:
    return (corners.min(axis=(0, 1)) + corners.max(axis=(0, 1))) / 2
