"""What every mesh reader returns: the canonical triangle list, and how it looks."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from annotator.geometry.mesh.appearance import interpolate, vertex_colors_at
from annotator.geometry.mesh.frames import Up
from annotator.geometry.mesh.triangles import Mesh, unit

from .errors import MAX_MATERIALS, FormatError, check_size
from .meshes.textures import Texture
from .node_tree import NodeTree

WHITE = (255, 255, 255)
GREY = (200, 200, 200)


@dataclass
class Material:
    color: tuple[int, ...] = WHITE  # multiplies the texture, where there is one
    texture: Texture | None = None


@dataclass
class Surface:
    """A face's colour comes from its texture, else its vertices, else its material.

    The browser's shader follows the same rule. Everything else asks the methods below.
    """

    mesh: Mesh
    normals: np.ndarray | None = None  # per vertex, where the file has them
    materials: list[Material] = field(default_factory=list)
    face_materials: np.ndarray | None = None  # an index into `materials` per face
    uv: np.ndarray | None = None  # (faces, 3, 2), from the texture's bottom left
    face_fields: dict[str, np.ndarray] = field(default_factory=dict)  # a PLY's other face properties
    group_names: list[str] = field(default_factory=list)  # an OBJ's objects or groups, a glTF's nodes
    face_groups: np.ndarray | None = None  # an index into `group_names` per face
    notices: list[str] = field(default_factory=list)
    tree: NodeTree | None = None
    declared_up: Up | None = None  # as the format has it, though files get it wrong
    in_metres: bool = False  # for certain

    @property
    def textured(self) -> bool:
        return self.uv is not None and any(material.texture for material in self.materials)

    def textured_faces(self) -> np.ndarray:
        if self.uv is None or self.face_materials is None:
            return np.zeros(len(self.mesh.faces), bool)
        return np.array([material.texture is not None for material in self.materials])[self.face_materials]

    def shown_materials(self) -> list[Material]:
        """Without the colours that vertex colours hide, which another program might show instead."""
        hidden = self.mesh.colors is not None
        return [Material(GREY) if hidden and not each.texture else each for each in self.materials]

    def transformed(self, similarity: np.ndarray) -> Surface:
        if np.array_equal(similarity, np.eye(4)):
            return self
        normals = None if self.normals is None else unit(self.normals @ similarity[:3, :3].T)
        return replace(self, mesh=self.mesh.transformed(similarity), normals=normals)

    def subset(self, faces: np.ndarray) -> Surface:
        """How some of the faces look."""
        materials = None if self.face_materials is None else self.face_materials[faces]
        uv = None if self.uv is None else self.uv[faces]
        return Surface(self.mesh.subset(faces), None, self.materials, materials, uv)

    def by_material(self) -> Iterator[tuple[Surface, Material]]:
        if self.face_materials is None:
            yield self, Material(GREY)
            return
        for number in np.unique(self.face_materials):
            yield self.subset(self.face_materials == number), self.materials[number]

    def face_colors(self) -> np.ndarray | None:
        if self.face_materials is None:
            return self.mesh.face_colors
        if self.mesh.face_colors is not None:
            colors = self.mesh.face_colors.copy()
        else:
            colors = np.array([material.color for material in self.materials], np.uint8)[self.face_materials]
        if self.uv is None:
            return colors
        tints = np.array([material.color for material in self.materials], np.float32) / 255
        for texture in {material.texture for material in self.materials if material.texture}:
            faces = np.array([each.texture is texture for each in self.materials])[self.face_materials]
            if len(uv := self.uv[faces]):
                # A point toward each corner: one sample at the centre is noisy on large faces.
                samples = texture.sample((uv + uv.mean(axis=1, keepdims=True)) / 2)
                colors[faces] = samples.mean(axis=1, dtype=np.float32) * tints[self.face_materials[faces]]
        return colors

    def colors_at(self, faces: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The colours at points inside faces, by barycentric weights, in the texture's full detail."""
        colors = np.full((len(faces), 3), GREY, np.uint8)
        if from_vertices := vertex_colors_at(self.mesh):
            colors = from_vertices(faces, weights)
        if self.face_materials is None:
            return colors
        numbers = self.face_materials[faces]
        for number in np.flatnonzero(np.bincount(numbers)):
            material, some = self.materials[number], numbers == number
            if material.texture and self.uv is not None:
                uv = interpolate(self.uv[faces[some]], weights[some])
                colors[some] = material.texture.sample_finely(uv) * (np.array(material.color) / 255)
            elif not from_vertices:
                colors[some] = material.color
        return colors

    def vertex_rgba(self) -> np.ndarray:
        """For formats that have no textures."""
        mesh, textured = self.mesh, self.textured_faces()
        rgba = np.full((len(mesh.vertices), 4), 255, np.uint8)
        rgba[:, :3] = GREY if mesh.colors is None else mesh.colors
        if (mesh.colors is None or textured.any()) and (face_colors := self.face_colors()) is not None:
            from_faces = np.zeros(len(mesh.vertices), bool)
            from_faces[mesh.faces if mesh.colors is None else mesh.faces[textured]] = True
            rgba[from_faces, :3] = vertex_colors(mesh, face_colors)[from_faces]
        return rgba


def checked_mesh(file: str, vertices: np.ndarray, faces: np.ndarray, colors: np.ndarray | None) -> Mesh:
    check_size(file, len(faces), len(vertices))
    if len(vertices) == 0:
        raise FormatError(file, "it holds no geometry.")
    if len(faces) == 0:
        raise FormatError(
            file,
            "it is a point cloud, or was cut short: it has vertices but no faces. Export it as a mesh, or "
            "for a scan as a cloud in PLY.",
        )
    check_vertices(file, vertices, faces)
    mesh = Mesh(vertices, faces, colors)
    if not mesh.areas.any():
        raise FormatError(file, "none of its faces has any area.")
    return mesh


def check_vertices(file: str, vertices: np.ndarray, indices: np.ndarray) -> None:
    sound = np.abs(vertices) < 1e15
    if not sound.all():
        first = np.flatnonzero(~sound.all(axis=1))[0]
        cause = f"vertex {first} (counting from 0) is NaN or infinite. Remove such vertices and export again."
        raise FormatError(file, cause)
    if indices.size and not 0 <= indices.min() <= indices.max() < len(vertices):
        cause = f"a face refers to a vertex that does not exist; the file has {len(vertices):,} vertices."
        raise FormatError(file, cause)


def check_material_count(file: str, count: int) -> None:
    if count > MAX_MATERIALS:
        raise FormatError(file, f"it uses more than the limit of {MAX_MATERIALS:,} materials.")


def to_bytes(colors: np.ndarray) -> np.ndarray:
    """8-bit colours from 8-bit ones, 16-bit ones, or floats that run to 1 or to 255."""
    if colors.dtype == np.uint8 or colors.size == 0:
        return colors.astype(np.uint8)
    top = np.nan_to_num(colors).max()
    scale = 255 if colors.dtype.kind == "f" and top <= 1.001 else 1 if top <= 255 else 1 / 257
    return np.clip(np.nan_to_num(colors) * float(scale) + 0.5, 0, 255).astype(np.uint8)


def vertex_colors(mesh: Mesh, face_colors: np.ndarray) -> np.ndarray:
    """Each vertex takes the mean colour of its faces."""
    totals = mesh.sum_at_vertices(np.column_stack([face_colors, np.ones(len(face_colors), np.uint8)]))
    return (totals[:, :3] / np.maximum(totals[:, 3:], 1) + 0.5).astype(np.uint8)
