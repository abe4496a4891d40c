"""Thins a fused mesh by edge collapse, in rounds that allow ever longer edges.

A short edge collapses to its midpoint, unless the surface would cease to be a manifold (the link
condition) or a face would fold over. The triangles stay even in size. Quadric decimation would cover a
flat cabinet front with long ones, and the outline of its door could not be painted.
"""

import numpy as np
from numba import njit

from ..mesh.triangles import Mesh

ROUNDS = (0.6, 1.05, 1.35, 1.45)  # the longest edge that each collapses, in voxels
LEAST_AGREEMENT = 0.4  # the cosine between a changed face and the surface around it


def simplified(mesh: Mesh, voxel: float) -> Mesh:
    """About a quarter of the faces. More stay where the surface bends sharply."""
    vertices, faces = mesh.vertices.copy(), mesh.faces.copy()
    for longest in ROUNDS:
        _collapse(vertices, faces, longest * voxel)
        faces = faces[faces[:, 0] >= 0]
    thinned = Mesh(vertices, faces)
    return thinned.subset(thinned.areas > 0)


@njit(cache=True, nogil=True)
def _collapse(vertices: np.ndarray, faces: np.ndarray, longest: float) -> None:
    """One round, in place. A removed face gets -1 as its first index.

    Each vertex takes part in one collapse at most, so the lists of faces at vertices need no update.
    """
    starts, around = _faces_at_vertices(faces, len(vertices))
    has_moved = np.zeros(len(vertices), np.bool_)
    marks = np.full(len(vertices), -1, np.int64)
    # The faces that would change shape in a collapse, and their new normals.
    ring, normals = np.empty(64, np.int32), np.empty((64, 3))
    for edge in range(faces.size):
        a, b = faces[edge // 3, edge % 3], faces[edge // 3, (edge + 1) % 3]
        if faces[edge // 3, 0] < 0 or has_moved[a] or has_moved[b]:
            continue
        squared = 0.0
        for k in range(3):
            squared += (vertices[a, k] - vertices[b, k]) ** 2
        if squared > longest**2 or starts[a + 1] - starts[a] + starts[b + 1] - starts[b] > len(ring):
            continue

        # The surface stays a manifold if the two ends share no neighbours but those across the edge.
        size = on_edge = shared = 0
        for end in (a, b):
            for i in range(starts[end], starts[end + 1]):
                face, ends = around[i], 0
                if faces[face, 0] < 0:
                    continue
                for k in range(3):
                    corner = faces[face, k]
                    if corner == a or corner == b:  # noqa: SIM109
                        ends += 1
                    elif end == a:
                        marks[corner] = edge
                    elif marks[corner] == edge:
                        marks[corner] = -1
                        shared += 1
                if ends == 1:
                    ring[size] = face
                    size += 1
                elif end == a:
                    on_edge += 1
        if shared != on_edge or size == 0 or _would_fold(vertices, faces, ring[:size], a, b, normals):
            continue

        for i in range(starts[b], starts[b + 1]):
            face = around[i]
            if faces[face, 0] == a or faces[face, 1] == a or faces[face, 2] == a:
                faces[face, 0] = -1
            for k in range(3):
                if faces[face, k] == b:
                    faces[face, k] = a
        for k in range(3):
            vertices[a, k] = (vertices[a, k] + vertices[b, k]) / 2
        has_moved[a] = has_moved[b] = True


@njit(cache=True, nogil=True, inline="always")
def _would_fold(
    vertices: np.ndarray, faces: np.ndarray, ring: np.ndarray, a: int, b: int, normals: np.ndarray
) -> bool:
    x = (vertices[a, 0] + vertices[b, 0]) / 2
    y = (vertices[a, 1] + vertices[b, 1]) / 2
    z = (vertices[a, 2] + vertices[b, 2]) / 2
    nx = ny = nz = 0.0
    for i in range(len(ring)):
        k = 0
        while faces[ring[i], k] != a and faces[ring[i], k] != b:
            k += 1
        p, q = faces[ring[i], (k + 1) % 3], faces[ring[i], (k + 2) % 3]
        px, py, pz = vertices[p, 0] - x, vertices[p, 1] - y, vertices[p, 2] - z
        qx, qy, qz = vertices[q, 0] - x, vertices[q, 1] - y, vertices[q, 2] - z
        normals[i, 0], normals[i, 1], normals[i, 2] = py * qz - pz * qy, pz * qx - px * qz, px * qy - py * qx
        nx, ny, nz = nx + normals[i, 0], ny + normals[i, 1], nz + normals[i, 2]
    for i in range(len(ring)):
        u, v, w = normals[i, 0], normals[i, 1], normals[i, 2]
        lengths = np.sqrt((u * u + v * v + w * w) * (nx * nx + ny * ny + nz * nz))
        if u * nx + v * ny + w * nz <= LEAST_AGREEMENT * lengths:
            return True
    return False


@njit(cache=True, nogil=True)
def _faces_at_vertices(faces: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """(starts, faces): those at vertex v are faces[starts[v]:starts[v + 1]]."""
    counts = np.zeros(count + 1, np.int32)
    for corner in faces.ravel():
        counts[corner] += 1
    starts = np.cumsum(counts)
    around = np.empty(faces.size, np.int32)
    for i, corner in enumerate(faces.ravel()):
        starts[corner] -= 1
        around[starts[corner]] = i // 3
    return starts, around
