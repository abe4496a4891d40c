"""How an upright front opens: scores, roughly in log odds, for a drawer and for a hinge at each edge.

The weights are rules of thumb. A handle lies opposite the hinge, or in the middle of a drawer. Drawers are
low and wide. Doors come in pairs that open from the middle. Only high cupboards have flaps that lift.
"""

from dataclasses import dataclass, field

import numpy as np

from ..mesh.triangles import Mesh

Edge = tuple[int, int]  # which of a panel's axes leads to it, and in which direction
EDGES: dict[Edge, str] = {(0, -1): "left", (0, 1): "right", (1, -1): "bottom", (1, 1): "top"}
HIGH = 1.25  # metres over the floor, from which a flap may lift


def floor_height(mesh: Mesh) -> float:
    return float(np.quantile(mesh.vertices[:: 1 + len(mesh.vertices) // 5000, 2], 0.005))


def opposite(edge: Edge) -> Edge:
    return edge[0], -edge[1]


@dataclass
class Cues:
    bounds: np.ndarray  # left, bottom, right and top, in metres
    surroundings: np.ndarray  # the same, of the object, or of the row of like fronts that it stands in
    elevation: float  # of its bottom over the floor
    handle_certainty: float = 0.0
    handle_position: np.ndarray = field(default_factory=lambda: np.zeros(2))  # across and up, from -1 to 1
    handle_direction: float = 0.0  # 1 for a level bar, -1 for an upright one, 0 for a knob

    @property
    def size(self) -> np.ndarray:
        return np.maximum(self.bounds[2:] - self.bounds[:2], 1e-3)

    def note_handles(self, bounds: np.ndarray, certainty: float) -> None:
        low, high = bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0)
        self.handle_certainty = certainty
        self.handle_position = (low + high - self.bounds[:2] - self.bounds[2:]) / self.size
        width, height = high - low + 0.01
        self.handle_direction = float(np.log(width / height).clip(-1, 1))

    def room(self, edge: Edge) -> float:
        """How far the surroundings go on past an edge, in the front's own widths."""
        k, sign = edge
        side = k + 1 + sign
        return float(sign * (self.surroundings[side] - self.bounds[side]) / self.size[k])

    def outerness(self, edge: Edge) -> float:
        """From -1 to 1: whether this edge is nearer to the end of the surroundings than the opposite one."""
        return float(np.tanh(2 * (self.room(opposite(edge)) - self.room(edge))))

    def pairing(self, edge: Edge) -> float:
        """1 if a row of pairs has a hinge at this edge, -1 if at the opposite one, and else 0."""
        rooms = np.array([self.room(edge), self.room(opposite(edge))])
        counts = rooms.round().clip(0)
        return float(counts[1] % 2 - counts[0] % 2) if np.abs(rooms - counts).max() < 0.3 else 0.0

    def handle_distance(self, edge: Edge) -> float:
        """From -1 to 1: how far the handle lies from this edge."""
        return float(-edge[1] * self.handle_position[edge[0]])


def drawer_score(cues: Cues) -> float:
    (width, height), (across, up) = cues.size, cues.handle_position
    score = 0.5 * (width > 1.3 * height) + np.interp(height, [0.22, 0.33, 0.6, 1.2], [2.5, 1, -1.2, -3.5])
    score -= 2.5 * (cues.elevation > HIGH + 0.1)
    of_handle = 1.3 - 4 * abs(across) + 0.7 * cues.handle_direction - 2.5 * (up < -0.45)
    return float(score + cues.handle_certainty * (of_handle - (cues.handle_direction < -0.5)))


def hinge_score(cues: Cues, edge: Edge) -> float:
    (width, height), (k, sign), certainty = cues.size, edge, cues.handle_certainty
    distance, aside = cues.handle_distance(edge), abs(cues.handle_position[1 - k])
    if k == 0:
        score = (
            0.3 + np.log(height / width).clip(-1.2, 1) + 0.3 * cues.outerness(edge) + 0.7 * cues.pairing(edge)
        )
        score -= 1.5 * (width > 0.8 and width > 1.5 * height)  # it would sag
        return float(
            score + certainty * (4 * np.clip(distance, -0.7, 0.7) - 0.6 - 0.6 * cues.handle_direction)
        )
    score = -0.8 + 0.5 * (0.4 < height < 0.95) - (width < 0.4) - 2 * (height > 1.1)
    is_usual = (sign > 0) == (cues.elevation > HIGH or width > 2 * height)
    of_handle = 2.3 * distance - 3 * aside + 0.4 + 0.5 * cues.handle_direction
    return float(score + certainty * of_handle + (1 - certainty) * ((width > 1.7 * height) + is_usual - 1.5))
