"""glTF and GLB. Faces follow a depth-first walk of the scene, and then each mesh's primitives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from annotator.geometry.mesh import transform_points

from .bundle import Bundle
from .errors import FormatError, check_size
from .gltf_buffers import GltfFile, Json, decode_data_uri
from .surface import GREY, Material, Surface, check_material_count, check_vertices, checked_mesh
from .textures import Texture, decode_texture, load_texture

TRIANGLES, STRIP, FAN = 4, 5, 6
MAX_PRIMITIVES = 100_000


@dataclass
class Piece:
    vertices: np.ndarray
    faces: np.ndarray
    colors: np.ndarray | None
    uv: np.ndarray | None
    material: int  # -1 for none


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
    pieces = [_piece(gltf, primitive, matrix) for primitive, matrix in placed]

    notices: list[str] = []
    textures: dict[int, Texture | None] = {}
    used = list(dict.fromkeys(piece.material for piece in pieces))
    check_material_count(gltf.file, len(used))
    materials = {index: _material(gltf, index, textures, notices) for index in used}

    offsets = np.cumsum([0, *(len(piece.vertices) for piece in pieces)])
    vertices = np.concatenate([piece.vertices for piece in pieces])
    faces = np.concatenate([piece.faces + offset for piece, offset in zip(pieces, offsets, strict=False)])
    colors = None
    if any(piece.colors is not None for piece in pieces):
        colors = np.empty(vertices.shape, np.uint8)
        for piece, start, end in zip(pieces, offsets, offsets[1:], strict=False):
            colors[start:end] = materials[piece.material].color if piece.colors is None else piece.colors
    surface = Surface(checked_mesh(gltf.file, vertices, faces, colors), notices=notices)
    groups = {node: number for number, node in enumerate(dict.fromkeys(nodes))}
    surface.group_names = [name for _, name in groups]
    surface.face_groups = np.repeat([groups[node] for node in nodes], [len(piece.faces) for piece in pieces])
    if used != [-1]:
        surface.materials = list(materials.values())
        numbers = [used.index(piece.material) for piece in pieces]
        surface.face_materials = np.repeat(numbers, [len(piece.faces) for piece in pieces])
    if any(textures.values()):
        per_vertex = [
            np.zeros((len(piece.vertices), 2)) if piece.uv is None else piece.uv for piece in pieces
        ]
        surface.uv = np.concatenate(per_vertex, dtype=np.float32)[faces]
    return surface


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


def _piece(gltf: GltfFile, primitive: Json, matrix: np.ndarray) -> Piece:
    material = primitive.get("material", -1)
    factor, texture = _base_color(gltf, material)
    placement = texture.get("extensions", {}).get("KHR_texture_transform", {})
    uv_name = f"TEXCOORD_{placement.get('texCoord', texture.get('texCoord', 0))}"
    attributes, indices = gltf.primitive(primitive, ["POSITION", "COLOR_0", uv_name])
    vertices = transform_points(matrix, attributes["POSITION"])
    if any(len(values) != len(vertices) for values in attributes.values()):
        raise ValueError("attributes differ in length")
    faces = _faces(indices.astype(np.int64), primitive.get("mode", TRIANGLES))
    check_vertices(gltf.file, vertices, faces)
    if np.linalg.det(matrix[:3, :3]) < 0:  # a mirrored node's faces wind the other way
        faces = faces[:, ::-1]
    colors, uv = attributes.get("COLOR_0"), attributes.get(uv_name)
    if colors is not None:
        linear = colors if colors.dtype.kind == "f" else colors / np.iinfo(colors.dtype).max
        colors = _to_srgb(linear[:, :3] * factor)
    return Piece(vertices, faces, colors, None if uv is None else _placed_uv(uv, placement), material)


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


def _base_color(gltf: GltfFile, index: int) -> tuple[np.ndarray, Json]:
    material = gltf.json["materials"][index] if index >= 0 else {}
    older = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    model = material.get("pbrMetallicRoughness", {})
    factor = model.get("baseColorFactor") or older.get("diffuseFactor") or [1, 1, 1]
    return np.array(factor[:3], float), model.get("baseColorTexture") or older.get("diffuseTexture") or {}


def _material(
    gltf: GltfFile, index: int, textures: dict[int, Texture | None], notices: list[str]
) -> Material:
    factor, reference = _base_color(gltf, index)
    color = tuple(_to_srgb(factor).tolist()) if index >= 0 else GREY
    if not reference:
        return Material(color)
    texture = gltf.json["textures"][reference["index"]]
    source = [
        each["source"] for each in [*texture.get("extensions", {}).values(), texture] if "source" in each
    ][-1]
    if source not in textures:
        image = gltf.json["images"][source]
        if "uri" in image and not image["uri"].startswith("data:"):
            textures[source] = load_texture(gltf.bundle, image["uri"], gltf.file, notices)
        else:
            data = decode_data_uri(image["uri"]) if "uri" in image else bytes(gltf.view(image["bufferView"]))
            textures[source] = decode_texture(f"number {source}", data, notices)
    return Material(color, textures[source]) if textures[source] else Material(GREY)


def _to_srgb(linear: np.ndarray) -> np.ndarray:
    linear = np.nan_to_num(linear).clip(0, 1)
    encoded = np.where(linear < 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return (encoded * 255 + 0.5).astype(np.uint8)
