"""Which parts of a model touch, and which have the same shape.

Two parts are connected if the exact distance between their triangles is below `TOUCHING`. Bounding boxes
rule out most pairs first.

To find twins, each part is sampled and aligned with its principal axes (PCA). Parts of like size are
compared by chamfer distance, under each rotation or reflection that PCA leaves open.

Both tolerances were chosen on the IKEA-Manual objects that `python -m benchmarks relations` measures on.
"""

from functools import cached_property
from itertools import combinations, permutations, product
from typing import Any

import numpy as np
import scipy
from numba import njit

from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh

SAMPLES = 2000  # of a part, for the chamfer distance
TOUCHING = 0.001  # of the model's diagonal; parts that come closer are connected
TWIN_CHAMFER = (
    0.025  # of a part's radius; the RMS chamfer distance that twins may have, besides sampling noise
)
SAME_SIZE = 0.04  # of a part's radius; by how much twins' standard deviations may differ along an axis
AMBIGUOUS_AXES = 0.06  # two principal axes whose standard deviations differ by a smaller share are not fixed


def gaps(parts: list[Mesh], reach: float) -> dict[tuple[int, int], float]:
    """The least distance between each two parts that come within `reach` of each other."""
    corners = [part.vertices[part.faces] for part in parts]
    lows, highs = [each.min(axis=1) for each in corners], [each.max(axis=1) for each in corners]
    starts = np.array([part.vertices.min(axis=0) for part in parts]) - reach
    ends = np.array([part.vertices.max(axis=0) for part in parts]) + reach
    meets = (starts[:, None] <= ends).all(axis=2)
    found = {}
    for pair in np.argwhere(np.triu(meets & meets.T, 1)).tolist():
        low, high = starts[pair].max(axis=0), ends[pair].min(axis=0)
        near = [corners[i][((highs[i] >= low) & (lows[i] <= high)).all(axis=1)] for i in pair]
        if (gap := _least_distance(near[0], near[1], reach)) < reach:
            found[pair[0], pair[1]] = gap
    return found


def suggest_connections(parts: list[Mesh]) -> list[tuple[int, int]]:
    """Parts that touch, by the exact distance between their surfaces."""
    everything = np.concatenate([part.vertices for part in parts])
    return sorted(gaps(parts, TOUCHING * float(np.linalg.norm(np.ptp(everything, axis=0)))))


def suggest_twins(parts: list[Mesh]) -> list[tuple[int, int, bool]]:
    """Parts of one shape and size, each pair with whether one is only the other's mirror image."""
    kinds: dict[
        _AlignedPart, list[int]
    ] = {}  # the first of a kind stands for it, as a model may have 100 screws
    mirrors = []
    for number, aligned in enumerate(map(_AlignedPart, parts)):
        alike = [first for first in kinds if aligned.size_gap(first) < SAME_SIZE * aligned.radius]
        alike.sort(key=aligned.size_gap)
        first = next((first for first in alike if first.matches(aligned, mirrored=False)), aligned)
        kinds.setdefault(first, []).append(number)
        mirrors += [
            (other, aligned) for other in alike if first is aligned and other.matches(aligned, mirrored=True)
        ]
    twins = [(a, b, False) for kind in kinds.values() for a, b in combinations(kind, 2)]
    twins += [(min(pair), max(pair), True) for a, b in mirrors for pair in product(kinds[a], kinds[b])]
    return sorted(twins)


class _AlignedPart:
    """Points on a part, along its principal axes."""

    def __init__(self, part: Mesh) -> None:
        shares = part.areas / max(part.areas.sum(), 1e-300)
        middle = shares @ part.centroids
        corners = part.vertices[part.faces] - middle
        # The surface's exact moments, since those of its samples would make the axes wobble.
        arms = np.concatenate([corners, corners.sum(axis=1, keepdims=True)], axis=1)
        variances, axes = np.linalg.eigh(np.einsum("f,fki,fkj->ij", shares / 12, arms, arms, optimize=True))
        points = sample(part, 10 * SAMPLES)[0] - middle
        self.dense, self.deviations = (
            points @ (axes * [1, 1, np.linalg.det(axes)]),
            np.sqrt(variances.clip(0)),
        )
        self.radius = float(np.linalg.norm(self.deviations))
        # Samples of one and the same surface lie about this far apart.
        self.noise = np.sqrt(part.areas.sum() / len(points) / np.pi)

    @cached_property
    def _sparse(self) -> np.ndarray:
        return _farthest_points(self.dense[::4].copy(), SAMPLES)

    @cached_property
    def _tree(self) -> Any:
        return scipy.spatial.KDTree(self.dense)

    def size_gap(self, other: _AlignedPart) -> float:
        return np.abs(self.deviations - other.deviations).max()

    def matches(self, other: _AlignedPart, mirrored: bool) -> bool:
        """PCA leaves the axes' signs open, and their order where spreads are alike, so all are tried."""
        transforms = [
            transform
            for transform in _ambiguities(self.deviations)
            if (np.linalg.det(transform) < 0) == mirrored
        ]
        for some in filter(None, (transforms[:4], transforms[4:])):  # for a plain copy, the signs are enough
            best = min(some, key=lambda transform: self._chamfer(other, transform, 40))
            if self._chamfer(other, best, 1) < np.hypot(TWIN_CHAMFER * self.radius, self.noise):
                return True
        return False

    def _chamfer(self, other: _AlignedPart, transform: np.ndarray, every: int) -> float:
        ways = (
            (self._sparse[::every] @ transform, other._tree),
            (other._sparse[::every] @ transform.T, self._tree),
        )
        gaps = [tree.query(points, distance_upper_bound=self.radius / 4)[0] for points, tree in ways]
        return float(np.sqrt(np.mean(np.square(np.minimum(gaps, self.radius / 4)))))


