"""Joins the meshes of a file's nodes into one surface."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from annotator.geometry.mesh.triangles import transform_points

from ..errors import FormatError, check_size
from ..surface import GREY, Material, Surface, check_material_count, checked_mesh

MAX_PIECES = 100_000


@dataclass
class Piece:
    vertices: np.ndarray
    faces: np.ndarray
    colors: np.ndarray | None = None
    uv: np.ndarray | None = None  # (faces, 3, 2)
    material: Material | None = None

    def placed(self, matrix: np.ndarray) -> Piece:
        """A mirrored piece's faces wind the other way."""
        corners = slice(None, None, -1 if np.linalg.det(matrix[:3, :3]) < 0 else 1)
        uv = None if self.uv is None else self.uv[:, corners]
        return replace(
            self, vertices=transform_points(matrix, self.vertices), faces=self.faces[:, corners], uv=uv
        )


def pieces_of(surface: Surface) -> Iterator[Piece]:
    for each, material in surface.by_material():
        mesh = each.mesh
        yield Piece(mesh.vertices, mesh.faces, mesh.colors, each.uv, material if surface.materials else None)


class Assembly:
    """Collects pieces, and refuses at once when they pass a limit."""

    def __init__(self, file: str) -> None:
        self.file, self.pieces, self._nodes = file, list[Piece](), list[int]()
        self._faces = self._vertices = 0

    def add(self, piece: Piece, node: int) -> None:
        self._faces, self._vertices = self._faces + len(piece.faces), self._vertices + len(piece.vertices)
        check_size(self.file, self._faces, self._vertices)
        if len(self.pieces) == MAX_PIECES:
            raise FormatError(self.file, f"it has more than the limit of {MAX_PIECES:,} meshes.")
        self.pieces.append(piece)
        self._nodes.append(node)

    def node_of_face(self) -> np.ndarray:
        return np.repeat(self._nodes, [len(piece.faces) for piece in self.pieces])

    def surface(self, node_names: list[str]) -> Surface:
        pieces = self.pieces
        if not pieces:
            raise FormatError(self.file, "it holds no geometry.")
        materials = [piece.material or Material(GREY) for piece in pieces]
        offsets = np.cumsum([0, *(len(piece.vertices) for piece in pieces)])
        vertices = np.concatenate([piece.vertices for piece in pieces])
        faces = np.concatenate([piece.faces + offset for piece, offset in zip(pieces, offsets, strict=False)])
        colors = None
        if any(piece.colors is not None for piece in pieces):
            colors = np.empty(vertices.shape, np.uint8)
            for piece, material, start, end in zip(pieces, materials, offsets, offsets[1:], strict=False):
                colors[start:end] = material.color if piece.colors is None else piece.colors
        surface, counts = (
            Surface(checked_mesh(self.file, vertices, faces, colors)),
            [len(each.faces) for each in pieces],
        )
        groups = {node: number for number, node in enumerate(dict.fromkeys(self._nodes))}
        surface.group_names = [node_names[node] for node in groups]
        surface.face_groups = np.repeat([groups[node] for node in self._nodes], counts)
        if any(piece.material for piece in pieces):
            distinct = {(each.color, each.texture): each for each in materials}
            check_material_count(self.file, len(distinct))
            numbers = {key: number for number, key in enumerate(distinct)}
            surface.materials = list(distinct.values())
            surface.face_materials = np.repeat(
                [numbers[each.color, each.texture] for each in materials], counts
            )
        if any(material.texture for material in materials):
            corners = [
                np.zeros((len(each.faces), 3, 2), np.float32) if each.uv is None else each.uv
                for each in pieces
            ]
            surface.uv = np.concatenate(corners, dtype=np.float32)
        return surface
