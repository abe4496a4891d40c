"""Which parts touch, and which have the same shape."""

from itertools import combinations, permutations, product

import numpy as np
from numba import njit

from .mesh import Mesh

SAMPLES = 2000
TOUCHING = 0.001  # of the model's diagonal
ALIKE = 0.02  # of a part's radius


def surface_samples(mesh: Mesh, count: int) -> np.ndarray:
    """Spread by area, and the same each time."""
    random = np.random.default_rng(0)
    shares = np.cumsum(mesh.areas)
    faces = np.searchsorted(shares, (np.arange(count) + 0.5) / count * shares[-1]).clip(0, len(shares) - 1)
    return np.einsum("nk,nkj->nj", random.dirichlet((1, 1, 1), count), mesh.vertices[mesh.faces[faces]])


def gaps(parts: list[Mesh], reach: float) -> dict[tuple[int, int], float]:
    """The least distance between each two parts that come within `reach` of each other."""
    corners = [part.vertices[part.faces] for part in parts]
    lows, highs = [each.min(axis=1) for each in corners], [each.max(axis=1) for each in corners]
    bounds = [(part.vertices.min(axis=0) - reach, part.vertices.max(axis=0) + reach) for part in parts]
    found = {}
    for pair in combinations(range(len(parts)), 2):
        low, high = np.maximum(*(bounds[i][0] for i in pair)), np.minimum(*(bounds[i][1] for i in pair))
        if (low <= high).all():
            near = [corners[i][((highs[i] >= low) & (lows[i] <= high)).all(axis=1)] for i in pair]
            if (gap := _least_distance(near[0], near[1], reach)) < reach:
                found[pair] = gap
    return found


def suggest_connections(parts: list[Mesh]) -> list[tuple[int, int]]:
    """Parts that touch, by the exact distance between their surfaces."""
    everything = np.concatenate([part.vertices for part in parts])
    return sorted(gaps(parts, TOUCHING * float(np.linalg.norm(np.ptp(everything, axis=0)))))


def suggest_twins(parts: list[Mesh]) -> list[tuple[int, int, bool]]:
    """Parts of one shape and size, each pair with whether one is only the other's mirror image.

    PCA fixes axes up to their signs, and up to their order where spreads are alike, so all are tried.
    """
    from scipy.spatial import KDTree

    dense = [_canonical(surface_samples(part, 10 * SAMPLES)) for part in parts]
    spreads = [each.std(axis=0) for each in dense]
    sparse: dict[int, tuple[np.ndarray, KDTree]] = {}
    found = []
    for a, b in combinations(range(len(parts)), 2):
        radius = float(np.linalg.norm(spreads[a]))
        if not radius or np.abs(spreads[a] - spreads[b]).max() > 2 * ALIKE * radius:
            continue
        for i in {a, b} - sparse.keys():
            sparse[i] = _farthest_points(dense[i][::4].copy(), SAMPLES), KDTree(dense[i])

        def chamfer(turn: np.ndarray, every: int, a: int = a, b: int = b, radius: float = radius) -> float:
            ways = (
                (sparse[a][0][::every] @ turn, sparse[b][1]),
                (sparse[b][0][::every] @ turn.T, sparse[a][1]),
            )
            gaps = [
                tree.query(points, distance_upper_bound=radius / 4)[0].clip(0, radius / 4)
                for points, tree in ways
            ]
            return float(np.sqrt(np.mean(np.square(gaps))) / radius)

        # Samples of one and the same surface lie about this far apart.
        noise = np.sqrt(parts[a].areas.sum() / len(dense[a]) / np.pi) / radius
        turns = _ambiguities(spreads[a] / radius)
        for mirrored in (False, True):
            best = min(
                (turn for turn in turns if (np.linalg.det(turn) < 0) == mirrored),
                key=lambda turn: chamfer(turn, 40),
            )
            if chamfer(best, 1) < np.hypot(ALIKE, noise):
                found.append((a, b, mirrored))
                break
    return found


def _canonical(points: np.ndarray) -> np.ndarray:
    points = points - points.mean(axis=0)
    axes = np.linalg.eigh(points.T @ points)[1]
    return points @ (axes * [1, 1, np.linalg.det(axes)])


def _ambiguities(spreads: np.ndarray) -> list[np.ndarray]:
    """The turns and mirrorings that PCA cannot tell apart. It leaves a round or square part free to spin."""
    turns = [np.eye(3)]
    for i, k in permutations(range(3), 2):
        if i < k and abs(spreads[i] - spreads[k]) < 0.06 * spreads[k]:
            for angle in np.radians(np.arange(4, 180, 4)):
                turns.append(np.eye(3))
                turns[-1][[i, i, k, k], [i, k, i, k]] = (
                    np.cos(angle),
                    -np.sin(angle),
                    np.sin(angle),
                    np.cos(angle),
                )
    return [turn * signs for turn in turns for signs in product((1, -1), repeat=3)]


@njit(cache=True, nogil=True)
def _farthest_points(points: np.ndarray, count: int) -> np.ndarray:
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
