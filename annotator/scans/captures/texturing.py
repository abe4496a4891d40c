"""Textures a mesh from a capture's photos."""

import io
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PIL import Image

from annotator.core.errors import Refused
from annotator.formats.captures.frames import Frames
from annotator.formats.discovery import Report
from annotator.formats.meshes.textures import Texture
from annotator.formats.surface import Material, Surface
from annotator.geometry import Mesh
from annotator.geometry.reconstruction.cameras import Camera, key_frames

PHOTO_SPACING, MOST_PHOTOS = 0.1, 400  # metres between the frames that are used, and how many are


class NoPhoto(Refused):
    pass


def textured(mesh: Mesh, frames: Frames, to_mesh: np.ndarray, report: Report) -> Surface:
    """`to_mesh` takes the capture's world to the mesh's. Its progress runs from 0.55 to 0.93."""
    from annotator.geometry.reconstruction.atlas import Atlas  # OpenCV and SciPy are slow to import
    from annotator.geometry.reconstruction.view_selection import choose_views

    numbers = frames.usable
    if not len(numbers):
        raise NoPhoto("none of its frames has both a photo and a usable pose.")
    numbers = numbers[key_frames(frames.poses[numbers], PHOTO_SPACING, MOST_PHOTOS)]
    cameras = [moved(frames.photo_camera(number), to_mesh) for number in numbers]
    views = choose_views(
        mesh, (cameras[i] for i in counted(len(cameras), report, "Choosing views", 0.55, 0.65))
    )
    if views.max() < 0:
        raise NoPhoto("no photo shows its surface. The colour camera does not match the depth camera.")
    atlas = Atlas(mesh, cameras, views)
    used = atlas.used_views
    steps = counted(len(used), report, "Texturing", 0.65, 0.93)
    for photo, done in zip(frames.photos(numbers[used].tolist()), steps, strict=True):
        atlas.paste(used[done], photo)
    report(0.93, "Evening out the texture")
    materials = [Material(texture=Texture(encoded(page, "JPEG"), "jpg")) for page in atlas.pages()]
    return Surface(mesh, None, materials, *atlas.layout())


def counted(count: int, report: Report, doing: str, start: float, end: float) -> Iterator[int]:
    for done in range(count):
        report(start + (end - start) * done / count, f"{doing}: {done + 1:,} of {count:,} key frames")
        yield done


def moved(camera: Camera, matrix: np.ndarray) -> Camera:
    return replace(camera, pose=matrix @ camera.pose)


def encoded(pixels: np.ndarray, format_: str) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format_, quality=90, method=1)
    return file.getvalue()
