"""Guesses a mesh's up axis and unit, and tells whether it lies far from the origin.

The unit is whichever of metres, centimetres and millimetres gives the mesh a plausible size. For up, each of
the six axis directions is scored on samples of the surface, by how much it makes the mesh look like a room:
level and vertical surfaces, a floor at the bottom, furniture low down, and a usual height. The common axes,
and the one that the file's format declares, get a head start.
"""

from typing import Literal

import numpy as np

from .triangles import Mesh

Up = Literal["+x", "-x", "+y", "-y", "+z", "-z"]
# The rows are the stored directions that become X, Y and Z.
ROTATIONS: dict[Up, tuple[tuple[int, int, int], ...]] = {
    "+z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "-z": ((1, 0, 0), (0, -1, 0), (0, 0, -1)),
    "+y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "-y": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "+x": ((0, 0, -1), (0, 1, 0), (1, 0, 0)),
    "-x": ((0, 0, 1), (0, 1, 0), (-1, 0, 0)),
}
UP_PRIOR: dict[Up, float] = {"+z": 0.42, "+y": 0.4}  # added to the score; a declared axis gets 1 more
SMALLEST_ROOM = 1.5  # metres each way; anything smaller is judged by the priors alone
SAMPLES = 60_000
FAR = 1000.0  # metres from the origin, where single precision has steps of a tenth of a millimetre


def frame_matrix(up: Up, metres_per_unit: float) -> np.ndarray:
    """From stored coordinates to metres with Z up."""
    matrix = np.eye(4)
    matrix[:3, :3] = np.array(ROTATIONS[up]) * metres_per_unit
    return matrix


def local_origin(mesh: Mesh) -> np.ndarray:
    """What to subtract so that single precision can hold the mesh: its middle in whole metres, or zero."""
    middle = np.median(mesh.centroids[:: 1 + len(mesh.faces) // 10_000], axis=0).round() + 0.0
    return middle if np.abs(middle).max() > FAR else np.zeros(3)


def guess_frame(mesh: Mesh, declared_up: Up | None = None, in_metres: bool = False) -> tuple[Up, float]:
    """The up axis and the metres per unit. A file format's declared axis yields only to strong evidence."""
    marks = np.linspace(0, mesh.areas.sum(), SAMPLES + 2)[1:-1]
    faces = np.searchsorted(np.cumsum(mesh.areas), marks)
    points, normals = mesh.centroids[faces], mesh.normals[faces]
    extents = np.ptp(np.quantile(mesh.vertices[mesh.faces[faces].ravel()], [0.005, 0.995], axis=0), axis=0)
    scale = 1.0 if in_metres else guess_unit(extents, declared_up is not None)

    clutter = np.abs(normals).max(axis=1) < 0.9  # samples that face along no axis
    is_room = extents.min() * scale > SMALLEST_ROOM
    scores: dict[Up, float] = {}
    for up, rotation in ROTATIONS.items():
        direction = np.array(rotation[2])
        height = float(extents @ np.abs(direction))
        scores[up] = bool(is_room) and _uprightness(
            points @ direction * scale, normals @ direction, clutter, height * scale
        )
        scores[up] += UP_PRIOR.get(up, 0) + (up == declared_up)
    return max(scores, key=lambda up: scores[up]), scale


def guess_unit(extents: np.ndarray, declared: bool = False) -> float:
    """In metres. `declared` says that the format promises metres."""
    shortest, middle, longest = np.sort(extents)
    # A building in metres is wide but low; a room in centimetres is over 100 every way.
    if longest < (200 if declared else 40) or (shortest < 25 and 40 <= middle <= longest < 200):
        return 1.0
    return 0.01 if longest < 1200 or 150 < shortest < 450 <= middle / 2 else 0.001


def _uprightness(heights: np.ndarray, facing: np.ndarray, clutter: np.ndarray, room_height: float) -> float:
    """How much the surface looks like a room, given each sample's height and the Z of its normal."""
    upward, downward = facing > 0.94, facing < -0.94
    level_or_vertical = np.mean(upward | downward | (np.abs(facing) < 0.17))
    above = heights - np.quantile(heights, 0.01)
    floor = np.mean(upward & (above < 0.15))
    # Scanners see the tops of furniture, not its undersides; and furniture stands low.
    between = (above > 0.25) & (above < min(1.3, room_height - 0.3))
    tops = np.mean(upward & between) - np.mean(downward & between)
    low = 0.5 - np.mean(above[clutter]) / room_height if clutter.any() else 0
    odd_height = min(max(2.2 - room_height, room_height - 3, 0), 3)
    return float(4 * level_or_vertical + 5 * min(floor, 0.1) + 2 * tops + 1.5 * low - 0.2 * odd_height)
