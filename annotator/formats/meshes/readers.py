"""Reads a mesh of any supported type."""

from collections.abc import Callable
from pathlib import PurePosixPath

import numpy as np

from ..bundle import Bundle
from ..errors import FormatError
from ..models.usd import read_usd
from ..models.usd_stage import SUFFIXES as USD_SUFFIXES
from ..surface import GREY, Surface
from .gltf import read_gltf
from .obj import is_obj, read_obj
from .ply import read_ply
from .stl import is_stl, read_stl
from .through_trimesh import read_3mf, read_dae, read_off

Reader = Callable[[Bundle, str], Surface]
READERS: dict[str, Reader] = {".ply": read_ply, ".obj": read_obj, ".stl": read_stl}
READERS |= {".gltf": read_gltf, ".glb": read_gltf, ".dae": read_dae, ".off": read_off, ".3mf": read_3mf}
READERS |= dict.fromkeys(USD_SUFFIXES, read_usd)
UNKNOWN_TYPE = (
    "it is of an unknown type. Joinery reads PLY, OBJ, glTF, GLB, STL, USD, USDZ, DAE, OFF and 3MF; "
    "the clouds PCD, LAS, LAZ and E57; URDF and MJCF; and captures, loose or zipped."
)


def stem_of(file: str) -> str:
    return PurePosixPath(file).stem


def suffix(file: str) -> str:
    return PurePosixPath(file).suffix.lower()


def reader_for(bundle: Bundle, file: str) -> Reader | None:
    """By content where that is certain, else by name."""
    start = bundle.read(file, 4096)
    if start.startswith((b"ply\n", b"ply\r")):
        return read_ply
    if start.startswith(b"glTF"):
        return read_gltf
    if suffix(file) in READERS:
        return READERS[suffix(file)]
    return read_stl if is_stl(start, bundle.members[file].size) else read_obj if is_obj(start) else None


def read_mesh(bundle: Bundle, file: str, keep_uv: bool = False) -> Surface:
    """`keep_uv` is for a mesh whose texture another file names."""
    if bundle.members[file].size == 0:
        raise FormatError(file, "the file is empty.")
    reader = reader_for(bundle, file)
    if reader is None:
        raise FormatError(file, UNKNOWN_TYPE)
    surface = reader(bundle, file)
    if surface.uv is not None:
        surface.uv = np.nan_to_num(surface.uv, posinf=0, neginf=0) if surface.textured or keep_uv else None
    if surface.mesh.colors is not None and (surface.mesh.colors == GREY).all():
        surface.mesh.colors = None  # an export's stand-in for no colour
    if surface.normals is not None and not np.isfinite(surface.normals).all():
        surface.normals = None
    return surface
