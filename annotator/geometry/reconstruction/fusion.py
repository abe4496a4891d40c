"""Fuses depth frames into one surface, in a truncated signed distance field (TSDF).

Each frame, with its camera, is integrated into Open3D's sparse voxel grid. Marching cubes then extracts
the surface where enough frames saw it. Small components are dropped, and the rest is sorted by position.
"""

import numpy as np

from ..mesh.topology import components
from ..mesh.triangles import Mesh
from .cameras import Camera

VOXEL, TRUNCATION, FARTHEST = 0.00977, 0.08, 3.0  # metres
BLOCK = 8  # voxels a side; with Open3D's usual 16, twice as many voxels are updated
MAX_BLOCKS = 400_000  # about 600 square metres of surface
DEBRIS = 0.01  # square metres; a smaller connected component is dropped


class TooLarge(Exception):
    pass


class Volume:
    """Its memory follows the surface that has been seen, not the number of frames."""

    def __init__(self, voxel: float = VOXEL) -> None:
        import open3d  # slow, and needs system libraries that annotating does not

        open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
        self._tensor, self._image = open3d.core.Tensor, open3d.t.geometry.Image
        self._grid = open3d.t.geometry.VoxelBlockGrid(
            ("tsdf", "weight"), (open3d.core.float32,) * 2, (1, 1), voxel, BLOCK, 12_000
        )
        self._truncation = max(TRUNCATION / voxel, 4.0)
        self.frames = 0

    def add(self, depth: np.ndarray, camera: Camera) -> None:
        """`depth` is in metres, and 0 where it is unknown."""
        # Open3D finds the blocks from every fourth pixel, and raises an error if there are none.
        coarse = depth[: depth.shape[0] // 4 * 4 : 4, : depth.shape[1] // 4 * 4 : 4]
        if not ((coarse > 0) & (coarse < FARTHEST)).any():
            return
        intrinsic = camera.intrinsic.copy()
        intrinsic[:2, 2] += 0.5  # Open3D rounds pixel positions down
        frame = (
            self._image(np.ascontiguousarray(depth, np.float32)),
            self._tensor(intrinsic),
            self._tensor(np.linalg.inv(camera.pose)),
            1.0,
            FARTHEST,
            self._truncation,
        )
        self._grid.integrate(self._grid.compute_unique_block_coordinates(*frame), *frame)
        self.frames += 1
        if self._grid.hashmap().size() > MAX_BLOCKS:
            raise TooLarge

    def mesh(self) -> Mesh:
        """Without debris. The more frames there are, the more of them must have seen a surface."""
        try:
            found = self._grid.extract_triangle_mesh(0.5 + (self.frames >= 50) + (self.frames >= 500))
        except RuntimeError as error:
            if self.frames and "shape {0}" not in str(error):  # Open3D cannot return an empty mesh
                raise
            return Mesh(np.zeros((0, 3)), np.zeros((0, 3)))
        mesh = Mesh(found.vertex.positions.numpy(), found.triangle.indices.numpy())
        return _in_order(mesh, _is_substantial(mesh))


def _is_substantial(mesh: Mesh) -> np.ndarray:
    edges = np.concatenate([mesh.faces[:, :2], mesh.faces[:, 1:]])
    component = components(edges, len(mesh.vertices))[mesh.faces[:, 0]]
    return np.bincount(component, mesh.areas)[component] >= DEBRIS


def _in_order(mesh: Mesh, kept: np.ndarray) -> Mesh:
    """Sorts the mesh so that neighbours lie close, since Open3D's order depends on its threads.

    The vertices come out the same every time. The faces may still differ in order between runs.
    """
    cells = ((mesh.vertices - mesh.vertices.min(axis=0)) / 0.1).astype(np.int64) @ (1, 1 << 20, 1 << 40)
    order = np.argsort(mesh.vertices @ (1, np.e, np.pi))
    order = order[np.argsort(cells[order], kind="stable")]
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order))
    faces = ranks[mesh.faces[kept]]
    return Mesh(mesh.vertices[order], faces[np.argsort(faces[:, 0] * len(order) + faces[:, 1])])
