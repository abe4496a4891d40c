import time
from collections.abc import Iterator
from statistics import median

import numpy as np
import open3d

from annotator.formats.captures.folder import FolderFrames
from annotator.geometry import Mesh
from annotator.geometry.reconstruction.fusion import FARTHEST, TRUNCATION, VOXEL
from annotator.scans.captures.reconstruction import Reconstruction
from tests.harness.captures import folder_files, real_shots
from tests.harness.meshes import bundle_of

from .figures import Figure

REPEATS = 3


def open3d_mesh(frames: FolderFrames) -> Mesh:
    """Its voxel block grid as it comes, and its quadric decimation to a quarter."""
    grid = open3d.t.geometry.VoxelBlockGrid(
        ("tsdf", "weight"), (open3d.core.float32,) * 2, (1, 1), VOXEL, 16, 2000
    )
    for depth, camera in frames.depths(range(len(frames.poses))):
        matrices = map(open3d.core.Tensor, (camera.intrinsic, np.linalg.inv(camera.pose)))
        frame = (open3d.t.geometry.Image(depth), *matrices, 1.0, FARTHEST, TRUNCATION / VOXEL)
        grid.integrate(grid.compute_unique_block_coordinates(*frame), *frame)
    fused = grid.extract_triangle_mesh().to_legacy()
    thinned = fused.simplify_quadric_decimation(len(fused.triangles) // 4)
    return Mesh(thinned.vertices, thinned.triangles)


def own_mesh(frames: FolderFrames) -> Mesh:
    mesh = Reconstruction(frames).mesh()
    return Mesh(mesh.vertices + frames.poses[0, :3, 3], mesh.faces)


def median_centimetres(mesh: Mesh, points: np.ndarray) -> float:
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32))
    return 100 * float(np.median(scene.compute_distance(points.astype(np.float32)).numpy()))


def measure() -> Iterator[Figure]:
    shots = real_shots()
    bundle, ways = bundle_of(folder_files(shots, "")), (own_mesh, open3d_mesh)
    times: list[list[float]] = [[], []]
    for _ in range(REPEATS + 1):  # in turns, so that both meet the same noise
        meshes = []
        for way, taken in zip(ways, times, strict=True):
            began = time.perf_counter()
            meshes.append(way(FolderFrames(bundle, "")))
            taken.append(time.perf_counter() - began)
    own, theirs = (median(taken[1:]) for taken in times)
    yield Figure("From the files to a simplified mesh", own, "s", theirs)
    yield Figure("The same, against Open3D's fusion and decimation", theirs / own, "times", at_least=2)
    near, their_near = (median_centimetres(mesh, shots.points()) for mesh in meshes)
    yield Figure("Median distance from depth points within 2 m", near, "cm", their_near, at_most=1.2)
    yield Figure("Faces", len(meshes[0].faces), "", len(meshes[1].faces))
