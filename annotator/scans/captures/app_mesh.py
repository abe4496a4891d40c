"""The mesh that a scanning app has made itself, in place of a reconstruction."""

from contextlib import suppress

import numpy as np

from annotator.formats.annotation import Alignment, ScanData
from annotator.formats.captures.frames import Frames
from annotator.geometry.mesh.frames import frame_matrix
from annotator.geometry.mesh.triangles import transform_points
from annotator.geometry.reconstruction.cameras import tracked
from annotator.geometry.reconstruction.depth_fit import shift_onto
from annotator.geometry.reconstruction.overlap import DepthSample
from annotator.geometry.registration.icp import shift_by
from annotator.projects.jobs import Report

from .texturing import NoPhoto, textured

FRAMES, POINTS = 40, 3000  # how many of each are compared with the mesh
ASTRAY = 0.015  # metres


def app_scan(frames: Frames, name: str, report: Report) -> ScanData | None:
    """None if the app saved no mesh, or if its mesh has been moved away from the frames."""
    surface = frames.app_mesh()
    if surface is None:
        return None
    depth_points = _depth_points(frames)
    shift = shift_onto(surface.mesh, depth_points) if len(depth_points) else np.zeros(3)
    if shift is None:
        frames.notices.append("The app's mesh is not where its frames are, so a new one is reconstructed.")
        return None
    upright, notices = frame_matrix("+y", 1), surface.notices  # from ARKit's world
    if is_astray := bool(np.linalg.norm(shift) > ASTRAY):
        # The app has projected its photos onto the wrong place, so its texture does not fit the shape.
        surface = surface.transformed(shift_by(shift))
        notices.append(
            f"The app's mesh lay {100 * np.linalg.norm(shift):.0f} cm from its depth, so it is moved there."
        )
    surface = surface.transformed(upright)
    if is_astray or not surface.textured:
        with suppress(NoPhoto):  # as when its triangles are larger than a photo's view
            surface = textured(surface.mesh, frames, upright, report)
    surface.notices = notices + frames.notices
    return ScanData(name, surface, None, Alignment(np.linalg.inv(upright)), upright_metres=True)


def _depth_points(frames: Frames) -> np.ndarray:
    real = np.flatnonzero(tracked(frames.poses))
    seen = [
        transform_points(camera.pose, DepthSample(depth, camera, POINTS).points[:3].T)
        for depth, camera in frames.depths(real[:: 1 + len(real) // FRAMES].tolist())
    ]
    return np.concatenate([np.zeros((0, 3)), *seen])
