"""Removes what private faces look like, and keeps their shape."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image

from annotator.geometry import Mesh

from .surface import GREY, Surface
from .textures import Texture

# Texture filtering, JPEG blocks and the padding around a chart all carry colour past a triangle's edge.
MARGIN_PIXELS = 16


def redacted(surface: Surface, private: np.ndarray) -> Surface:
    if not private.any():
        return surface
    mesh = surface.mesh
    if mesh.colors is not None:
        colors = mesh.colors.copy()
        colors[mesh.faces[private].ravel()] = GREY
        mesh = Mesh(mesh.vertices, mesh.faces, colors)
    textures: dict[Texture | None, Texture | None] = {None: None}
    for texture in {material.texture for material in surface.materials if material.texture}:
        assert surface.uv is not None
        assert surface.face_materials is not None
        uses = np.array([material.texture is texture for material in surface.materials])[
            surface.face_materials
        ]
        textures[texture] = _blanked(texture, surface.uv[private & uses])
    return replace(
        surface,
        mesh=mesh,
        materials=[replace(each, texture=textures[each.texture]) for each in surface.materials],
    )


def _blanked(texture: Texture, triangles: np.ndarray) -> Texture:
    """As a new PNG, so that no thumbnail in the old file's metadata comes along."""
    import cv2

    if len(triangles) == 0:
        return texture
    pixels = np.array(Image.open(io.BytesIO(texture.data)).convert("RGB"))
    mask = np.zeros(pixels.shape[:2], np.uint8)
    triangles = triangles - np.floor(triangles.min(axis=1, keepdims=True) + 1e-4)
    if triangles.max() > 1.001:  # it repeats across a private face, so all of it shows there
        mask[:] = 1
    corners = ((triangles * (1, -1) + (0, 1)).clip(0, 1) * mask.shape[::-1]).round().astype(np.int32)
    for triangle in corners:
        cv2.fillConvexPoly(mask, triangle, (1,))
    pixels[cv2.dilate(mask, np.ones((2 * MARGIN_PIXELS + 1,) * 2, np.uint8)) > 0] = GREY
    out = io.BytesIO()
    Image.fromarray(pixels).save(out, "PNG", compress_level=1)
    return Texture(out.getvalue(), "png")
