"""Removes what private faces look like, and keeps their shape."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image

from annotator.geometry import Mesh

from ..surface import GREY, Material, Surface
from .textures import Texture

PRIVATE_MARGIN_PIXELS = 16  # texture filtering and JPEG blocks carry colour this far past a triangle's edge
PUBLIC_MARGIN_PIXELS = 3  # of padding around the other triangles, so that their seams do not show grey


def redacted(surface: Surface, private: np.ndarray) -> Surface:
    if not private.any():
        return surface
    mesh = surface.mesh
    if mesh.colors is not None:
        colors = mesh.colors.copy()
        colors[mesh.faces[private].ravel()] = GREY
        mesh = Mesh(mesh.vertices, mesh.faces, colors)
    if surface.face_materials is None:
        return replace(surface, mesh=mesh)
    textures: dict[Texture | None, Texture | None] = {None: None}
    for texture in {material.texture for material in surface.materials if material.texture}:
        assert surface.uv is not None
        uses = np.array([material.texture is texture for material in surface.materials])[
            surface.face_materials
        ]
        textures[texture] = _blanked(texture, surface.uv[uses & private], surface.uv[uses & ~private])
    materials = [replace(each, texture=textures[each.texture]) for each in surface.materials]
    face_materials = np.where(private, len(materials), surface.face_materials)
    return replace(surface, mesh=mesh, materials=[*materials, Material(GREY)], face_materials=face_materials)


def _blanked(texture: Texture, private: np.ndarray, public: np.ndarray) -> Texture:
    """Keeps only what the public triangles show: padding and unused pixels may hold any part of a photo.

    It is a new PNG, so that no thumbnail in the old file's metadata comes along.
    """
    pixels = np.array(Image.open(io.BytesIO(texture.data)).convert("RGB"))
    shape = pixels.shape[:2]
    pixels[
        _covered(private, shape, PRIVATE_MARGIN_PIXELS) | ~_covered(public, shape, PUBLIC_MARGIN_PIXELS)
    ] = GREY
    out = io.BytesIO()
    Image.fromarray(pixels).save(out, "PNG", compress_level=1)
    return Texture(out.getvalue(), "png")


def _covered(triangles: np.ndarray, shape: tuple[int, ...], margin: int) -> np.ndarray:
    """The pixels under triangles of texture coordinates, or within a margin of them. The texture repeats."""
    import cv2

    triangles = triangles - np.floor(triangles.min(axis=1, keepdims=True) + 1e-4)
    reach = triangles.max(axis=1)
    if (reach > 2).any():  # it repeats across one triangle, so all of it shows there
        return np.ones(shape, bool)
    wrapped = [
        triangles[((reach > 1.001) >= shift).all(axis=1)] - shift for shift in ((1, 0), (0, 1), (1, 1))
    ]
    corners = (np.concatenate([triangles, *wrapped]) * (1, -1) + (0, 1)) * shape[::-1]
    mask = np.zeros(shape, np.uint8)
    for triangle in corners.round().astype(np.int32):
        cv2.fillConvexPoly(mask, triangle, (1,))
    return cv2.dilate(mask, np.ones((2 * margin + 1,) * 2, np.uint8)) > 0
