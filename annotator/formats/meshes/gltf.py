"""glTF and GLB. Faces follow a depth-first walk of the scene, and then each mesh's primitives."""

import numpy as np

from annotator.geometry.mesh.triangles import Mesh

from ..bundle import Bundle
from ..errors import FormatError, check_size
from ..surface import GREY, Material, Surface, check_vertices
from .gltf_buffers import GltfFile, Json
from .gltf_materials import Looks, to_srgb
from .gltf_nodes import node_tree, placed_nodes
from .pieces import MAX_PIECES, Assembly, Piece

TRIANGLES, STRIP, FAN = 4, 5, 6
MAX_TINTS = 64  # materials that are added so that vertex colours can multiply a texture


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
    nodes, placed = placed_nodes(gltf), []
    face_count = vertex_count = 0
    for number, node in enumerate(nodes):
        for primitive in gltf.json["meshes"][node.json["mesh"]]["primitives"] if "mesh" in node.json else []:
            accessors, mode = gltf.json["accessors"], primitive.get("mode", TRIANGLES)
            positions = primitive["attributes"]["POSITION"]
            corners = accessors[primitive.get("indices", positions)]["count"]
            face_count += corners // 3 if mode == TRIANGLES else corners if mode in (STRIP, FAN) else 0
            vertex_count += accessors[positions]["count"]
            check_size(gltf.file, face_count, vertex_count)
            placed.append((primitive, number))
            if len(placed) > MAX_PIECES:
                raise FormatError(gltf.file, f"it has more than the limit of {MAX_PIECES:,} primitives.")
    looks, assembly = Looks(gltf), Assembly(gltf.file)
    for primitive, number in placed:
        assembly.add(_piece(gltf, looks, primitive).placed(nodes[number].matrix), number)
    surface = assembly.surface([str(each.json.get("name", "")) for each in nodes])
    surface.notices, surface.declared_up = looks.notices, "+y"
    surface.tree = node_tree(gltf, nodes, assembly.node_of_face())
    if surface.uv is not None:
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


def _piece(gltf: GltfFile, looks: Looks, primitive: Json) -> Piece:
    look = looks.of(primitive.get("material", -1))
    attributes, indices = gltf.primitive(primitive, ["POSITION", "COLOR_0", look.uv_name])
    vertices = attributes["POSITION"].astype(np.float64)
    if any(len(values) != len(vertices) for values in attributes.values()):
        raise ValueError("attributes differ in length")
    faces = _faces(indices.astype(np.int64), primitive.get("mode", TRIANGLES))
    check_vertices(gltf.file, vertices, faces)
    colors, uv = None if look.is_emitted else attributes.get("COLOR_0"), attributes.get(look.uv_name)
    if colors is not None:
        if (colors != colors[:1]).any():
            look = look.simplified()
        linear = colors if colors.dtype.kind == "f" else colors / np.iinfo(colors.dtype).max
        colors = to_srgb(linear[:, :3] * look.factor)
    material = Material(tuple(to_srgb(look.factor).tolist()), look.texture)
    if look.lacks_texture or (look.texture and uv is None):
        material = Material(GREY)
    uv = None if uv is None else _placed_uv(uv, look.placement).astype(np.float32)[faces]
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
