"""A piece's mesh, made ready to be drawn thousands of times."""

from functools import cached_property

import numpy as np
import scipy

from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh, unit
from .keypoints import Pose, PoseError, pose_of
from .rendering import Solid

DETAIL = 0.022  # in diagonals; a corner that lands further from the surface than this tells two turns apart


class Shape:
    """Centred on its surface, and shrunk to a unit diagonal."""

    def __init__(self, mesh: Mesh) -> None:
        if not mesh.areas.sum() > 0:
            raise PoseError("The piece has no surface to draw.")
        self.centre = np.average(mesh.centroids, axis=0, weights=mesh.areas)
        used, faces = np.unique(mesh.welded_faces, return_inverse=True)
        vertices = np.empty((len(used), 3))
        vertices[faces.ravel()] = mesh.vertices[mesh.faces.ravel()]
        self.size = float(np.linalg.norm(np.ptp(vertices, axis=0)))
        self.mesh = Mesh((vertices - self.centre) / self.size, faces.reshape(-1, 3))
        self.points = sample(self.mesh, 6000)[0]
        self.spread = np.cov(self.points.T)
        self.coarse, self.fine = _simplified(self.mesh, 1500), _simplified(self.mesh, 8000)

    @cached_property
    def _tree(self) -> "scipy.spatial.KDTree":
        return scipy.spatial.KDTree(self.points)

    def difference(self, a: np.ndarray, b: np.ndarray) -> float:
        """Between the shape under two turns: the mean distance from one surface to the other, up to 0.1."""
        gaps = self._tree.query(self.points[::47] @ (a.T @ b), distance_upper_bound=0.1)[0]
        return float(np.minimum(gaps, 0.1).mean())

    def is_alike(self, a: np.ndarray, b: np.ndarray, within: float) -> bool:
        # The moments rule most pairs out far more cheaply.
        apart = np.abs(a @ self.spread @ a.T - b @ self.spread @ b.T).max()
        return apart < 1.5 * within and self.difference(a, b) < within

    @cached_property
    def near_symmetries(self) -> list[np.ndarray]:
        """Quarter and half turns that change only a detail, such as where a seat's notches are."""
        corners = self.mesh.vertices[:: len(self.mesh.vertices) // 1500 + 1]
        tree, found = scipy.spatial.KDTree(np.concatenate([self.points, self.mesh.vertices])), [np.eye(3)]
        for turn in scipy.spatial.transform.Rotation.create_group("O").as_matrix():
            if len(found) < 8 and self.is_alike(turn, found[0], 0.02):
                gaps = (
                    tree.query(corners @ (turn.T @ other), distance_upper_bound=DETAIL)[0] for other in found
                )
                found += [turn] * all(np.isinf(each).any() for each in gaps)
        return found[1:]

    def foreshortening(self, turn: np.ndarray) -> float:
        """The share of its spread that lies along the line of sight."""
        return float(turn[2] @ self.spread @ turn[2] / np.trace(self.spread))

    def pose(self, turn: np.ndarray, state: np.ndarray, middle: np.ndarray) -> Pose:
        return pose_of(turn, state, middle, self.centre, self.size, 0)

    def camera(self, pose: Pose, middle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The turn and the state of a pose."""
        column, row, depth = pose.project(self.centre[None])[0]
        if not depth > 0:
            raise PoseError("This pose has the piece behind the camera.")
        left, _, right = np.linalg.svd(pose.extrinsic[:3, :3])
        focal = pose.intrinsic[0, 0]
        return left @ right, np.array(
            [column - middle[0], row - middle[1], focal * self.size / depth, 1 / focal]
        )


def facing(x: float, y: float) -> np.ndarray:
    """The least turn that takes +z to the line of sight through (x, y, 1)."""
    x, y, z = unit([x, y, 1])
    cross = np.array([[0, 0, x], [0, 0, y], [-x, -y, 0]])
    return np.eye(3) + cross + cross @ cross / (1 + z)


def _simplified(mesh: Mesh, most: int) -> Solid:
    """Vertices that share a cell of a grid become one. The grid coarsens until few enough faces are left."""
    simple, cell = mesh, 1 / 600
    while len(simple.faces) > most and cell < 1 / 90:
        cells = np.floor(mesh.vertices / cell).astype(np.int64) @ [1, 2**12, 2**24]
        groups, counts = np.unique(cells, return_inverse=True, return_counts=True)[1:]
        vertices = np.column_stack([np.bincount(groups, each) / counts for each in mesh.vertices.T])
        faces = np.sort(groups[mesh.faces], axis=1)
        faces = faces[(faces[:, 0] < faces[:, 1]) & (faces[:, 1] < faces[:, 2])]
        faces = faces[np.unique(faces @ [1, 2**21, 2**42], return_index=True)[1]]
        simple, cell = (Mesh(vertices, faces) if len(faces) else simple), cell * 1.45
    normals = simple.normals.astype(np.float64)
    return Solid(
        simple.vertices, simple.faces, np.column_stack([normals, (normals * simple.centroids).sum(axis=1)])
    )
