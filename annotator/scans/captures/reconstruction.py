"""From a capture's frames to an upright, textured mesh."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from annotator.core.errors import Refused
from annotator.core.extras import is_installed
from annotator.formats.annotation import Alignment, ScanData
from annotator.formats.captures.frames import Frames
from annotator.geometry import Mesh
from annotator.geometry.mesh.raster import dollhouse
from annotator.geometry.reconstruction.cameras import key_frames, tracked
from annotator.geometry.reconstruction.conventions import Disagreement
from annotator.geometry.reconstruction.fusion import FARTHEST, VOXEL, TooLarge, Volume
from annotator.geometry.reconstruction.simplification import simplified
from annotator.geometry.reconstruction.upright import upright_transform

from .texturing import counted, encoded, moved, textured

# For each use of the frames: the metres between those that are taken, and the most that are.
SKETCHED, FUSED = (0.1, 300), (0.02, 3000)
SKETCH_VOXEL = 0.03
PREVIEW_EYES = ((0.45, -0.6, 0.75), (0, -0.01, 1), (-0.45, 0.6, 0.75))
PREVIEW_SIZE = (640, 480)
LIBRARIES = "libgl1 libegl1 libusb-1.0-0 libidn2-0"
NO_OPEN3D = (
    "captures need Open3D, which is not installed on the server. It exists for Python 3.14, and on "
    'Linux for glibc 2.35 or later. On such a system, install Joinery with `pip install ".[captures]"`.'
)


@dataclass
class Reconstruction:
    frames: Frames
    report: Callable[[float, str], None] = lambda progress, message: None
    show: Callable[[bytes], None] = lambda picture: None  # takes each preview, as WebP

    def __post_init__(self) -> None:
        if not is_installed("open3d"):
            raise Refused(NO_OPEN3D)
        self.report(0, "Checking that the frames agree")
        try:
            self.frames.reconcile()
        except Disagreement as error:
            raise Refused(str(error)) from error
        self._tracked = np.flatnonzero(tracked(self.frames.poses))
        if not len(self._tracked):
            raise Refused(
                "no frame has a usable pose. Tracking was lost throughout, or the matrices are not rigid."
            )
        # Open3D counts in single precision, so the world is fused around a camera.
        self._shift = np.eye(4)
        self._shift[:3, 3] = -self.frames.poses[self._tracked[0], :3, 3]

    def scan(self, name: str) -> ScanData:
        if len(self._chosen(*FUSED)) > SKETCHED[1]:
            sketch = self._fuse(SKETCHED, SKETCH_VOXEL, "Sketching a preview", 0, 0.1)
            self.show(_preview(sketch.transformed(self._standing(sketch))))
        mesh = self.mesh()
        frame = self._standing(mesh)
        mesh = mesh.transformed(frame)
        self.show(_preview(mesh))
        surface = textured(mesh, self.frames, frame @ self._shift, self.report)
        count = len(self.frames.poses)
        surface.notices += self.frames.notices
        if lost := count - len(self._tracked):
            surface.notices.append(f"Tracking was lost in {lost:,} of {count:,} frames, which were skipped.")
        return ScanData(
            name, surface, None, Alignment(np.linalg.inv(frame @ self._shift)), upright_metres=True
        )

    def mesh(self) -> Mesh:
        """Simplified, in the capture's world with the first tracked camera at the origin."""
        fused = self._fuse(FUSED, VOXEL, "Fusing depth", 0.1, 0.5)
        self.report(0.52, "Simplifying")
        return simplified(fused, VOXEL)

    def _chosen(self, spacing: float, most: int) -> np.ndarray:
        return self._tracked[key_frames(self.frames.poses[self._tracked], spacing, most)]

    def _standing(self, mesh: Mesh) -> np.ndarray:
        return upright_transform(mesh, self.frames.poses[self._tracked], self.frames.up)

    def _fuse(self, choice: tuple[float, int], voxel: float, doing: str, start: float, end: float) -> Mesh:
        numbers = self._chosen(*choice).tolist()
        try:
            volume = Volume(voxel)
            steps = counted(len(numbers), self.report, doing, start, end)
            for (depth, camera), _ in zip(self.frames.depths(numbers), steps, strict=True):
                volume.add(depth, moved(camera, self._shift))
        except ImportError as error:
            raise Refused(f"Open3D cannot start ({error}). Install {LIBRARIES} on the server.") from error
        except TooLarge as error:
            raise Refused(
                "it covers more than the limit of about 600 m² of surface, or its poses are wrong."
            ) from error
        mesh = volume.mesh()
        if not len(mesh.faces):
            raise Refused(
                f"it gives no surface. Its depth is missing or in another unit, or too little of it is "
                f"confident and within {FARTHEST:g} m."
            )
        return mesh


def _preview(mesh: Mesh) -> bytes:
    """Tinted by height, so that furniture stands out from above."""
    heights = np.sqrt((mesh.centroids[:, 2:] / 2.5).clip(0, 1))
    light = 0.6 + 0.4 * np.abs(mesh.normals @ (0.3, -0.5, 0.8))[:, None]
    colors = light * ((1 - heights) * (235, 215, 180) + heights * (90, 140, 235))
    return encoded(np.hstack([dollhouse(mesh, colors, *PREVIEW_SIZE, eye) for eye in PREVIEW_EYES]), "WEBP")
