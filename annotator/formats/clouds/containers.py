"""Tells a point cloud's type, and reads it as a scan."""

from collections.abc import Callable

from annotator.geometry.clouds.surfacing import NoSurface, nearest_points, surface_of

from ..bundle import Bundle
from ..errors import FormatError
from ..meshes.readers import suffix
from ..models.ids import id_fields
from ..surface import Surface
from .cloud import Container
from .e57 import E57
from .las import LAS
from .npz import NPZ
from .pcd import PCD
from .ply import PLY, is_cloud

BY_SUFFIX = {".pcd": PCD, ".las": LAS, ".laz": LAS, ".e57": E57, ".npz": NPZ}
BY_START = {b"# .PCD": PCD, b"LASF": LAS, b"ASTM-E57": E57}
NO_SURFACE = "its points make no surface. They are too few, or lie along a line."


def container_of(bundle: Bundle, file: str) -> Container | None:
    """By content where that is certain, else by name. None for what is no cloud."""
    start = bundle.read(file, 16)
    if start.removeprefix(b"\xef\xbb\xbf").startswith(b"ply"):
        return PLY if is_cloud(bundle, file) else None
    return next(
        (each for magic, each in BY_START.items() if start.startswith(magic)), BY_SUFFIX.get(suffix(file))
    )


def cloud_surface(
    bundle: Bundle, file: str, container: Container, report: Callable[[float, str], None]
) -> Surface:
    """Its faces have the ids that their points have."""
    cloud = container.read(bundle, file)
    solid = slice(None) if cloud.solid is None else cloud.solid
    colors, normals = (None if each is None else each[solid] for each in (cloud.colors, cloud.normals))
    if colors is not None and (colors == colors[:1]).all():
        colors = None
    points, ids = cloud.points[solid], {name: each[solid] for name, each in id_fields(cloud.fields).items()}
    cloud.fields = {}
    try:
        mesh = surface_of(points, colors, normals, report)
    except NoSurface as error:
        raise FormatError(file, NO_SURFACE) from error
    surface = Surface(mesh, notices=cloud.notices, declared_up=cloud.declared_up, in_metres=cloud.in_metres)
    if ids:
        nearest = nearest_points(points, mesh.centroids)
        surface.face_fields = {name: each[nearest] for name, each in ids.items()}
    return surface
