"""The mesh that a scanning app has made itself, in place of a reconstruction."""

import numpy as np

from annotator.formats.annotation import Alignment, ScanData
from annotator.formats.captures.frames import Frames
from annotator.geometry import Mesh
from annotator.geometry.mesh.frames import frame_matrix
from annotator.geometry.mesh.surface_sampling import sample
from annotator.geometry.mesh.triangles import transform_points
from annotator.geometry.reconstruction.cameras import tracked
from annotator.geometry.reconstruction.overlap import DepthSample

FRAMES, POINTS = 40, 3000  # how many of each are compared with the mesh
NEAR = 0.1  # metres; an app's smoothing moves its surface by several centimetres
LEAST_NEAR = 0.25  # the share of the mesh that must be near the depth


def app_scan(frames: Frames, name: str) -> ScanData | None:
    """None if the app saved no mesh, or if its mesh has been moved away from the frames."""
    surface = frames.app_mesh()
    if surface is None:
        return None
    if not _lies_on_depth(surface.mesh, frames):
        frames.notices.append("The app's mesh is not where its frames are, so a new one is reconstructed.")
        return None
    upright = frame_matrix("+y", 1)  # ARKit's world
    surface = surface.transformed(upright)
    surface.notices += frames.notices
    return ScanData(name, surface, None, Alignment(np.linalg.inv(upright)), upright_metres=True)


def _lies_on_depth(mesh: Mesh, frames: Frames) -> bool:
    """True too of a capture without depth, where nothing speaks against it."""
    from scipy.spatial import KDTree

    real = np.flatnonzero(tracked(frames.poses))
    seen = [
        transform_points(camera.pose, DepthSample(depth, camera, POINTS).points[:3].T)
        for depth, camera in frames.depths(real[:: 1 + len(real) // FRAMES].tolist())
    ]
    if not any(map(len, seen)):
        return True
    distances, _ = KDTree(np.concatenate(seen)).query(sample(mesh, POINTS)[0], distance_upper_bound=NEAR)
    return bool(np.mean(distances < NEAR) >= LEAST_NEAR)
