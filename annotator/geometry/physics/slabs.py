"""Covers a surface with slabs: flat boxes that lie just behind it. So a shelf stays hollow.

The inputs are samples of the surface, and those of the whole room.

1. Grow patches over the samples' nearest-neighbour graph. First come exactly level ones, so that a ball stays
   on a table, and then flat ones of any slope.
2. Take the patches in that order, from the largest down, and skip one that earlier slabs cover.
3. Draw it in a grid. Fill each hole behind which nothing was scanned: a sink stays open, a gap closes.
4. Split its bounding rectangle, wherever that saves most area, until each rectangle is nearly full.
"""

from collections.abc import Callable, Iterator

import numpy as np
import scipy
from numba import njit

from ..boxes.fitting import Z
from ..mesh.triangles import unit
from .oriented_boxes import Boxes, bounds_of, within
from .samples import UPWARD, Samples

NEIGHBOURS = 10
# These five are in sample spacings.
TOLERANCE = 0.6  # from a patch's plane, where it faces up
SIDE_TOLERANCE = 1.0  # elsewhere
COVERED = 1.3  # from a slab, where a sample that does not face up needs no other
CELL = 1.5  # of the grid
OVERHANG = 2.4  # of a rectangle beyond its patch
LEAST_GAIN = 8  # samples that a slab must add; each slab slows the simulation
LEAST_AGREEMENT = 0.45  # the cosine between a sample's normal and its patch's
LEVEL, NEARLY_LEVEL = np.cos(np.radians([5, 10]))
SIDE_THICKNESS = 0.025  # metres; the most, for a slab that does not face up
THINNEST, THINNEST_TOP = 0.3, 0.75  # sample spacings
RECESS, LEVEL_RECESS = 1.0, 0.45  # metres; a hole with a surface this near behind it is a real opening


