"""Many oriented boxes at once, which is what all collision shapes are made of."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from itertools import product

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from ..mesh.triangles import Mesh

CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
# Each side's corners, anticlockwise from outside.
SIDES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])


@dataclass(frozen=True, eq=False)
class Boxes:
    centers: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    axes: np.ndarray = field(default_factory=lambda: np.zeros((0, 3, 3)))  # right-handed unit rows
    halves: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    made_up: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))  # no scanned surface is there

    @classmethod
    def between(cls, spans: ArrayLike, axes: np.ndarray, made_up: bool = True) -> Boxes:
        """From each box's lowest and highest corner, in coordinates along `axes`."""
        low, high = np.reshape(spans, (-1, 2, 3)).swapaxes(0, 1)
        count = len(low)
        return cls(
            (low + high) / 2 @ axes, np.tile(axes, (count, 1, 1)), (high - low) / 2, np.full(count, made_up)
        )

    @classmethod
    def joined(cls, many: Iterable[Boxes]) -> Boxes:
        many = [cls(), *many]
        return cls(*(np.concatenate([getattr(each, column.name) for each in many]) for column in fields(cls)))

    def __len__(self) -> int:
        return len(self.centers)

    def __getitem__(self, chosen: np.ndarray) -> Boxes:
        return Boxes(self.centers[chosen], self.axes[chosen], self.halves[chosen], self.made_up[chosen])

    @property
    def areas(self) -> np.ndarray:
        """Of each one's largest side."""
        return 4 * np.sort(self.halves, axis=1)[:, 1:].prod(axis=1)

    def grown(self, margin: ArrayLike) -> Boxes:
        return replace(self, halves=self.halves + np.asarray(margin))

    def shifted(self, step: ArrayLike) -> Boxes:
        return replace(self, centers=self.centers + np.asarray(step))

    def moved(self, matrices: np.ndarray) -> Boxes:
        """A copy of each box under a rigid motion (4, 4), or under each of many (m, 4, 4)."""
        matrices = matrices.reshape(-1, 4, 4)
        rotations, count = matrices[:, :3, :3].swapaxes(1, 2), len(matrices)
        centers = self.centers @ rotations + matrices[:, None, :3, 3]
        axes = self.axes @ rotations[:, None]
        halves, made_up = np.tile(self.halves, (count, 1)), np.tile(self.made_up, count)
        return Boxes(centers.reshape(-1, 3), axes.reshape(-1, 3, 3), halves, made_up)

    def corners(self) -> np.ndarray:
        return self.centers[:, None] + (CORNERS * self.halves[:, None]) @ self.axes

    def reaches(self) -> np.ndarray:
        """How far each extends from its centre along X, Y and Z."""
        return np.einsum("nk,nkj->nj", self.halves, np.abs(self.axes))

    def each_bounds(self) -> np.ndarray:
        """(n, 2, 3): the lowest and the highest corner around each."""
        return self.centers[:, None] + self.reaches()[:, None] * [[-1], [1]]

    def bounds(self) -> np.ndarray:
        """The same around them all."""
        each = self.each_bounds()
        return np.array([each[:, 0].min(axis=0, initial=np.inf), each[:, 1].max(axis=0, initial=-np.inf)])

    def near(self, bounds: np.ndarray, margin: float = 0.0) -> Boxes:
        return self[overlapping(self.each_bounds(), bounds, margin)]

    def contains(self, points: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """Which of the points lie in any of the boxes."""
        return first_holders(points, self.centers, self.axes, self.halves, margin) >= 0

    def mesh(self) -> Mesh:
        triangles = SIDES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        faces = triangles + 8 * np.arange(len(self))[:, None, None]
        return Mesh(self.corners().reshape(-1, 3), faces.reshape(-1, 3))


def bounds_of(points: np.ndarray) -> np.ndarray:
    return np.array([points.min(axis=0), points.max(axis=0)])


def overlapping(many: np.ndarray, bounds: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """The numbers of those among `many` bounds (n, 2, 3) that come within a margin of one."""
    return np.flatnonzero(
        ((many[:, 1] >= bounds[0] - margin) & (many[:, 0] <= bounds[1] + margin)).all(axis=1)
    )


def within(points: np.ndarray, bounds: np.ndarray, margin: ArrayLike = 0.0) -> np.ndarray:
    """The numbers of the points that lie between two corners."""
    low, high = bounds[0] - margin, bounds[1] + margin
    chosen = np.flatnonzero((points[:, 0] >= low[0]) & (points[:, 0] <= high[0]))
    return chosen[((points[chosen] >= low) & (points[chosen] <= high)).all(axis=1)]


@njit(cache=True, nogil=True)
def first_holders(
    points: np.ndarray, centers: np.ndarray, axes: np.ndarray, halves: np.ndarray, margin: float
) -> np.ndarray:
    """For each point, the first box that holds it when grown by the margin, or -1."""
    holders = np.full(len(points), -1)
    for i in range(len(points)):
        for b in range(len(centers)):
            x, y, z = points[i, 0] - centers[b, 0], points[i, 1] - centers[b, 1], points[i, 2] - centers[b, 2]
            k = 2  # a slab is thinnest along its last axis
            while (
                k >= 0
                and abs(x * axes[b, k, 0] + y * axes[b, k, 1] + z * axes[b, k, 2]) <= halves[b, k] + margin
            ):
                k -= 1
            if k < 0:
                holders[i] = b
                break
    return holders
