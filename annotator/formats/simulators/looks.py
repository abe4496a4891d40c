"""A scan's looks as simulators can show them: a mesh has one material, and no vertex colours."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from annotator.geometry import Mesh
from annotator.geometry.mesh.triangles import joined

from ..meshes.textures import Texture
from ..surface import Material, Surface
from .rig import MADE_UP, Link

TEXTURE_SIDE = 4096
EVEN = 10  # a face whose corners differ by no more than this, of 255, gets one colour


@dataclass(frozen=True)
class Look:
    """A mesh in its link's frame."""

    name: str  # an identifier, unique in the scan
    surface: Surface
    material: Material
    is_made_up: bool = False


def looks_of(link: Link) -> Iterator[Look]:
    pieces = link.own_surface().by_material() if link.surface else ()
    for number, (piece, material) in enumerate(pieces):
        mesh = piece.mesh
        if mesh.areas.sum() < 1e-8:  # MuJoCo wants some area, and four vertices
            continue
        padded = (
            np.concatenate([mesh.vertices, mesh.centroids[:1]]) if len(mesh.vertices) < 4 else mesh.vertices
        )
        own = Surface(Mesh(padded, mesh.faces), None, [material], np.zeros(len(mesh.faces), int), piece.uv)
        yield Look(f"{link.identifier}_scanned{number}", own, material)
    if link.patches:
        mesh = joined(link.patches)
        surface = Surface(Mesh(mesh.vertices - link.origin, mesh.faces))
        yield Look(f"{link.identifier}_{MADE_UP}_surface", surface, Material(link.color), is_made_up=True)


def textures_of(links: list[Link]) -> dict[Texture, str]:
    """A name for each one that is used."""
    materials = (
        link.surface.materials[number]
        for link in links
        if link.surface and link.surface.face_materials is not None
        for number in np.unique(link.surface.face_materials)
    )
    used = dict.fromkeys(material.texture for material in materials if material.texture)
    return {texture: f"texture{number}" for number, texture in enumerate(used)}


def png_bytes(image: Image.Image) -> bytes:
    picture = io.BytesIO()
    image.save(picture, "PNG", compress_level=1)
    return picture.getvalue()


def with_baked_colors(surface: Surface) -> Surface:
    """Turns vertex colours into a texture.

    A face gets a block of 2 x 2 texels. Its corners lie at the centres of three, and the fourth continues
    their gradient, so that bilinear filtering gives just what vertex colours would. Equal faces share a
    block.
    """
    mesh, faces = surface.mesh, np.flatnonzero(~surface.textured_faces())
    if mesh.colors is None or not len(faces):
        return surface
    corners = mesh.colors[mesh.faces[faces]]
    is_even = np.ptp(corners, axis=1).max(axis=1) <= (EVEN if len(faces) <= (TEXTURE_SIDE // 2) ** 2 else 255)
    corners[is_even] = corners[is_even].mean(axis=1, keepdims=True, dtype=np.float32) + 0.5
    keys = np.zeros(len(faces), np.int64)
    for channel in corners.reshape(-1, 9).T:
        keys = keys << 7 | channel >> 1
    _, first, blocks = np.unique(keys, return_index=True, return_inverse=True)
    across = 1 << int(np.ceil(np.log2(len(first)) / 2))
    a, b, c = corners[first].astype(np.int16).swapaxes(0, 1)
    texels = np.resize(
        np.stack([a, b, c, (b + c - a).clip(0, 255)], axis=1).astype(np.uint8), (across, across, 2, 2, 3)
    )
    image = Image.fromarray(texels.swapaxes(1, 2).reshape(2 * across, 2 * across, 3)[::-1])

    uv = np.zeros((len(mesh.faces), 3, 2), np.float32) if surface.uv is None else surface.uv.copy()
    within_block = np.array([(0, 0), (1, 0), (0, 1)], np.float32) * ~is_even[:, None, None] + 0.5
    uv[faces] = (2 * np.column_stack([blocks % across, blocks // across])[:, None] + within_block) / (
        2 * across
    )
    numbers = (
        np.zeros(len(mesh.faces), int)
        if surface.face_materials is None
        else surface.face_materials.astype(int)
    )
    numbers[faces] = len(surface.materials)
    materials = [*surface.materials, Material(texture=Texture(png_bytes(image), "png"))]
    return replace(
        surface, mesh=Mesh(mesh.vertices, mesh.faces), materials=materials, face_materials=numbers, uv=uv
    )
