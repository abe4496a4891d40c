"""From a capture's frames to an upright, textured mesh."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from annotator.core.errors import Refused
from annotator.core.extras import is_installed
from annotator.formats.annotation import Alignment, ScanData
from annotator.formats.captures.frames import Frames
from annotator.formats.meshes.textures import Texture
from annotator.formats.surface import Material, Surface
from annotator.geometry import Mesh
from annotator.geometry.mesh.raster import dollhouse
from annotator.geometry.reconstruction.cameras import Camera, key_frames, tracked
from annotator.geometry.reconstruction.conventions import Disagreement
from annotator.geometry.reconstruction.fusion import FARTHEST, VOXEL, TooLarge, Volume
from annotator.geometry.reconstruction.simplification import simplified
from annotator.geometry.reconstruction.upright import upright_transform

# For each use of the frames: the metres between those that are taken, and the most that are.
SKETCHED, FUSED, PHOTOGRAPHED = (0.1, 300), (0.02, 3000), (0.1, 400)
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
        surface = self._textured(mesh, frame @ self._shift)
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

    def _chosen(self, spacing: float, most: int, among: np.ndarray | None = None) -> np.ndarray:
        usable = self._tracked if among is None else np.intersect1d(self._tracked, among)
        return usable[key_frames(self.frames.poses[usable], spacing, most)] if len(usable) else usable

    def _standing(self, mesh: Mesh) -> np.ndarray:
        return upright_transform(mesh, self.frames.poses[self._tracked], self.frames.up)

    def _counted(self, count: int, doing: str, start: float, end: float) -> Iterator[int]:
        for done in range(count):
            self.report(
                start + (end - start) * done / count, f"{doing}: {done + 1:,} of {count:,} key frames"
            )
            yield done

    def _fuse(self, choice: tuple[float, int], voxel: float, doing: str, start: float, end: float) -> Mesh:
        numbers = self._chosen(*choice).tolist()
        try:
            volume = Volume(voxel)
            steps = self._counted(len(numbers), doing, start, end)
            for (depth, camera), _ in zip(self.frames.depths(numbers), steps, strict=True):
                volume.add(depth, _moved(camera, self._shift))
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

    def _textured(self, mesh: Mesh, frame: np.ndarray) -> Surface:
        from annotator.geometry.reconstruction.atlas import Atlas  # OpenCV and SciPy are slow to import
        from annotator.geometry.reconstruction.view_selection import choose_views

        numbers = self._chosen(*PHOTOGRAPHED, self.frames.photographed)
        cameras = [_moved(self.frames.photo_camera(number), frame) for number in numbers]
        views = choose_views(
            mesh, (cameras[i] for i in self._counted(len(cameras), "Choosing views", 0.55, 0.65))
        )
        if views.max() < 0:
            raise Refused("no photo shows its surface. The colour camera does not match the depth camera.")
        atlas = Atlas(mesh, cameras, views)
        used = atlas.used_views
        steps = self._counted(len(used), "Texturing", 0.65, 0.93)
        for photo, done in zip(self.frames.photos(numbers[used].tolist()), steps, strict=True):
            atlas.paste(used[done], photo)
        self.report(0.93, "Evening out the texture")
        materials = [Material(texture=Texture(_encoded(page, "JPEG"), "jpg")) for page in atlas.pages()]
        return Surface(mesh, None, materials, *atlas.layout())


def _moved(camera: Camera, matrix: np.ndarray) -> Camera:
    return replace(camera, pose=matrix @ camera.pose)


def _preview(mesh: Mesh) -> bytes:
    """Tinted by height, so that furniture stands out from above."""
    heights = np.sqrt((mesh.centroids[:, 2:] / 2.5).clip(0, 1))
    light = 0.6 + 0.4 * np.abs(mesh.normals @ (0.3, -0.5, 0.8))[:, None]
    colors = light * ((1 - heights) * (235, 215, 180) + heights * (90, 140, 235))
    return _encoded(np.hstack([dollhouse(mesh, colors, *PREVIEW_SIZE, eye) for eye in PREVIEW_EYES]), "WEBP")


def _encoded(pixels: np.ndarray, format_: str) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format_, quality=90, method=1)
    return file.getvalue()
