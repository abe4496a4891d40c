"""glTF and GLB. Faces follow a depth-first walk of the scene, and then each mesh's primitives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from annotator.geometry.mesh.triangles import Mesh, transform_points

from ..bundle import Bundle
from ..errors import FormatError, check_size
from ..surface import GREY, Material, Surface, check_material_count, check_vertices, checked_mesh
from .gltf_buffers import GltfFile, Json
from .gltf_materials import Looks, to_srgb

TRIANGLES, STRIP, FAN = 4, 5, 6
MAX_PRIMITIVES = 100_000
MAX_TINTS = 64  # materials that are added so that vertex colours can multiply a texture


@dataclass
class Piece:
    vertices: np.ndarray
    faces: np.ndarray
    colors: np.ndarray | None
    uv: np.ndarray | None
    material: Material | None


def read_gltf(bundle: Bundle, file: str) -> Surface:
    try:
        return _read(GltfFile(bundle, file))
    except (
        KeyError,
        IndexError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        RuntimeError,
    ) as error:
        raise FormatError(file, f"it is not valid glTF 2.0 ({type(error).__name__}: {error}).") from error


def _read(gltf: GltfFile) -> Surface:
    placed, nodes = [], []
    face_count = vertex_count = 0
    for primitive, matrix, node in _placed_primitives(gltf):
        accessors, mode = gltf.json["accessors"], primitive.get("mode", TRIANGLES)
        positions = primitive["attributes"]["POSITION"]
        corners = accessors[primitive.get("indices", positions)]["count"]
        face_count += corners // 3 if mode == TRIANGLES else corners if mode in (STRIP, FAN) else 0
        vertex_count += accessors[positions]["count"]
        check_size(gltf.file, face_count, vertex_count)
        placed.append((primitive, matrix))
        nodes.append(node)
        if len(placed) > MAX_PRIMITIVES:
            raise FormatError(gltf.file, f"it has more than the limit of {MAX_PRIMITIVES:,} primitives.")
    if not placed:
        raise FormatError(gltf.file, "it holds no geometry.")
    looks = Looks(gltf)
    pieces = [_piece(gltf, looks, primitive, matrix) for primitive, matrix in placed]
    materials = [piece.material or Material(GREY) for piece in pieces]

    offsets = np.cumsum([0, *(len(piece.vertices) for piece in pieces)])
    vertices = np.concatenate([piece.vertices for piece in pieces])
    faces = np.concatenate([piece.faces + offset for piece, offset in zip(pieces, offsets, strict=False)])
    colors = None
    if any(piece.colors is not None for piece in pieces):
        colors = np.empty(vertices.shape, np.uint8)
        for piece, material, start, end in zip(pieces, materials, offsets, offsets[1:], strict=False):
            colors[start:end] = material.color if piece.colors is None else piece.colors
    surface = Surface(checked_mesh(gltf.file, vertices, faces, colors), notices=looks.notices)
    groups = {node: number for number, node in enumerate(dict.fromkeys(nodes))}
    surface.group_names = [name for _, name in groups]
    surface.face_groups = np.repeat([groups[node] for node in nodes], [len(piece.faces) for piece in pieces])
    if any(piece.material for piece in pieces):
        distinct = {(each.color, each.texture): each for each in materials}
        numbers = {key: number for number, key in enumerate(distinct)}
        surface.materials = list(distinct.values())
        surface.face_materials = np.repeat(
            [numbers[each.color, each.texture] for each in materials], [len(piece.faces) for piece in pieces]
        )
        check_material_count(gltf.file, len(distinct))
    if any(material.texture for material in materials):
        per_vertex = [
            np.zeros((len(piece.vertices), 2)) if piece.uv is None else piece.uv for piece in pieces
        ]
        surface.uv = np.concatenate(per_vertex, dtype=np.float32)[faces]
        _tint_textures(surface)
    return surface


def _tint_textures(surface: Surface) -> None:
    """In glTF, vertex colours multiply a texture. Here only a material's colour does, so they become that."""
    mesh, numbers, textured = surface.mesh, surface.face_materials, surface.textured_faces()
    if mesh.face_colors is None or numbers is None:
        return
    tints, originals = mesh.face_colors[textured], numbers[textured]
    for dropped_bits in range(9):  # until similar tints share few enough materials
        keys = np.column_stack([originals, tints.astype(int) >> dropped_bits]) @ (1 << 24, 1 << 16, 1 << 8, 1)
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        if len(firsts) <= len(surface.materials) + MAX_TINTS:
            break
    means = np.column_stack([np.bincount(groups, each) for each in tints.T]) / np.bincount(groups)[:, None]
    materials = surface.materials + [
        Material(tuple(color), surface.materials[original].texture)
        for original, color in zip(originals[firsts], means.round().astype(int).tolist(), strict=True)
    ]
    numbers[textured] = len(surface.materials) + groups
    used, surface.face_materials = np.unique(numbers, return_inverse=True)
    surface.materials = [materials[each] for each in used]
    if textured.all():
        surface.mesh = Mesh(mesh.vertices, mesh.faces)


