"""The meshes, shapes and materials of a USD stage."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..bundle import Bundle
from ..meshes.gltf_materials import to_srgb
from ..meshes.pieces import Piece
from ..meshes.polygons import triangulate
from ..meshes.textures import Texture, load_texture
from ..surface import GREY, WHITE, Material, check_vertices
from .shapes import find_asset, primitive

TO_AXIS = {"X": [2, 0, 1], "Y": [1, 2, 0], "Z": [0, 1, 2]}  # takes a shape along Z to one along that axis


class Geometry:
    def __init__(self, bundle: Bundle, file: str, notices: list[str]) -> None:
        from pxr import Usd

        self._bundle, self._file, self._notices = bundle, file, notices
        self._textures: dict[str, Texture | None] = {}
        self._time = Usd.TimeCode.EarliestTime()

    def pieces(self, prim: Any) -> Iterator[Piece]:
        """In the prim's own frame."""
        kind = prim.GetTypeName()
        if kind == "Mesh":
            yield from self._mesh(prim)
        elif kind in ("Cube", "Sphere", "Cylinder", "Capsule", "Cone"):
            radius = self._get(prim, "size") / 2 if kind == "Cube" else self._get(prim, "radius")
            half = radius if kind in ("Cube", "Sphere") else self._get(prim, "height") / 2
            piece = primitive("box" if kind == "Cube" else kind.lower(), (radius, radius, half))
            vertices = piece.vertices[:, TO_AXIS[self._get(prim, "axis") or "Z"]]
            yield replace(piece, vertices=vertices, material=self._material(prim, prim, has_uv=False))

    def _get(self, prim: Any, name: str) -> Any:
        attribute = prim.GetAttribute(name)
        return attribute.Get(self._time) if attribute else None

    def _mesh(self, prim: Any) -> Iterator[Piece]:
        from pxr import UsdGeom, UsdShade

        vertices = np.array(self._get(prim, "points") or [], float).reshape(-1, 3)
        corners, sizes = (
            np.array(self._get(prim, f"faceVertex{each}") or [], int) for each in ("Indices", "Counts")
        )
        if not len(sizes):
            return
        if sizes.min() < 0 or sizes.sum() != len(corners):
            raise ValueError(f"the faces of {prim.GetName()} do not match their corners")
        check_vertices(self._file, vertices, corners)
        triangles, polygons = triangulate(self._file, vertices, corners, sizes)
        if self._get(prim, "orientation") == "leftHanded":
            triangles = triangles[:, ::-1]
        faces = corners[triangles]

        def at_corners(primvar: Any) -> np.ndarray:
            places = {
                "faceVarying": triangles,
                "uniform": polygons[:, None].repeat(3, 1),
                "constant": 0 * faces,
            }
            return np.array(primvar.ComputeFlattened(self._time))[
                places.get(primvar.GetInterpolation(), faces)
            ]

        primvars = UsdGeom.PrimvarsAPI(prim).GetPrimvarsWithValues()
        mappings = [each for each in primvars if str(each.GetTypeName()) in ("texCoord2f[]", "float2[]")]
        uv = at_corners(min(mappings, key=lambda each: each.GetPrimvarName() != "st")) if mappings else None
        colors, display = None, UsdGeom.Gprim(prim).GetDisplayColorPrimvar()
        if display.HasAuthoredValue() and display.GetInterpolation() != "constant":
            colors = np.full(vertices.shape, GREY, np.uint8)
            colors[faces] = to_srgb(at_corners(display))
        subsets = UsdShade.MaterialBindingAPI(prim).GetMaterialBindSubsets()
        of_polygon = np.zeros(len(sizes), int)
        for number, subset in enumerate(subsets, 1):
            of_polygon[np.array(subset.GetIndicesAttr().Get(self._time) or [], int)] = number
        for number in np.unique(of_polygon[polygons]):
            own = of_polygon[polygons] == number
            used, renumbered = np.unique(faces[own], return_inverse=True)
            material = self._material(subsets[number - 1].GetPrim() if number else prim, prim, uv is not None)
            is_textured = bool(material and material.texture)
            yield Piece(
                vertices[used],
                renumbered.reshape(-1, 3),
                None if colors is None or is_textured else colors[used],
                uv[own] if uv is not None and is_textured else None,
                material,
            )

    def _material(self, bound: Any, prim: Any, has_uv: bool) -> Material | None:
        """UsdPreviewSurface's diffuse colour or texture, or else the prim's display colour."""
        from pxr import UsdShade

        material = UsdShade.MaterialBindingAPI(bound).ComputeBoundMaterial()[0]
        shader = material.ComputeSurfaceSource()[0] if material else None
        diffuse = shader.GetInput("diffuseColor") if shader else None
        for source in diffuse.GetValueProducingAttributes() if diffuse else ():
            if not source.GetName().startswith("outputs:"):
                return Material(tuple(to_srgb(np.array(source.Get())).tolist()))
            sampler = UsdShade.Shader(source.GetPrim())
            picture, tint = (_value(sampler, name) for name in ("file", "scale"))
            if has_uv and picture and (texture := self._texture(picture.path)):
                return Material(tuple(to_srgb(np.array(tint)[:3]).tolist()) if tint else WHITE, texture)
        color = self._get(prim, "primvars:displayColor")
        return Material(tuple(to_srgb(np.array(color[0])).tolist())) if color else None

    def _texture(self, path: str) -> Texture | None:
        if path not in self._textures:
            name = find_asset(self._bundle, path, self._file) or path
            self._textures[path] = load_texture(self._bundle, name, "", self._notices)
        return self._textures[path]


def _value(shader: Any, name: str) -> Any:
    given = shader.GetInput(name)
    return next((each.Get() for each in given.GetValueProducingAttributes()), None) if given else None
