"""A scan's stored files. They are written once, so what is read from them can be cached."""

import io
from functools import lru_cache

import numpy as np
from django.core.files.storage import default_storage
from PIL import Image

from annotator.formats.meshes.image_metadata import without_metadata
from annotator.formats.meshes.textures import Texture
from annotator.formats.packed import pack_arrays, pack_segments, unpack_arrays
from annotator.formats.surface import Material, Surface
from annotator.geometry import Mesh, segment
from annotator.geometry.mesh.frames import Up, frame_matrix
from annotator.geometry.mesh.raster import dollhouse
from annotator.projects.storage import read_file, write_file

THUMBNAIL = (320, 200)
FINER = "/finer-"  # starts the name of a finer mesh's folder, inside its scan's home


def save_surface(folder: str, surface: Surface) -> None:
    mesh = surface.mesh
    textures = list(dict.fromkeys(material.texture for material in surface.materials if material.texture))
    for number, texture in enumerate(textures):
        if FINER not in folder:
            write_file(_texture_name(folder, number), texture.data)
    materials = [
        {"color": material.color, "texture": textures.index(material.texture) if material.texture else None}
        for material in surface.materials
    ]
    looks = {"materials": materials, "textures": [texture.extension for texture in textures]}
    shared = {
        "faces": mesh.faces.astype("<u4"),
        "colors": mesh.colors,
        "uv": None if surface.uv is None else surface.uv.astype("<f4", copy=False),
        "face_materials": None if surface.face_materials is None else surface.face_materials.astype("<u2"),
    }
    # Single precision is enough for drawing only near the origin, and surveys lie far from it.
    origin = np.median(mesh.vertices[:: max(1, len(mesh.vertices) // 1000)], axis=0).round()
    positions = (mesh.vertices - origin).astype("<f4")
    write_file(
        f"{folder}/display", pack_arrays(looks | {"origin": origin.tolist()}, positions=positions, **shared)
    )
    write_file(f"{folder}/exact", pack_arrays({}, vertices=mesh.vertices, normals=surface.normals))
    write_file(f"{folder}/areas", (mesh.areas / mesh.areas.sum()).astype("<f4").tobytes())


def _texture_name(folder: str, number: int) -> str:
    """A finer mesh has the imported one's textures."""
    return f"{folder.partition(FINER)[0]}/texture-{number}"


def save_segments(
    folder: str, surface: Surface, face_colors: np.ndarray | None, metres_per_unit: float
) -> None:
    """Segments it. Where it has a texture, they end at the seams in that."""
    if surface.textured:
        levels = segment(
            surface.mesh.transformed(frame_matrix("+z", metres_per_unit)), face_colors, surface.colors_at
        )
    else:
        levels = segment(surface.mesh, face_colors)
    write_file(f"{folder}/segments", pack_segments(levels))


def load_segments(folder: str, level: int) -> np.ndarray:
    _, arrays = unpack_arrays(read_file(f"{folder}/segments"))
    return arrays["levels"][min(level, len(arrays["levels"]) - 1)][arrays["finest"]]


def load_texture(folder: str, number: int) -> bytes:
    """As the browser must get it. Earlier versions stored textures with their EXIF data."""
    return without_metadata(read_file(_texture_name(folder, number)))


def load_surface(folder: str, with_textures: bool = True) -> Surface:
    looks, arrays = unpack_arrays(read_file(f"{folder}/display"))
    _, exact = unpack_arrays(read_file(f"{folder}/exact"))
    textures = [
        Texture(read_file(_texture_name(folder, number)), extension) if with_textures else None
        for number, extension in enumerate(looks["textures"])
    ]
    return Surface(
        Mesh(
            exact["vertices"].copy(), arrays["faces"], arrays["colors"].copy() if "colors" in arrays else None
        ),
        exact.get("normals"),
        [
            Material(
                tuple(material["color"]),
                None if material["texture"] is None else textures[material["texture"]],
            )
            for material in looks["materials"]
        ],
        arrays.get("face_materials"),
        arrays.get("uv"),
    )


@lru_cache(maxsize=1)
def shared_surface(folder: str) -> Surface:
    """For tools that only read it. It keeps its decoded textures, which are large, so only one is kept."""
    return load_surface(folder)


@lru_cache(maxsize=32)
def area_shares(folder: str) -> np.ndarray:
    return np.frombuffer(read_file(f"{folder}/areas"), "<f4")


@lru_cache(maxsize=4)
def upright_mesh(folder: str, up: Up, metres_per_unit: float) -> Mesh:
    """The mesh as the tools see it."""
    return load_surface(folder, with_textures=False).mesh.transformed(frame_matrix(up, metres_per_unit))


def thumbnail(folder: str, up: Up, drawn_from: tuple[Mesh, np.ndarray | None] | None = None) -> str:
    """The name of the stored picture, which is drawn if it is missing."""
    name = f"{folder}/thumbnail{up}.webp"
    if not default_storage.exists(name):
        if drawn_from is None:
            surface = load_surface(folder)
            drawn_from = surface.mesh, surface.face_colors()
        width, height = THUMBNAIL
        pixels = dollhouse(
            drawn_from[0].transformed(frame_matrix(up, 1)), drawn_from[1], 2 * width, 2 * height
        )
        picture = io.BytesIO()
        Image.fromarray(pixels).reduce(2).save(picture, "WEBP", quality=85, method=1)
        write_file(name, picture.getvalue())
    return name
