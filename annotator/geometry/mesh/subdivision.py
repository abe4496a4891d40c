"""Finer triangles on the same surface, by longest-edge bisection (Rivara 1984).

It takes a mesh, a length, and perhaps a choice of faces. In each round, every face with an edge over that
length is cut in two, from the middle of its longest such edge to the opposite corner. Whether an edge is
halved depends only on where its ends are, so all faces along it halve it at the same points, even where a UV
seam gives them separate vertices: no crack or T-junction appears. A face beside the chosen ones halves only
the edges that it shares with them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .triangles import Mesh

LARGEST_AREA = 3**0.5 / 4  # of a triangle whose longest edge is 1
# An edge that is the limit but for rounding stays whole, so that subdividing twice changes nothing.
LENGTH_TOLERANCE = 1e-9
NEXT = [1, 2, 0]  # a face's edge k runs from corner k to corner NEXT[k]


class TooManyFaces(Exception):
    pass


@dataclass
class Subdivision:
    """The coarse vertices keep their numbers. The pieces of each coarse face follow one another, in order."""

    coarse: Mesh
    vertices: np.ndarray
    faces: np.ndarray
    sources: np.ndarray  # the coarse face that each face lies in
    weights: np.ndarray  # (faces, 3, 3): each corner's barycentric weights in that face

    @cached_property
    def mesh(self) -> Mesh:
        colors = self.coarse.colors
        return Mesh(self.vertices, self.faces, None if colors is None else self.at_vertices(colors).round())

    @property
    def pieces(self) -> np.ndarray:
        """How many each coarse face has become."""
        return np.bincount(self.sources)

    def at_corners(self, values: np.ndarray) -> np.ndarray:
        """Interpolates (coarse faces, 3, k) values, such as texture coordinates."""
        return self.weights @ values[self.sources]

    def at_vertices(self, values: np.ndarray) -> np.ndarray:
        """Interpolates (coarse vertices, k) values."""
        corners, weights = self._new_vertices
        return np.concatenate([values, np.einsum("nc,nck->nk", weights, values[corners])])

    def nearest_coarse_vertices(self) -> np.ndarray:
        """For each vertex, the corner of its coarse face that has the most weight there."""
        corners, weights = self._new_vertices
        nearest = corners[np.arange(len(corners)), weights.argmax(axis=1)]
        return np.concatenate([np.arange(len(self.coarse.vertices)), nearest])

    @cached_property
    def _new_vertices(self) -> tuple[np.ndarray, np.ndarray]:
        """For each: the corners of a coarse face that it lies in, and its weights there."""
        places = np.empty(len(self.vertices), np.int64)
        places[self.faces.ravel()] = np.arange(self.faces.size)
        face, corner = np.divmod(places[len(self.coarse.vertices) :], 3)
        return self.coarse.faces[self.sources[face]], self.weights[face, corner]


def edge_lengths(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    corners = vertices[faces]
    sides = corners[:, NEXT] - corners
    return np.sqrt(sides[..., 0] ** 2 + sides[..., 1] ** 2 + sides[..., 2] ** 2)


def subdivide(mesh: Mesh, longest: float, most_faces: int, chosen: np.ndarray | None = None) -> Subdivision:
    """No edge of the `chosen` faces (a bool each; by default all) stays longer than `longest`."""
    count = len(mesh.faces)
    if chosen is None:
        chosen, is_open = np.ones(count, bool), np.ones((count, 3), bool)
    else:
        edges = _edge_keys(mesh.welded_faces, mesh.welded_faces[:, NEXT])
        is_open = np.isin(edges, edges[chosen])  # the edges that may be halved
    if mesh.areas[chosen].sum() > most_faces * LARGEST_AREA * longest**2:
        raise TooManyFaces
    midpoints = _Midpoints(mesh.vertices)
    faces, sources = mesh.faces, np.arange(count, dtype=np.int32)
    weights = np.broadcast_to(np.eye(3, dtype=np.float32), (count, 3, 3))
    finished = []
    while len(faces):
        lengths = edge_lengths(midpoints.vertices, faces) * is_open
        is_cut = lengths.max(axis=1) > longest * (1 + LENGTH_TOLERANCE)
        finished.append((faces[~is_cut], sources[~is_cut], weights[~is_cut]))
        cut = np.flatnonzero(is_cut)
        count += len(cut)
        if len(cut) and count > most_faces:
            raise TooManyFaces
        # Turned so that the edge to halve runs from corner 0 to corner 1.
        turned = cut[:, None], (lengths[cut].argmax(axis=1)[:, None] + np.arange(3)) % 3
        faces, weights, is_open, sources = faces[turned], weights[turned], is_open[turned], sources[cut]
        faces = _halves(faces, midpoints.between(faces[:, 0], faces[:, 1]))
        weights = _halves(weights, (weights[:, 0] + weights[:, 1]) / 2)
        is_open = np.tile(is_open, (2, 1))
        is_open[: len(cut), 1] = is_open[len(cut) :, 2] = chosen[sources]  # the cut itself
        sources = np.tile(sources, 2)
    faces, sources, weights = map(np.concatenate, zip(*finished, strict=True))
    order = np.argsort(sources, kind="stable")
    return Subdivision(mesh, midpoints.vertices, faces[order], sources[order], weights[order])


def _halves(corners: np.ndarray, middles: np.ndarray) -> np.ndarray:
    """All the halves (0, middle, 2), then all the halves (middle, 1, 2)."""
    halves = np.concatenate([corners, corners])
    halves[: len(corners), 1] = halves[len(corners) :, 0] = middles
    return halves


def _edge_keys(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return np.minimum(starts, ends).astype(np.int64) << 32 | np.maximum(starts, ends)


class _Midpoints:
    """One new vertex for each halved edge, though its faces may halve it in different rounds."""

    def __init__(self, vertices: np.ndarray) -> None:
        self.vertices = vertices
        self._edges, self._numbers = np.array([np.iinfo(np.int64).max]), np.zeros(1, np.int64)  # sorted

    def between(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        edges, of_face = np.unique(_edge_keys(starts, ends), return_inverse=True)
        places = self._edges.searchsorted(edges)
        is_new = self._edges[places] != edges
        new = edges[is_new]
        self._edges = np.insert(self._edges, places[is_new], new)
        self._numbers = np.insert(self._numbers, places[is_new], len(self.vertices) + np.arange(len(new)))
        middles = (self.vertices[new >> 32] + self.vertices[new & 0xFFFFFFFF]) / 2
        self.vertices = np.concatenate([self.vertices, middles])
        return self._numbers[self._edges.searchsorted(edges)][of_face]
