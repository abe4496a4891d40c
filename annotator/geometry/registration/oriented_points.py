"""A surface as oriented, coloured points, and nearest-neighbour search among them by spatial hashing.

`spread_over` samples a mesh, and `Samples.thinned` downsamples on a voxel grid. `Grid` hashes samples into
cells twice as wide as its reach, so that a search looks in only the eight cells nearest to the query.
"""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from ..mesh.triangles import Mesh, transform_points, unit
from ..segmentation.superpixels import group_sums

MOST_SAMPLES = 1_500_000  # besides the one that every face gets
NORMAL_WEIGHT = 0.3  # in a match's cost, of one minus the cosine; a distance of the whole reach costs 1
MOST_COLOR_COST = 6.0  # the squared colour distance beyond which a match costs no more


@dataclass(frozen=True)
class Samples:
    points: np.ndarray
    normals: np.ndarray
    colors: np.ndarray  # log colours; for matching, scaled so that one surface varies by about 1
    areas: np.ndarray  # m² that each stands for, which is its weight
    labels: np.ndarray

    def __len__(self) -> int:
        return len(self.areas)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Samples":
        return Samples(*(values[chosen] for values in vars(self).values()))

    @property
    def area(self) -> float:
        return float(self.areas.sum())

    @property
    def centre(self) -> np.ndarray:
        return np.average(self.points, axis=0, weights=self.areas)

    @property
    def diagonal(self) -> float:
        return float(np.linalg.norm(np.ptp(self.points, axis=0)))

    def moved(self, pose: np.ndarray) -> "Samples":
        return replace(
            self, points=transform_points(pose, self.points), normals=self.normals @ pose[:3, :3].T
        )

    def thinned(self, spacing: float) -> "Samples":
        """The mean of each voxel's samples, keeping labels and the six main directions of normal apart."""
        if len(self) == 0:
            return self
        groups = _voxel_groups(self.points, self.normals, self.labels, spacing)
        areas = np.bincount(groups, self.areas)
        points, normals, colors = (
            group_sums(groups, values, self.areas) / areas[:, None]
            for values in (self.points, self.normals, self.colors)
        )
        labels = np.empty(len(areas), np.int64)
        labels[groups] = self.labels
        # Slivers that noise tilted another way than the rest of their cell are no surface of their own.
        kept = areas >= min(0.1 * spacing**2, float(np.median(areas)))
        return Samples(points, unit(normals), colors, areas, labels)[kept]

    def few(self, most: int) -> "Samples":
        """A random subset of at most `most`, the same every time."""
        return self if len(self) <= most else self[np.random.default_rng(0).permutation(len(self))[:most]]


def joined(pieces: list[Samples]) -> Samples:
    return Samples(*map(np.concatenate, zip(*(vars(piece).values() for piece in pieces), strict=True)))


