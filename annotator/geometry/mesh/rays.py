"""Where line segments meet a mesh, by ray casting in a bounding volume hierarchy (BVH).

On a mesh's first use, its faces are sorted along a Morton curve and grouped into the leaves of a complete
binary tree of axis-aligned boxes. Each segment then walks the tree with the slab test, and meets the
triangles of a leaf with the Möller-Trumbore test. Many segments against few faces get a tree of those alone.
"""

from weakref import WeakKeyDictionary

import numpy as np
from numba import njit

from .triangles import Mesh

FACES_PER_LEAF = 8
FACES_PER_RAY = 10  # with fewer to meet, a tree of those alone costs less than walking past all others
_trees: WeakKeyDictionary[Mesh, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()


def cast(mesh: Mesh, among: np.ndarray, starts: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """For each segment start + t * step, the least t in [0, 1] on one of the faces `among`, or infinity."""
    return first_hits(mesh, among, starts, steps)[0]


def first_hits(
    mesh: Mesh, among: np.ndarray, starts: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As `cast`, and the face that is met there, or -1."""
    starts, steps = np.broadcast_arrays(starts, steps)
    flat = (np.array(each, np.float64, order="C").reshape(-1, 3) for each in (starts, steps))
    is_few = 0 < np.count_nonzero(among) < min(FACES_PER_RAY * starts.size // 3, len(among) // 2)
    tree = _tree(mesh, np.flatnonzero(among)) if is_few else _tree_of(mesh)
    shares, faces = _cast(mesh.vertices, mesh.faces, *tree, among, *flat)
    return shares.reshape(starts.shape[:-1]), faces.reshape(starts.shape[:-1])


def faces_near(mesh: Mesh, points: np.ndarray, reach: float) -> np.ndarray:
    """All faces within `reach` of the box around the points, and a few beyond, in rising order."""
    (order, bounds), nodes = _tree_of(mesh), np.array([1])
    low, high, leaves = points.min(axis=0) - reach, points.max(axis=0) + reach, len(bounds) // 2
    for _ in range(leaves.bit_length() - 1):
        nodes = (2 * nodes[:, None] + (0, 1)).ravel()
        nodes = nodes[((bounds[nodes, 0] <= high) & (bounds[nodes, 1] >= low)).all(axis=1)]
    places = ((nodes[:, None] - leaves) * FACES_PER_LEAF + np.arange(FACES_PER_LEAF)).ravel()
    return np.sort(order[places[places < len(order)]])


def facing(mesh: Mesh, faces: np.ndarray, direction: np.ndarray, least_cosine: float) -> np.ndarray:
    """A bool for each face of the mesh: whether it is one of the listed, and faces that way."""
    chosen = np.zeros(len(mesh.faces), bool)
    chosen[faces] = mesh.normals[faces] @ direction > least_cosine
    return chosen


def _tree_of(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    if mesh not in _trees:
        _trees[mesh] = _tree(mesh, np.arange(len(mesh.faces)))
    return _trees[mesh]


def _tree(mesh: Mesh, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = faces[np.argsort(_morton_codes(mesh.centroids.take(faces, axis=0)))].astype(np.int32)
    return order, _bounds(mesh.vertices, mesh.faces, order)


@njit(cache=True, nogil=True)
def _morton_codes(points: np.ndarray) -> np.ndarray:
    """Each point's coordinates with their bits interleaved, so that near points get near numbers."""
    low = np.array([points[:, k].min() for k in range(3)])
    size = max([points[:, k].max() - low[k] for k in range(3)]) + 1e-12
    codes = np.zeros(len(points), np.int64)
    for i in range(len(points)):
        for k in range(3):
            cell = np.int64((points[i, k] - low[k]) / size * 0xFFFF)
            cell = (cell | cell << 16) & 0x0000FF0000FF
            cell = (cell | cell << 8) & 0x00F00F00F00F
            cell = (cell | cell << 4) & 0x0C30C30C30C3
            codes[i] |= ((cell | cell << 2) & 0x249249249249) << k
    return codes


@njit(cache=True, nogil=True)
def _bounds(vertices: np.ndarray, faces: np.ndarray, order: np.ndarray) -> np.ndarray:
    """A binary tree of boxes as a heap: node n holds 2n and 2n + 1, and the second half are leaves."""
    leaves = 1
    while leaves * FACES_PER_LEAF < len(order):
        leaves *= 2
    bounds = np.empty((2 * leaves, 2, 3))
    bounds[:, 0], bounds[:, 1] = np.inf, -np.inf
    for i in range(len(order)):
        node = leaves + i // FACES_PER_LEAF
        for corner in range(3):
            for k in range(3):
                value = vertices[faces[order[i], corner], k]
                bounds[node, 0, k] = min(bounds[node, 0, k], value - 1e-9)
                bounds[node, 1, k] = max(bounds[node, 1, k], value + 1e-9)
    for node in range(leaves - 1, 0, -1):
        for k in range(3):
            bounds[node, 0, k] = min(bounds[2 * node, 0, k], bounds[2 * node + 1, 0, k])
            bounds[node, 1, k] = max(bounds[2 * node, 1, k], bounds[2 * node + 1, 1, k])
    return bounds


@njit(cache=True, nogil=True)
def _cast(
    vertices: np.ndarray,
    faces: np.ndarray,
    order: np.ndarray,
    bounds: np.ndarray,
    among: np.ndarray,
    starts: np.ndarray,
    steps: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    shares, met, leaves = np.full(len(starts), np.inf), np.full(len(starts), -1), len(bounds) // 2
    stack, inverse = np.empty(64, np.int64), np.empty(3)
    for ray in range(len(starts)):
        start, step = starts[ray], steps[ray]
        for k in range(3):
            inverse[k] = 1 / step[k] if abs(step[k]) > 1e-30 else 1e30
        stack[0], size = 1, 1
        while size:
            size -= 1
            node, enter, leave = stack[size], 0.0, min(shares[ray], 1.0)
            for k in range(3):
                near = 0 if inverse[k] > 0 else 1
                enter = max(enter, (bounds[node, near, k] - start[k]) * inverse[k])
                leave = min(leave, (bounds[node, 1 - near, k] - start[k]) * inverse[k])
            if enter > leave:
                continue
            if node < leaves:
                stack[size], stack[size + 1] = 2 * node, 2 * node + 1
                size += 2
                continue
            for i in range(
                (node - leaves) * FACES_PER_LEAF, min((node - leaves + 1) * FACES_PER_LEAF, len(order))
            ):
                f = order[i]
                if among[f]:
                    a, b, c = vertices[faces[f, 0]], vertices[faces[f, 1]], vertices[faces[f, 2]]
                    share = _crossing(a, b, c, start, step)
                    if share < shares[ray]:
                        shares[ray], met[ray] = share, f
    return shares, met


@njit(cache=True, nogil=True, inline="always")
def _crossing(a: np.ndarray, b: np.ndarray, c: np.ndarray, start: np.ndarray, step: np.ndarray) -> float:
    """The Möller-Trumbore test."""
    bx, by, bz, cx, cy, cz = b[0] - a[0], b[1] - a[1], b[2] - a[2], c[0] - a[0], c[1] - a[1], c[2] - a[2]
    px, py, pz = step[1] * cz - step[2] * cy, step[2] * cx - step[0] * cz, step[0] * cy - step[1] * cx
    determinant = bx * px + by * py + bz * pz
    if determinant == 0:
        return np.inf
    x, y, z = start[0] - a[0], start[1] - a[1], start[2] - a[2]
    qx, qy, qz = y * bz - z * by, z * bx - x * bz, x * by - y * bx
    u = (x * px + y * py + z * pz) / determinant
    v = (step[0] * qx + step[1] * qy + step[2] * qz) / determinant
    share = (cx * qx + cy * qy + cz * qz) / determinant
    return share if u >= -1e-9 and v >= -1e-9 and u + v <= 1 + 1e-9 and 0 <= share <= 1 else np.inf