def _placed_primitives(gltf: GltfFile) -> Iterator[tuple[Json, np.ndarray, tuple[int, str]]]:
    nodes = gltf.json.get("nodes") or [{"mesh": index} for index in range(len(gltf.json.get("meshes", [])))]
    if scenes := gltf.json.get("scenes"):
        roots = scenes[gltf.json.get("scene", 0)].get("nodes", [])
    else:
        children = {child for node in nodes for child in node.get("children", [])}
        roots = [index for index in range(len(nodes)) if index not in children]
    pending, seen = [(index, np.eye(4)) for index in reversed(roots)], set()
    while pending:
        index, above = pending.pop()
        if index in seen:
            raise FormatError(gltf.file, "its nodes do not form a tree.")
        seen.add(index)
        node = nodes[index]
        if "EXT_mesh_gpu_instancing" in node.get("extensions", {}):
            raise FormatError(gltf.file, "it uses GPU instancing. Export it without.")
        matrix = above @ _local_matrix(node)
        for primitive in gltf.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []:
            yield primitive, matrix, (index, str(node.get("name", "")))
        pending += [(child, matrix) for child in reversed(node.get("children", []))]


def _local_matrix(node: Json) -> np.ndarray:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    matrix = np.eye(4)
    if "rotation" in node:
        matrix[:3, :3] = scipy.spatial.transform.Rotation.from_quat(node["rotation"]).as_matrix()
    matrix[:3, :3] *= node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def _piece(gltf: GltfFile, looks: Looks, primitive: Json, matrix: np.ndarray) -> Piece:
    look = looks.of(primitive.get("material", -1))
    attributes, indices = gltf.primitive(primitive, ["POSITION", "COLOR_0", look.uv_name])
    vertices = transform_points(matrix, attributes["POSITION"])
    if any(len(values) != len(vertices) for values in attributes.values()):
        raise ValueError("attributes differ in length")
    faces = _faces(indices.astype(np.int64), primitive.get("mode", TRIANGLES))
    check_vertices(gltf.file, vertices, faces)
    if np.linalg.det(matrix[:3, :3]) < 0:  # a mirrored node's faces wind the other way
        faces = faces[:, ::-1]
    colors, uv = None if look.is_emitted else attributes.get("COLOR_0"), attributes.get(look.uv_name)
    if colors is not None:
        if (colors != colors[:1]).any():
            look = look.simplified()
        linear = colors if colors.dtype.kind == "f" else colors / np.iinfo(colors.dtype).max
        colors = to_srgb(linear[:, :3] * look.factor)
    material = Material(tuple(to_srgb(look.factor).tolist()), look.texture)
    if look.lacks_texture or (look.texture and uv is None):
        material = Material(GREY)
    uv = None if uv is None else _placed_uv(uv, look.placement)
    return Piece(vertices, faces, colors, uv, material if "material" in primitive else None)


def _faces(indices: np.ndarray, mode: int) -> np.ndarray:
    if mode == TRIANGLES:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    i = np.arange(max(len(indices) - 2, 0) if mode in (STRIP, FAN) else 0)
    corners = (i, i + 1 + i % 2, i + 2 - i % 2) if mode == STRIP else (i + 1, i + 2, 0 * i)
    return indices[np.stack(corners, axis=1)]


def _placed_uv(uv: np.ndarray, placement: Json) -> np.ndarray:
    cos, sin = np.cos(placement.get("rotation", 0)), np.sin(placement.get("rotation", 0))
    placed = (uv * placement.get("scale", 1.0)) @ np.array([[cos, -sin], [sin, cos]]) + placement.get(
        "offset", 0
    )
    return placed * (1, -1) + (0, 1)  # glTF counts rows from the top
