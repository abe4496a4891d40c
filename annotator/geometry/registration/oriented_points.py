"""A surface as oriented, coloured points, and nearest-neighbour search among them by spatial hashing.

`spread_over` samples a mesh, and `Samples.thinned` downsamples on a voxel grid. `Grid` hashes samples into
cells twice as wide as its reach, so that a search looks in only the eight cells nearest to the query. It
starts with the query's own, and skips those that are too far away to hold anything better.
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

    def __getitem__(self, chosen: np.ndarray) -> Samples:
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Samples(*(values.take(rows, axis=0) for values in vars(self).values()))

    @property
    def area(self) -> float:
        return float(self.areas.sum())

    @property
    def centre(self) -> np.ndarray:
        return self.areas @ self.points / self.area

    @property
    def diagonal(self) -> float:
        return float(np.linalg.norm(np.ptp(self.points, axis=0)))

    def moved(self, pose: np.ndarray) -> Samples:
        return replace(
            self, points=transform_points(pose, self.points), normals=self.normals @ pose[:3, :3].T
        )

    def thinned(self, spacing: float) -> Samples:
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

    def few(self, most: int) -> Samples:
        """A random subset of at most `most`, the same every time."""
        return self[some_indices(len(self), most)]


def some_indices(count: int, most: int) -> np.ndarray:
    """At most `most` of `count` indices, in order, picked at random but the same every time."""
    return np.sort(np.random.default_rng(0).choice(count, min(most, count), replace=False, shuffle=False))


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
        self._rows = _gather(samples.points, samples.normals, samples.colors, self._order)

    def match(self, others: Samples, least_cosine: float = 0.6, color_weight: float = 0.05) -> np.ndarray:
        """For each, the sample that is nearest in position, normal and colour, or -1."""
        table, asked = (self._starts, self._order, self._rows), (others.points, others.normals, others.colors)
        return _match(*table, *asked, self.reach, float(least_cosine), float(color_weight))


@njit(cache=True, nogil=True, inline="always")
def _hash(x: int, y: int, z: int) -> int:
    return (x * 73856093) ^ (y * 19349663) ^ (z * 83492791)


@njit(cache=True, nogil=True, inline="always")
def _cell(coordinate: float, width: float) -> int:
    return int(np.floor(coordinate / width))


@njit(cache=True, nogil=True)
def _voxel_groups(points: np.ndarray, normals: np.ndarray, labels: np.ndarray, spacing: float) -> np.ndarray:
    """Numbers the voxels in order of appearance, by a hash table with linear probing."""
    size = 64
    while size < 2 * len(points):
        size *= 2
    table, keys, count = np.full(size, -1, np.int32), np.empty((len(points), 4), np.int64), 0
    groups = np.empty(len(points), np.int64)
    for i in range(len(points)):
        axis = 0
        for k in (1, 2):
            axis = k if abs(normals[i, k]) > abs(normals[i, axis]) else axis
        x, y, z = _cell(points[i, 0], spacing), _cell(points[i, 1], spacing), _cell(points[i, 2], spacing)
        kind = labels[i] * 6 + axis * 2 + (normals[i, axis] > 0)
        slot = (_hash(x, y, z) + kind * 7919) & (size - 1)
        while True:
            at = table[slot]
            if at < 0 or (keys[at, 0] == x and keys[at, 1] == y and keys[at, 2] == z and keys[at, 3] == kind):
                break
            slot = (slot + 1) & (size - 1)
        if at < 0:
            at = table[slot] = count
            keys[at, 0], keys[at, 1], keys[at, 2], keys[at, 3] = x, y, z, kind
            count += 1
        groups[i] = at
    return groups


@njit(cache=True, nogil=True)
def _bucket(points: np.ndarray, cell: float) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort by hashed cell: slot s holds the points order[starts[s]:starts[s + 1]]."""
    size = 64
    while size < len(points):
        size *= 2
    slots, starts = np.empty(len(points), np.int64), np.zeros(size + 1, np.int64)
    for i in range(len(points)):
        x, y, z = _cell(points[i, 0], cell), _cell(points[i, 1], cell), _cell(points[i, 2], cell)
        slots[i] = _hash(x, y, z) & (size - 1)
        starts[slots[i]] += 1
    starts, order = np.cumsum(starts), np.empty(len(points), np.int64)
    for i in range(len(points)):
        starts[slots[i]] -= 1
        order[starts[slots[i]]] = i
    return starts, order


@njit(cache=True, nogil=True)
def _gather(points: np.ndarray, normals: np.ndarray, colors: np.ndarray, order: np.ndarray) -> np.ndarray:
    """A row of nine for each sample in `order`, so that a search reads one stretch of memory."""
    rows = np.empty((len(order), 9))
    for i, each in enumerate(order):
        for k in range(3):
            rows[i, k], rows[i, 3 + k], rows[i, 6 + k] = points[each, k], normals[each, k], colors[each, k]
    return rows


@njit(cache=True, nogil=True, fastmath=True)
def _match(
    starts: np.ndarray,
    order: np.ndarray,
    rows: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    colors: np.ndarray,
    reach: float,
    least_cosine: float,
    color_weight: float,
) -> np.ndarray:
    found, mask, per_reach = np.full(len(points), -1, np.int64), len(starts) - 2, 1 / reach**2
    own, step, wall_cost = np.empty(3, np.int64), np.empty(3, np.int64), np.empty(3)
    for i in range(len(points)):
        # On each axis: the query's cell, the way to the nearer neighbour, and the least cost of going there.
        for k in range(3):
            own[k] = _cell(points[i, k], 2 * reach)
            within = points[i, k] / reach - 2 * own[k]
            step[k], wall_cost[k] = 1 if within > 1 else -1, min(within, 2 - within) ** 2
        x, y, z, best, limit = points[i, 0], points[i, 1], points[i, 2], 1e30, 1.0
        for corner in (0, 1, 2, 4, 3, 5, 6, 7):
            a, b, c = corner & 1, corner >> 1 & 1, corner >> 2
            if a * wall_cost[0] + b * wall_cost[1] + c * wall_cost[2] > limit:
                continue
            slot = _hash(own[0] + a * step[0], own[1] + b * step[1], own[2] + c * step[2]) & mask
            for j in range(np.uint64(starts[slot]), np.uint64(starts[slot + 1])):
                cost = ((rows[j, 0] - x) ** 2 + (rows[j, 1] - y) ** 2 + (rows[j, 2] - z) ** 2) * per_reach
                if cost > limit:
                    continue
                cosine = color = 0.0
                for k in range(3):
                    cosine += rows[j, 3 + k] * normals[i, k]
                    color += (rows[j, 6 + k] - colors[i, k]) ** 2
                cost += NORMAL_WEIGHT * (1 - cosine) + color_weight * min(color, MOST_COLOR_COST)
                if cosine >= least_cosine and cost < best:
                    best, limit, found[i] = cost, min(cost, 1.0), order[j]
    return found