def _ambiguities(deviations: np.ndarray) -> list[np.ndarray]:
    """The rotations and reflections that PCA cannot tell apart. A round or square part is free to spin."""
    transforms = [np.eye(3)]
    for i, k in permutations(range(3), 2):
        if i < k and abs(deviations[i] - deviations[k]) < AMBIGUOUS_AXES * deviations[k]:
            for angle in np.radians(np.arange(4, 180, 4)):
                transforms.append(np.eye(3))
                transforms[-1][[i, i, k, k], [i, k, i, k]] = (
                    np.cos(angle),
                    -np.sin(angle),
                    np.sin(angle),
                    np.cos(angle),
                )
    return [transform * signs for transform in transforms for signs in product((1, -1), repeat=3)]


@njit(cache=True, nogil=True)
def _farthest_points(points: np.ndarray, count: int) -> np.ndarray:
    """Farthest point sampling: each next point is the one furthest from all that are chosen."""
    chosen, nearest = np.zeros(count, np.int64), np.full(len(points), np.inf)
    for n in range(1, count):
        x, y, z = points[chosen[n - 1]]
        farthest = -1.0
        for i in range(len(points)):
            nearest[i] = min(
                nearest[i], (points[i, 0] - x) ** 2 + (points[i, 1] - y) ** 2 + (points[i, 2] - z) ** 2
            )
            if nearest[i] > farthest:
                farthest, chosen[n] = nearest[i], i
    return points[chosen]


Vector = tuple[float, float, float]


@njit(cache=True, inline="always")
def _minus(a: np.ndarray, b: np.ndarray) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@njit(cache=True, inline="always")
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True, nogil=True)
def _edge_to_face(start: np.ndarray, end: np.ndarray, face: np.ndarray) -> float:
    """The squared distance, leaving out the edge's end: that is the next edge's start."""
    u, v, d, p = (
        _minus(face[1], face[0]),
        _minus(face[2], face[0]),
        _minus(end, start),
        _minus(start, face[0]),
    )
    normal = (u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0])
    area, height, rise, least = _dot(normal, normal), _dot(normal, p), _dot(normal, d), np.inf
    crossing = -height / rise if rise and 0 <= -height / rise <= 1 else 0.0
    for t in (0.0, crossing):
        along_u, along_v = _dot(p, u) + t * _dot(d, u), _dot(p, v) + t * _dot(d, v)
        a, b = along_u * _dot(v, v) - along_v * _dot(u, v), along_v * _dot(u, u) - along_u * _dot(u, v)
        if area > 0 and a >= 0 and b >= 0 and a + b <= area:
            least = min(least, (height + t * rise) ** 2 / area)
    for k in range(3):
        e, r = _minus(face[(k + 1) % 3], face[k]), _minus(start, face[k])
        dd, ee, de, dr, er = _dot(d, d) + 1e-30, _dot(e, e) + 1e-30, _dot(d, e), _dot(d, r), _dot(e, r)
        s = min(max((de * er - dr * ee) / max(dd * ee - de * de, 1e-40), 0.0), 1.0)
        t = min(max((de * s + er) / ee, 0.0), 1.0)
        s = min(max((de * t - dr) / dd, 0.0), 1.0)
        gap = (r[0] + s * d[0] - t * e[0], r[1] + s * d[1] - t * e[1], r[2] + s * d[2] - t * e[2])
        least = min(least, _dot(gap, gap))
    return least


@njit(cache=True, nogil=True)
def _least_distance(ours: np.ndarray, theirs: np.ndarray, reach: float) -> float:
    """Between two sets of triangles, or `reach` if that is less."""
    lows, highs = (
        np.minimum(np.minimum(theirs[:, 0], theirs[:, 1]), theirs[:, 2]),
        np.maximum(np.maximum(theirs[:, 0], theirs[:, 1]), theirs[:, 2]),
    )
    least = reach
    for a in ours:
        low, high = np.minimum(np.minimum(a[0], a[1]), a[2]), np.maximum(np.maximum(a[0], a[1]), a[2])
        for i in range(len(theirs)):
            for axis in range(3):
                if lows[i, axis] - high[axis] > least or low[axis] - highs[i, axis] > least:
                    break
            else:
                b = theirs[i]
                for k in range(3):
                    squared = min(
                        _edge_to_face(a[k], a[(k + 1) % 3], b), _edge_to_face(b[k], b[(k + 1) % 3], a)
                    )
                    least = min(least, np.sqrt(squared))
                if least < reach / 100:
                    return least
    return least
