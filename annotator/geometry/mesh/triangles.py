"""A triangle mesh, and the per-face quantities that the other modules share."""

from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from .topology import face_pairs, neighbour_lists, weld


class Mesh:
    """Treat it as immutable: derived arrays are computed once and kept."""

    def __init__(self, vertices: ArrayLike, faces: ArrayLike, colors: ArrayLike | None = None) -> None:
        self.vertices = np.ascontiguousarray(vertices, np.float64)
        faces = np.asarray(faces)
        if self.vertices.shape[1:] != (3,) or faces.shape[1:] != (3,):
            raise ValueError("vertices and faces must both have three columns")
        # The compiled kernels do not check their indices.
        if faces.size and not 0 <= faces.min() <= faces.max() < len(self.vertices):
            raise ValueError("a face refers to a vertex that does not exist")
        self.faces = np.ascontiguousarray(faces, np.int32)
        self.colors = None if colors is None else np.ascontiguousarray(colors, np.uint8)
        if self.colors is not None and self.colors.shape != self.vertices.shape:
            raise ValueError("colors must hold one RGB row for each vertex")

    @cached_property
    def _measures(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _measure_faces(self.vertices, self.faces)

    @property
    def areas(self) -> np.ndarray:
        return self._measures[0]

    @property
    def normals(self) -> np.ndarray:
        """Unit normals of the faces; zero where a face has no area."""
        return self._measures[1]

    @property
    def centroids(self) -> np.ndarray:
        return self._measures[2]

    @cached_property
    def welded_faces(self) -> np.ndarray:
        """The faces, with one index for all vertices at one position, so that UV seams do not cut them."""
        return weld(self.vertices)[self.faces]

    @cached_property
    def pairs(self) -> np.ndarray:
        """(k, 2): the faces that share an edge."""
        return face_pairs(self.welded_faces, len(self.vertices))

    @cached_property
    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """(starts, faces): the neighbours of face f are faces[starts[f]:starts[f + 1]]."""
        return neighbour_lists(self.pairs, len(self.faces))

    @cached_property
    def face_colors(self) -> np.ndarray | None:
        if self.colors is None:
            return None
        total = np.zeros(self.faces.shape, np.uint16)
        for corner in self.faces.T:
            total += self.colors.take(corner, axis=0)
        return (total // 3).astype(np.uint8)

    def vertex_normals(self) -> np.ndarray:
        return unit(self.sum_at_vertices(self.normals * self.areas[:, None]))

    def sum_at_vertices(self, per_face: np.ndarray) -> np.ndarray:
        corners = self.faces.ravel()
        columns = [np.bincount(corners, column.repeat(3), len(self.vertices)) for column in per_face.T]
        return np.stack(columns, axis=1)

    def transformed(self, matrix: np.ndarray) -> Mesh:
        return Mesh(transform_points(matrix, self.vertices), self.faces, self.colors)

    def subset(self, selected: np.ndarray) -> Mesh:
        """The selected faces, in order, with only the vertices that they use."""
        # Picking rows by their numbers is far quicker than by a mask of the whole mesh.
        numbers = np.flatnonzero(selected) if selected.dtype == bool else selected
        used, faces = np.unique(self.faces[numbers], return_inverse=True)
        colors = None if self.colors is None else self.colors[used]
        return Mesh(self.vertices[used], faces.reshape(-1, 3), colors)


def transform_points(matrix: np.ndarray, points: ArrayLike) -> np.ndarray:
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def unit(vectors: ArrayLike) -> np.ndarray:
    """Each vector at length 1; zero vectors stay zero."""
    vectors = np.asarray(vectors, np.float64)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


@njit(cache=True, nogil=True)
def _measure_faces(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    areas = np.empty(len(faces))
    normals = np.zeros((len(faces), 3), np.float32)
    centroids = np.empty((len(faces), 3))
    for f in range(len(faces)):
        a, b, c = vertices[faces[f, 0]], vertices[faces[f, 1]], vertices[faces[f, 2]]
        x = (b[1] - a[1]) * (c[2] - a[2]) - (b[2] - a[2]) * (c[1] - a[1])
        y = (b[2] - a[2]) * (c[0] - a[0]) - (b[0] - a[0]) * (c[2] - a[2])
        z = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        length = np.sqrt(x * x + y * y + z * z)
        areas[f] = length / 2
        if length > 0:
            normals[f, 0], normals[f, 1], normals[f, 2] = x / length, y / length, z / length
        for k in range(3):
            centroids[f, k] = (a[k] + b[k] + c[k]) / 3
    return areas, normals, centroids


def joined(meshes: list[Mesh]) -> Mesh:
    offsets = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = [mesh.faces + offset for mesh, offset in zip(meshes, offsets, strict=False)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))
