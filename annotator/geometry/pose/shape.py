"""A piece's mesh, prepared for the search: normalised, simplified, and comparable under two rotations.

Furniture is often symmetric, so the angle between two rotations says little about whether they look
different. They are compared by the chamfer distance between the two rotated surfaces instead.
"""

from functools import cached_property

import numpy as np
import scipy

from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh, unit
from .keypoints import Pose, PoseError, to_camera, to_pose
from .rendering import RenderMesh

DETAIL_DISTANCE = 0.022  # diagonals; a vertex that lands further from the surface tells two rotations apart
SYMMETRY_DISTANCE = 0.02  # diagonals; a rotation whose `difference` is smaller is nearly a symmetry
MAX_GAP = 0.1  # diagonals; in a chamfer distance, no point counts for more
COARSE_FACES, FINE_FACES = 1500, 8000  # what the two levels of detail are simplified towards


class Shape:
    """A mesh that is centred on its surface's centroid, and scaled so that its box's diagonal is 1."""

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
        self.covariance = np.cov(self.points.T)
        self.coarse, self.fine = simplified(self.mesh, COARSE_FACES), simplified(self.mesh, FINE_FACES)

    @cached_property
    def _tree(self) -> scipy.spatial.KDTree:
        return scipy.spatial.KDTree(self.points)

    def difference(self, a: np.ndarray, b: np.ndarray) -> float:
        """The one-way chamfer distance between the shape under rotations `a` and `b`, in diagonals."""
        gaps = self._tree.query(self.points[::47] @ (a.T @ b), distance_upper_bound=MAX_GAP)[0]
        return float(np.minimum(gaps, MAX_GAP).mean())

    def is_alike(self, a: np.ndarray, b: np.ndarray, within: float) -> bool:
        # The second moments rule most pairs out far more cheaply.
        apart = np.abs(a @ self.covariance @ a.T - b @ self.covariance @ b.T).max()
        return apart < 1.5 * within and self.difference(a, b) < within

    @cached_property
    def near_symmetries(self) -> list[np.ndarray]:
        """The cube's rotations that change only a detail of the shape, such as a seat's notches.

        Exact symmetries are left out, since no drawing can tell them apart.
        """
        corners = self.mesh.vertices[:: len(self.mesh.vertices) // 1500 + 1]
        tree, found = scipy.spatial.KDTree(np.concatenate([self.points, self.mesh.vertices])), [np.eye(3)]
        for rotation in scipy.spatial.transform.Rotation.create_group("O").as_matrix():
            if len(found) < 8 and self.is_alike(rotation, found[0], SYMMETRY_DISTANCE):
                gaps = (
                    tree.query(corners @ (rotation.T @ other), distance_upper_bound=DETAIL_DISTANCE)[0]
                    for other in found
                )
                found += [rotation] * all(np.isinf(each).any() for each in gaps)
        return found[1:]

    def foreshortening(self, rotation: np.ndarray) -> float:
        """The share of the shape's variance along the line of sight: near 1 for a rod seen end on."""
        return float(rotation[2] @ self.covariance @ rotation[2] / np.trace(self.covariance))

    def pose(self, rotation: np.ndarray, placement: np.ndarray, middle: np.ndarray) -> Pose:
        return to_pose(rotation, placement, middle, self.centre, self.size, 0)

    def camera(self, pose: Pose, middle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rotation and the placement of a pose. It is the inverse of `pose`."""
        return to_camera(pose, middle, self.centre, self.size)


def rotation_to_ray(x: float, y: float) -> np.ndarray:
    """The smallest rotation that takes +z to the viewing ray through (x, y, 1)."""
    x, y, z = unit([x, y, 1])
    cross = np.array([[0, 0, x], [0, 0, y], [-x, -y, 0]])
    return np.eye(3) + cross + cross @ cross / (1 + z)


def simplified(mesh: Mesh, most: int) -> RenderMesh:
    """Vertex clustering, on a grid that coarsens to `most` faces, or to cells of 1/90 diagonal."""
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
    return RenderMesh(
        simple.vertices, simple.faces, np.column_stack([normals, (normals * simple.centroids).sum(axis=1)])
    )