def spread_over(
    mesh: Mesh, spacing: float, colors: np.ndarray | None = None, labels: np.ndarray | None = None
) -> tuple[Samples, np.ndarray]:
    """Each face's centre, or an even spread over a face wider than `spacing`; and each sample's face."""
    spacing = max(spacing, np.sqrt(mesh.areas.sum() / MOST_SAMPLES))
    counts = np.maximum(mesh.areas // spacing**2, 1).astype(np.int64)
    faces = np.repeat(np.arange(len(counts)), counts)
    points = mesh.centroids[faces]
    spread = np.flatnonzero(counts[faces] > 1)
    rank = spread - (np.cumsum(counts) - counts)[faces[spread]]
    # A Fibonacci lattice, mapped onto the triangle.
    far, across = np.sqrt((rank + 0.5) / counts[faces[spread]]), (0.5 + rank * 0.6180339887) % 1
    weights = np.stack([1 - far, far * across, far * (1 - across)], axis=1)
    points[spread] = np.einsum("ij,ijk->ik", weights, mesh.vertices[mesh.faces[faces[spread]]])
    return Samples(
        points,
        mesh.normals[faces].astype(np.float64),
        np.zeros(points.shape) if colors is None else colors[faces].astype(np.float64),
        (mesh.areas / counts)[faces] + 1e-14,
        np.zeros(len(faces), np.int64) if labels is None else labels[faces].astype(np.int64),
    ), faces


class Grid:
    """Finds matches up to `reach` metres away."""

    def __init__(self, samples: Samples, reach: float) -> None:
        self.samples, self.reach = samples, reach
        self._starts, self._order = _bucket(samples.points, 2 * reach)
        self._rows = np.hstack([samples.points, samples.normals, samples.colors])[self._order]

    def match(self, others: Samples, least_cosine: float = 0.6, color_weight: float = 0.05) -> np.ndarray:
        """For each, the sample that is nearest in position, normal and colour, or -1."""
        rows = np.hstack([others.points, others.normals, others.colors])
        return _match(self._starts, self._order, self._rows, rows, self.reach, least_cosine, color_weight)


@njit(cache=True, nogil=True, inline="always")
def _hash(x: int, y: int, z: int) -> int:
    return (x * 73856093) ^ (y * 19349663) ^ (z * 83492791)


@njit(cache=True, nogil=True)
def _voxel_groups(points: np.ndarray, normals: np.ndarray, labels: np.ndarray, spacing: float) -> np.ndarray:
    numbers = {(0, 0, 0, -1): -1}
    groups = np.empty(len(points), np.int64)
    for i in range(len(points)):
        axis = 0
        for k in (1, 2):
            axis = k if abs(normals[i, k]) > abs(normals[i, axis]) else axis
        x, y, z = points[i, 0] // spacing, points[i, 1] // spacing, points[i, 2] // spacing
        key = (int(x), int(y), int(z), labels[i] * 6 + axis * 2 + (normals[i, axis] > 0))
        groups[i] = numbers.setdefault(key, len(numbers) - 1)
    return groups


@njit(cache=True, nogil=True)
def _bucket(points: np.ndarray, cell: float) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort by hashed cell: slot s holds the points order[starts[s]:starts[s + 1]]."""
    size = 64
    while size < len(points):
        size *= 2
    slots, starts = np.empty(len(points), np.int64), np.zeros(size + 1, np.int64)
    for i in range(len(points)):
        x, y, z = points[i, 0] // cell, points[i, 1] // cell, points[i, 2] // cell
        slots[i] = _hash(int(x), int(y), int(z)) & (size - 1)
        starts[slots[i]] += 1
    starts, order = np.cumsum(starts), np.empty(len(points), np.int64)
    for i in range(len(points)):
        starts[slots[i]] -= 1
        order[starts[slots[i]]] = i
    return starts, order


@njit(cache=True, nogil=True, fastmath=True)
def _match(
    starts: np.ndarray,
    order: np.ndarray,
    rows: np.ndarray,
    asked: np.ndarray,
    reach: float,
    least_cosine: float,
    color_weight: float,
) -> np.ndarray:
    found, mask, per_cell = np.full(len(asked), -1, np.int64), len(starts) - 2, 0.5 / reach
    for i in range(len(asked)):
        q, best = asked[i], 1e30
        x, y, z = (
            np.floor(q[0] * per_cell - 0.5),
            np.floor(q[1] * per_cell - 0.5),
            np.floor(q[2] * per_cell - 0.5),
        )
        for corner in range(8):
            slot = _hash(int(x) + (corner & 1), int(y) + (corner >> 1 & 1), int(z) + (corner >> 2)) & mask
            for j in range(starts[slot], starts[slot + 1]):
                cost = (
                    (rows[j, 0] - q[0]) ** 2 + (rows[j, 1] - q[1]) ** 2 + (rows[j, 2] - q[2]) ** 2
                ) / reach**2
                if cost > 1 or cost > best:
                    continue
                cosine = rows[j, 3] * q[3] + rows[j, 4] * q[4] + rows[j, 5] * q[5]
                color = (rows[j, 6] - q[6]) ** 2 + (rows[j, 7] - q[7]) ** 2 + (rows[j, 8] - q[8]) ** 2
                cost += NORMAL_WEIGHT * (1 - cosine) + color_weight * min(color, MOST_COLOR_COST)
                if cosine >= least_cosine and cost < best:
                    best, found[i] = cost, order[j]
    return found
