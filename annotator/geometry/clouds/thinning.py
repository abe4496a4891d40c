"""Thins a cloud to even, smooth samples of its surface.

1. Average the points in each cell of a grid. The cells grow until there are few enough, and until they are
   wider than the cloud's noise.
2. Move each sample onto the plane of its neighbours.
3. Drop the samples that then lie on top of another.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

NEIGHBOURS = 24
NOISY = 0.3  # a neighbourhood's thickness over its width, past which it is a fog and no surface
GROWTH, MOST_GROWTHS = 1.4, 4
CROWDED = 0.55  # of a cell's side
CREASE = 0.5  # cells; a neighbour this far from a sample's plane has little say in it
CELL_BITS = 21  # for each axis


@dataclass
class Samples:
    points: np.ndarray
    normals: np.ndarray  # either way round
    values: np.ndarray  # the means of whatever the points carried, such as colours
    neighbours: np.ndarray  # of each, nearest first
    spacing: float


def thinned(points: np.ndarray, values: np.ndarray, centre: np.ndarray, spacing: float, most: int) -> Samples:
    """About `centre`. `values` has a row of bytes for each point. A point of NaN is passed over."""
    from scipy.spatial import KDTree

    growths = 0
    while True:
        sums, reached = _cell_sums(points, values, centre, spacing, most)
        if reached < len(points):
            spacing *= np.clip((len(points) / reached) ** 0.25, 1.12, 2)
            continue
        means = sums[:, 1:] / sums[:, :1]
        means = means[np.argsort(_block_keys(means[:, :3], 12 * spacing), kind="stable")]
        cells = np.ascontiguousarray(means[:, :3])
        tree, count = KDTree(cells, balanced_tree=False), min(NEIGHBOURS, len(cells))
        if growths == MOST_GROWTHS or not _is_fog(
            cells, tree.query(cells[:: 1 + len(cells) // 3000], [*range(1, count + 1)])[1], spacing
        ):
            break
        spacing, growths = spacing * GROWTH, growths + 1
    neighbours = tree.query(cells, [*range(1, count + 1)], workers=-1)[1].astype(np.int32)
    smooth, normals = _onto_planes(cells, neighbours, spacing)
    kept = _uncrowded(smooth, neighbours, CROWDED * spacing)
    smooth, count = smooth[kept], min(NEIGHBOURS, int(kept.sum()))
    neighbours = KDTree(smooth, balanced_tree=False).query(smooth, [*range(1, count + 1)], workers=-1)[1]
    return Samples(smooth, normals[kept], means[kept, 3:], neighbours.astype(np.int32), spacing)


def _block_keys(points: np.ndarray, side: float) -> np.ndarray:
    """Sorting by them puts neighbours near each other, which keeps a painted label's runs of faces long."""
    return np.floor(points / side).astype(np.int64) @ (1, 1 << CELL_BITS, 1 << 2 * CELL_BITS)


def _is_fog(cells: np.ndarray, neighbours: np.ndarray, spacing: float) -> bool:
    """Wider cells help only where the cells are full, and not where a sparse cloud is merely intricate."""
    offsets = cells[neighbours] - cells[neighbours].mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.linalg.eigvalsh(offsets.swapaxes(1, 2) @ offsets / offsets.shape[1]).clip(1e-30))
    return bool(np.mean((spreads[:, 0] > NOISY * spreads[:, 1]) & (spreads[:, 1] < 3 * spacing)) > 0.5)


@njit(cache=True, nogil=True)
def _cell_sums(
    points: np.ndarray, values: np.ndarray, centre: np.ndarray, side: float, most: int
) -> tuple[np.ndarray, int]:
    """A row a cell: its count, and its sums of positions and values. And how many points fitted in `most`."""
    bits = 2
    while 1 << bits < 2 * most:
        bits += 1
    table = np.full((1 << bits, 2), -1, np.int64)  # a hash table of keys and rows
    sums, count, half = np.zeros((most, 4 + values.shape[1])), 0, 1 << (CELL_BITS - 1)
    for i in range(len(points)):
        key = 0
        for k in range(3):
            cell = (points[i, k] - centre[k]) / side + half
            key = key << CELL_BITS | int(cell) if 0 <= cell < 2 * half and key >= 0 else -1
        if key < 0:
            continue
        slot = np.int64(np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits))
        while table[slot, 0] >= 0 and table[slot, 0] != key:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot, 0] < 0:
            if count == most:
                return sums, i
            table[slot, 0], table[slot, 1] = key, count
            count += 1
        row = table[slot, 1]
        sums[row, 0] += 1
        for k in range(3):
            sums[row, 1 + k] += points[i, k] - centre[k]
        for k in range(values.shape[1]):
            sums[row, 4 + k] += values[i, k]
    return sums[:count], len(points)


