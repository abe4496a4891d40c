"""COLLADA, OFF and 3MF, which trimesh parses."""

import io
import re
from typing import Any

import numpy as np

from annotator.geometry.mesh.frames import Up

from ..bundle import Bundle
from ..errors import library_errors
from ..node_tree import Node, NodeTree
from ..surface import WHITE, Material, Surface, check_vertices
from ..text import plain_lines
from .pieces import Assembly, Piece
from .textures import Texture, decode_texture

UP_AXES: dict[bytes, Up] = {b"X": "+x", b"Y": "+y", b"Z": "+z"}


def read_dae(bundle: Bundle, file: str) -> Surface:
    data = bundle.read(file)
    surface = _read(bundle, file, data, "dae")
    axis = re.search(rb"<up_axis>\s*([XYZ])_UP", data)
    surface.declared_up = UP_AXES[axis[1] if axis else b"Y"]
    return surface


def read_off(bundle: Bundle, file: str) -> Surface:
    return _read(bundle, file, plain_lines(file, bundle.read(file)), "off")


def read_3mf(bundle: Bundle, file: str) -> Surface:
    with library_errors(file, "3MF"):
        data = bundle.read_zipped(file)
    surface = _read(bundle, file, data, "3mf")
    surface.declared_up = "+z"
    return surface


def _read(bundle: Bundle, file: str, data: bytes, kind: str) -> Surface:
    """In metres, where the file states its unit."""
    import trimesh

    assembly, nodes, textures = Assembly(file), list[Node](), _Textures(bundle, file)
    with library_errors(file, kind.upper()):
        scene = trimesh.load_scene(io.BytesIO(data), kind, resolver=textures, process=False)  # type: ignore[arg-type]
        for name in scene.graph.nodes_geometry:
            matrix, geometry = scene.graph[name]
            mesh = scene.geometry[geometry]
            if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces):
                check_vertices(file, mesh.vertices, mesh.faces)
                scale = trimesh.units.unit_conversion(mesh.units, "meters") if mesh.units else 1
                assembly.add(_piece(mesh, textures).placed(np.diag([scale] * 3 + [1]) @ matrix), len(nodes))
                nodes.append(Node(str(geometry)))
    surface = assembly.surface([each.name for each in nodes])
    surface.notices, surface.tree = textures.notices, NodeTree(nodes, assembly.node_of_face())
    return surface


def _piece(mesh: Any, textures: _Textures) -> Piece:
    piece, visual = Piece(np.asarray(mesh.vertices), np.asarray(mesh.faces)), mesh.visual
    if visual.kind in ("vertex", "face"):
        piece.colors = np.asarray(visual.vertex_colors)[:, :3]
    elif visual.kind == "texture":
        image = getattr(visual.material, "baseColorTexture", None)
        texture = textures.of(image) if image and visual.uv is not None else None
        piece.material = Material(
            WHITE if texture else tuple(visual.material.main_color[:3].tolist()), texture
        )
        piece.uv = visual.uv[piece.faces] if texture else None
    return piece


class _Textures:
    """Stands in for trimesh's resolver, which would look anywhere on the disk."""

    def __init__(self, bundle: Bundle, file: str) -> None:
        self.bundle, self.file, self.notices = bundle, file, list[str]()
        self._textures: dict[bytes, Texture | None] = {}

    def get(self, reference: str) -> bytes:
        name = self.bundle.find(reference.removeprefix("file://"), self.file)
        if name is None:
            self.notices.append(
                f"The texture {reference[:200]} is missing. Import it with the mesh to see it."
            )
            raise FileNotFoundError(reference)
        data = self.bundle.read(name)
        if data not in self._textures:
            self._textures[data] = decode_texture(name, data, self.notices)
        return data

    __getitem__ = get

    def of(self, image: Any) -> Texture | None:
        """trimesh opens each picture from the bytes that it was given."""
        return self._textures.get(image.fp.getvalue()) if image.fp else None