def slabs(samples: Samples, spacing: float, room: np.ndarray, given: Boxes) -> Boxes:
    """Those that are needed besides the `given` boxes. `room` holds points of everything."""
    samples = samples[~given.contains(samples.points, TOLERANCE * spacing)]
    if len(samples) < 3:
        return Boxes()
    found, least = Boxes(), np.clip(len(samples) // 40, 3, LEAST_GAIN)

    def adds_enough(points: np.ndarray, normal: np.ndarray) -> bool:
        is_top = normal[2] > NEARLY_LEVEL and len(points) > 2 * least
        margin = spacing * (TOLERANCE if is_top else COVERED)
        bare = (~found.near(bounds_of(points), margin).contains(points, margin)).sum()
        return bool(bare >= np.clip(0.3 * len(points), least, 3 * least))

    for members, normal in _patches(samples, spacing, least):
        patch = samples[members]
        if adds_enough(patch.points, normal):
            for slab, points in _cover(patch, normal, spacing, room):
                if adds_enough(points, normal):
                    found = Boxes.joined([found, slab])
    return found


def _patches(samples: Samples, spacing: float, least: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each one's samples and normal, the level ones and the largest first."""
    points, count = samples.points, len(samples)
    tree = scipy.spatial.KDTree(points, balanced_tree=False, compact_nodes=False)
    neighbours = tree.query(points, NEIGHBOURS, distance_upper_bound=3 * spacing)[1]
    neighbours = np.where(neighbours < count, neighbours, np.arange(count)[:, None])
    sums = np.zeros_like(points)
    for column in neighbours.T:
        theirs = samples.normals[column]
        sums += theirs * (np.einsum("ij,ij->i", theirs, samples.normals) > 0.3)[:, None]
    normals, flatness = unit(sums), np.linalg.norm(sums, axis=1) / NEIGHBOURS
    seeds, taken = np.argsort(-flatness, kind="stable"), np.zeros(count, bool)
    for is_level in (True, False):
        chosen = seeds[normals[seeds, 2] > LEVEL] if is_level else seeds
        numbers = _grow(points, normals, neighbours, chosen, taken, spacing, is_level)
        for members in sorted(_groups(numbers, least), key=len, reverse=True):
            normal = unit(normals[members].sum(axis=0))
            # On a slope, a level patch is only a contour line.
            if is_level and (normal[2] < LEVEL or len(members) < 2 * least):
                continue
            taken[members] = True
            if normal.any():
                yield members, Z if is_level else normal


def _groups(numbers: np.ndarray, least: int) -> list[np.ndarray]:
    """The members of each patch that has enough."""
    sizes, order = np.bincount(numbers + 1), np.argsort(numbers, kind="stable")
    ends = np.cumsum(sizes)
    return [order[ends[i - 1] : ends[i]] for i in np.flatnonzero(sizes >= least) if i]


@njit(cache=True, nogil=True)
def _grow(
    points: np.ndarray,
    normals: np.ndarray,
    neighbours: np.ndarray,
    seeds: np.ndarray,
    taken: np.ndarray,
    spacing: float,
    is_level: bool,
) -> np.ndarray:
    """Each sample's patch, or -1. A patch's plane has the mean point and normal of its samples so far."""
    numbers, queue = np.full(len(points), -1), np.empty(len(points), np.int64)
    patch, sums = 0, np.empty(6)
    for seed in seeds:
        if numbers[seed] >= 0 or taken[seed]:
            continue
        numbers[seed], queue[0], head, size = patch, seed, 0, 1
        for k in range(3):
            sums[k], sums[k + 3] = points[seed, k], Z[k] if is_level else normals[seed, k]
        while head < size:
            length = np.sqrt(sums[3] ** 2 + sums[4] ** 2 + sums[5] ** 2) + 1e-12
            tolerance = spacing * (TOLERANCE if sums[5] > UPWARD * length else SIDE_TOLERANCE)
            for other in neighbours[queue[head]]:
                if numbers[other] >= 0 or taken[other]:
                    continue
                distance = agreement = 0.0
                for k in range(3):
                    distance += (points[other, k] - sums[k] / size) * sums[k + 3] / length
                    agreement += normals[other, k] * sums[k + 3] / length
                if abs(distance) < tolerance and agreement > (UPWARD if is_level else LEAST_AGREEMENT):
                    numbers[other], queue[size] = patch, other
                    size += 1
                    for k in range(3):
                        sums[k] += points[other, k]
                        sums[k + 3] += 0 if is_level else normals[other, k]
                    length = np.sqrt(sums[3] ** 2 + sums[4] ** 2 + sums[5] ** 2) + 1e-12
            head += 1
        patch += 1
    return numbers


def _cover(
    patch: Samples, normal: np.ndarray, spacing: float, room: np.ndarray
) -> Iterator[tuple[Boxes, np.ndarray]]:
    flat_enough = 3 * spacing * (TOLERANCE if normal[2] > UPWARD else SIDE_TOLERANCE)
    if normal[2] > LEVEL or (normal[2] > NEARLY_LEVEL and np.ptp(patch.points[:, 2]) < flat_enough):
        normal = Z
    axes = _patch_axes(patch.points, normal)
    local = patch.points @ axes.T
    corner, cell = local[:, :2].min(axis=0), CELL * spacing
    cells = ((local[:, :2] - corner) / cell).astype(int)
    filled = np.zeros(cells.max(axis=0) + 1, bool)
    filled[tuple(cells.T)] = True

    def scanned_behind() -> np.ndarray:
        recess = LEVEL_RECESS if abs(normal[2]) > UPWARD else RECESS
        prism = bounds_of(local)
        prism[:, 2] = np.median(local[:, 2]) - (recess, flat_enough)
        behind = room[within(room, Boxes.between(prism, axes).bounds())] @ axes.T
        return ((behind[within(behind, prism), :2] - corner) / cell).astype(int)

    outside = _beyond_patch(filled, scanned_behind)

    def fits(chosen: np.ndarray) -> bool:
        (left, bottom), (right, top) = bounds_of(cells[chosen])
        if outside[left : right + 1, bottom : top + 1].any():
            return False
        heights = np.sort(local[chosen, 2])
        return bool(heights[-1 - len(heights) // 50] - heights[len(heights) // 50] <= flat_enough)

    thinnest = spacing * (THINNEST_TOP if normal[2] > UPWARD else THINNEST)
    thickest = 2 * spacing if normal[2] > UPWARD else min(SIDE_THICKNESS, 2 * spacing)
    for chosen in rectangles(cells, fits):
        span, depths = bounds_of(local[chosen]), np.sort(patch.depths[chosen])
        span[:, :2] += np.array([[-0.2], [0.2]]) * spacing  # samples stop short of the edge
        face = np.sort(local[chosen, 2])[len(chosen) // 2]
        span[:, 2] = face - min(max(depths[len(depths) // 4], thinnest), thickest), face
        yield Boxes.between(span, axes, patch.made_up[chosen].mean() > 0.5), patch.points[chosen]


def _patch_axes(points: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Those of its smallest rectangle. A steep patch prefers a level edge, which pokes through no top."""
    import cv2

    across = unit(np.cross(Z, normal)) if abs(normal[2]) < 0.999 else unit(np.cross((0, 1, 0), normal))
    axes = np.array([across, np.cross(normal, across), normal])
    flat = (points - points[0]) @ axes[:2].T
    _, sides, degrees = cv2.minAreaRect(flat.astype(np.float32))
    if abs(normal[2]) < UPWARD and np.prod(sides) > 0.7 * np.ptp(flat, axis=0).prod():
        return axes
    across = np.cos(np.radians(degrees)) * axes[0] + np.sin(np.radians(degrees)) * axes[1]
    return np.array([across, np.cross(normal, across), normal])


def _beyond_patch(filled: np.ndarray, scanned_behind: Callable[[], np.ndarray]) -> np.ndarray:
    """The cells that no rectangle may cover. `scanned_behind` gives the cells of what lies behind."""
    if min(filled.shape) < 3:
        return np.zeros_like(filled)
    outside = scipy.ndimage.distance_transform_edt(~filled) > OVERHANG / CELL
    if not outside.any():
        return outside
    regions, count = scipy.ndimage.label(outside)
    is_open = np.zeros(count + 1, bool)
    is_open[np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])] = True
    if not is_open[1:].all():
        behind = scanned_behind().clip(0, np.subtract(filled.shape, 1))
        seen = np.bincount(regions[tuple(behind.T)], minlength=count + 1)
        is_open |= seen > 0.1 * np.bincount(regions.ravel())
    return outside & is_open[regions]


def rectangles(cells: np.ndarray, fits: Callable[[np.ndarray], bool]) -> Iterator[np.ndarray]:
    """Splits the rows of `cells` (n, 2) into groups whose bounding rectangles fit."""
    waiting = [np.arange(len(cells))]
    while waiting:
        chosen = waiting.pop()
        own = cells[chosen] - cells[chosen].min(axis=0)
        if not own.any() or fits(chosen):
            yield chosen
            continue
        _, axis, at = min(_best_cut(own, axis) for axis in (0, 1) if own[:, axis].any())
        waiting += [chosen[own[:, axis] <= at], chosen[own[:, axis] > at]]


def _best_cut(cells: np.ndarray, axis: int) -> tuple[float, int, int]:
    """The area of the two rectangles that it leaves, the axis, and the last row of the first."""
    grid = np.zeros(cells.max(axis=0) + 1, bool)
    grid[tuple(cells.T)] = True
    grid = grid.T if axis else grid
    rows = np.flatnonzero(grid.any(axis=1))
    low, high = grid[rows].argmax(axis=1), grid.shape[1] - grid[rows, ::-1].argmax(axis=1)
    before = (np.maximum.accumulate(high) - np.minimum.accumulate(low)) * (rows + 1)
    after = (np.maximum.accumulate(high[::-1]) - np.minimum.accumulate(low[::-1]))[::-1] * (len(grid) - rows)
    # Where no cut saves much, one near the middle of the longer side ends soonest.
    evenness = np.minimum(rows[:-1] + 1, len(grid) - rows[1:]) / max(grid.shape)
    costs = before[:-1] + after[1:] - 0.1 * grid.size * evenness
    return float(costs.min()), axis, int(rows[costs.argmin()])