@njit(cache=True, nogil=True)
def _onto_planes(points: np.ndarray, neighbours: np.ndarray, side: float) -> tuple[np.ndarray, np.ndarray]:
    """Weighted least squares, twice. The second time, what lies off the first plane counts for less."""
    moved, normals = points.copy(), np.zeros((len(points), 3))
    offsets, mean, scatter = np.empty((neighbours.shape[1], 3)), np.empty(3), np.empty((3, 3))
    for i in range(len(points)):
        normal = normals[i]
        for j in range(len(offsets)):
            for k in range(3):
                offsets[j, k] = points[neighbours[i, j], k] - points[i, k]
        reach = offsets[-1, 0] ** 2 + offsets[-1, 1] ** 2 + offsets[-1, 2] ** 2 + 1e-30
        thickness = max((CREASE * side) ** 2, reach / 30)
        for _ in range(2):
            total, mean[:], scatter[:] = 0.0, 0, 0
            for j in range(len(offsets)):
                x, y, z = offsets[j, 0], offsets[j, 1], offsets[j, 2]
                off_plane = (x * normal[0] + y * normal[1] + z * normal[2]) ** 2
                weight = (1.1 - (x * x + y * y + z * z) / reach) / (1 + off_plane / thickness)
                total += weight
                for a in range(3):
                    mean[a] += weight * offsets[j, a]
                    for b in range(3):
                        scatter[a, b] += weight * offsets[j, a] * offsets[j, b]
            for a in range(3):
                for b in range(3):
                    scatter[a, b] = (scatter[a, b] - mean[a] * mean[b] / total) / total / reach
            _least_axis(scatter, normal)
        step = (mean[0] * normal[0] + mean[1] * normal[1] + mean[2] * normal[2]) / total
        for k in range(3):
            moved[i, k] += min(max(step, -side), side) * normal[k]
    return moved, normals


@njit(cache=True, nogil=True)
def _least_axis(scatter: np.ndarray, axis: np.ndarray) -> None:
    """The eigenvector of the least eigenvalue, in closed form, which is many times as fast as LAPACK."""
    third = (scatter[0, 0] + scatter[1, 1] + scatter[2, 2]) / 3
    a, b, c = scatter[0, 0] - third, scatter[1, 1] - third, scatter[2, 2] - third
    d, e, f = scatter[0, 1], scatter[1, 2], scatter[0, 2]
    size = np.sqrt((a * a + b * b + c * c + 2 * (d * d + e * e + f * f)) / 6) + 1e-30
    determinant = a * (b * c - e * e) - d * (d * c - e * f) + f * (d * e - b * f)
    least = 2 * size * np.cos((np.arccos(min(max(determinant / (2 * size**3), -1), 1)) + 2 * np.pi) / 3)
    a, b, c = a - least, b - least, c - least
    axis[0], axis[1], axis[2] = 0.0, 0.0, 1.0
    longest = 1e-40
    # Each is the cross product of two rows of the singular matrix.
    crossed = (
        (d * e - f * b, f * d - a * e, a * b - d * d),
        (d * c - f * e, f * f - a * c, a * e - d * f),
        (b * c - e * e, e * f - d * c, d * e - b * f),
    )
    for x, y, z in crossed:
        length = np.sqrt(x * x + y * y + z * z)
        if length > longest:
            axis[0], axis[1], axis[2] = x / length, y / length, z / length
            longest = length


@njit(cache=True, nogil=True)
def _uncrowded(points: np.ndarray, neighbours: np.ndarray, least: float) -> np.ndarray:
    kept = np.ones(len(points), np.bool_)
    for i in range(len(points)):
        for j in neighbours[i]:
            gap = (points[i, 0] - points[j, 0]) ** 2 + (points[i, 1] - points[j, 1]) ** 2
            if kept[i] and j != i and gap + (points[i, 2] - points[j, 2]) ** 2 < least**2:
                kept[j] = False
    return kept
