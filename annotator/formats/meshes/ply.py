"""PLY, text or binary, with faces kept in file order."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO

import numpy as np
from numba import njit

from ..bundle import Bundle
from ..errors import FormatError, check_size, cut_short
from ..surface import (
    GREY,
    WHITE,
    Material,
    Surface,
    check_material_count,
    checked_mesh,
    to_bytes,
    vertex_colors,
)
from ..text import decode_text, parse_numbers, plain_lines
from .polygons import triangulate
from .textures import load_texture

MAX_HEADER = 1 << 20
TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
TYPES |= {"float": "f4", "double": "f8"}
TYPES |= {np.dtype(code).name: code for code in (*TYPES.values(), "i8", "u8")}
COLOR_NAMES = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
ID_NAME = re.compile("id$|instance|label|semantic|class|segment|part", re.IGNORECASE)
BYTE_ORDERS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass
class Property:
    name: str
    type: str
    size_type: str | None  # set on lists


@dataclass
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)


@dataclass
class Header:
    byte_order: str | None = None  # None for text
    elements: list[Element] = field(default_factory=list)
    textures: list[str] = field(default_factory=list)
    length: int = 0


@dataclass
class Table:
    """An element's columns. A list's values lie end to end, with their counts in `sizes`."""

    columns: dict[str, np.ndarray] = field(default_factory=dict)
    sizes: dict[str, np.ndarray] = field(default_factory=dict)

    def stack(self, *spellings: str) -> np.ndarray | None:
        for names in map(str.split, spellings):
            if all(name in self.columns and name not in self.sizes for name in names):
                return np.stack([self.columns[name] for name in names], axis=1)
        return None

    def positions(self, file: str) -> np.ndarray:
        positions = self.stack("x y z")
        if positions is None:
            raise FormatError(file, "its vertices have no x, y and z.")
        return positions.astype(np.float64, copy=False)


def read_ply(bundle: Bundle, file: str) -> Surface:
    header = read_header(bundle, file)
    counts = {element.name: element.count for element in header.elements}
    check_size(file, counts.get("face", 0), counts.get("vertex", 0))
    tables = read_tables(bundle, file, header)
    vertex, face = tables.get("vertex", Table()), tables.get("face", Table())
    positions = vertex.positions(file)
    key = "vertex_indices" if "vertex_indices" in face.sizes else "vertex_index"
    if key not in face.sizes and "tristrips" in tables:
        raise FormatError(file, "it holds triangle strips. Export it with ordinary faces.")
    sizes = face.sizes.get(key, np.zeros(0, np.int64))
    corners = face.columns[key].astype(np.int64) if len(sizes) else sizes
    triangles, polygons = triangulate(file, positions, corners, sizes)

    colors, face_colors = vertex.stack(*COLOR_NAMES), face.stack(*COLOR_NAMES)
    mesh = checked_mesh(file, positions, corners[triangles], None if colors is None else to_bytes(colors))
    # MeshLab writes both kinds, with one grey in the kind that was never set.
    if face_colors is not None and (colors is None or _is_uniform(colors) > _is_uniform(face_colors)):
        mesh.colors = vertex_colors(mesh, to_bytes(face_colors)[polygons])
    surface = Surface(mesh, normals=vertex.stack("nx ny nz"))
    surface.face_fields = {name: face.columns[name][polygons] for name in face.columns.keys() - face.sizes}
    for name in vertex.columns.keys() - vertex.sizes - face.columns.keys():
        if ID_NAME.search(name):  # each face takes the value that most of its corners have
            a, b, c = vertex.columns[name][mesh.faces.T]
            surface.face_fields[name] = np.where(b == c, b, a)

    if "texcoord" in face.sizes and np.array_equal(face.sizes["texcoord"], 2 * sizes):
        surface.uv = face.columns["texcoord"].reshape(-1, 2)[triangles]
    elif (uv := vertex.stack("s t", "u v", "texture_u texture_v")) is not None:
        surface.uv = uv[mesh.faces]
    if surface.uv is not None and header.textures:
        check_material_count(file, len(header.textures))
        textures = [load_texture(bundle, name, file, surface.notices) for name in header.textures]
        surface.materials = [Material(WHITE if texture else GREY, texture) for texture in textures]
        numbers = surface.face_fields.get("texnumber", np.zeros(len(polygons)))
        surface.face_materials = numbers.astype(np.int32).clip(0, len(textures) - 1)
    return surface


def _is_uniform(colors: np.ndarray) -> bool:
    return bool((colors == colors[0]).all())


def read_header(bundle: Bundle, file: str) -> Header:
    start = bundle.read(file, MAX_HEADER)
    end = re.search(rb"end_header[ \t]*(\r\n|\n|\r)", start)
    if not plain_lines(file, start[:64]).lstrip().lower().startswith(b"ply"):
        raise FormatError(file, 'it is not a PLY file: it does not start with "ply".')
    if end is None:
        raise cut_short(file)
    header = Header(length=end.end())
    for line in decode_text(plain_lines(file, start[: end.start()])).split("\n"):
        try:
            match line.split():
                case ["format", encoding, *_]:
                    header.byte_order = BYTE_ORDERS[encoding]
                case ["comment", word, _, *_] if word.lower() == "texturefile":
                    header.textures.append(line.split(maxsplit=2)[2].strip())
                case ["element", name, count]:
                    header.elements.append(Element(name, int(np.uint64(count))))
                case ["property", "list", size_type, item_type, name]:
                    header.elements[-1].properties.append(Property(name, TYPES[item_type], TYPES[size_type]))
                case ["property", item_type, name]:
                    header.elements[-1].properties.append(Property(name, TYPES[item_type], None))
                case ["element" | "property", *_]:
                    raise ValueError
        except (KeyError, IndexError, ValueError, OverflowError) as error:
            raise FormatError(file, f'its header line "{line[:80]}" is not valid PLY.') from error
    return header


def read_tables(bundle: Bundle, file: str, header: Header) -> dict[str, Table]:
    order, body = header.byte_order, memoryview(bundle.read(file))[header.length :]
    # Text becomes an array of doubles, which then reads as binary does.
    data = np.frombuffer(body if order else parse_numbers(file, bytes(body)), np.uint8)
    tables: dict[str, Table] = {}
    for element in header.elements:
        if "vertex" in tables and "face" in tables:
            break
        if element.count * len(element.properties) > len(data):
            raise cut_short(file)
        tables[element.name], used = _read_table(file, element, data, order)
        data = data[used:]
    else:
        if order is None and len(data):
            raise FormatError(file, "it holds more numbers than its header declares.")
    return tables


def _read_table(file: str, element: Element, data: np.ndarray, order: str | None) -> tuple[Table, int]:
    def stored(code: str) -> np.dtype:
        return np.dtype(order + code if order else "f8")

    table, properties = Table(), element.properties
    if not properties:
        return table, 0
    item_widths = np.array([stored(item.type).itemsize for item in properties])
    size_widths = np.array([stored(item.size_type).itemsize if item.size_type else 0 for item in properties])
    if size_widths.any():
        numbers = np.zeros(0) if order else data.view(np.float64)
        sizes = _list_sizes(data, numbers, element.count, item_widths, size_widths, order == ">")
        if len(sizes) < element.count:
            raise cut_short(file)
    else:
        sizes = np.ones((1, len(properties)), np.int32)
    if len(sizes) and (sizes == sizes[0]).all():
        sizes = sizes[:1]
    widths = sizes * item_widths + size_widths
    length = int(widths.sum()) * (element.count if len(sizes) == 1 else 1)
    if length > len(data):
        raise cut_short(file)

    starts = np.cumsum(widths).reshape(widths.shape) - widths + size_widths
    for i, item in enumerate(properties):
        counts, dtype = sizes[:, i].astype(np.int64), stored(item.type)
        if len(sizes) == 1:  # rows of one length need no gathering
            rows = data[:length].reshape(element.count, widths.sum())
            values = rows[:, starts[0, i] : starts[0, i] + counts[0] * dtype.itemsize].view(dtype)
        else:
            within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
            at_any_byte: np.ndarray = np.ndarray(
                max(length - dtype.itemsize + 1, 0), dtype, data, strides=(1,)
            )
            values = at_any_byte[np.repeat(starts[:, i], counts) + within * dtype.itemsize]
        # Text keeps every digit, whatever precision its header declares.
        with np.errstate(invalid="ignore"):
            native = item.type if order else "f8" if item.type[0] == "f" else "i8"
            table.columns[item.name] = values.astype(native).ravel()
        if item.size_type:
            table.sizes[item.name] = np.broadcast_to(counts, element.count)
    return table, length


@njit(cache=True, nogil=True)
def _list_sizes(
    data: np.ndarray,
    numbers: np.ndarray,
    count: int,
    item_widths: np.ndarray,
    size_widths: np.ndarray,
    big_endian: bool,
) -> np.ndarray:
    """The number of values of each property in each row; fewer rows than `count` if the data ends."""
    sizes = np.ones((count, len(item_widths)), np.int32)
    at = 0
    for row in range(count):
        for i in range(len(item_widths)):
            width = size_widths[i]
            if at + width > len(data):
                return sizes[:row]
            if width:
                size = numbers[at // 8] if len(numbers) else 0.0
                for k in range(0 if len(numbers) else width):
                    size = size * 256 + data[at + (k if big_endian else width - 1 - k)]
                if not 0 <= size < len(data):
                    return sizes[:row]
                sizes[row, i] = size
            at += width + sizes[row, i] * item_widths[i]
    return sizes


def write_ply(
    stream: IO[bytes],
    vertex: dict[str, np.ndarray],
    faces: np.ndarray | None = None,
    face: Mapping[str, np.ndarray] = {},
) -> None:
    """Binary little-endian. Each column keeps its NumPy type."""
    names = {np.dtype(code): name for name, code in reversed(TYPES.items())}
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertex['x'])}"]
    lines += [f"property {names[column.dtype]} {name}" for name, column in vertex.items()]
    tables = [list(vertex.values())]
    if faces is not None:
        lines += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
        lines += [f"property {names[column.dtype]} {name}" for name, column in face.items()]
        tables.append([np.full(len(faces), 3, np.uint8), *faces.astype(np.int32).T, *face.values()])
    stream.write("\n".join([*lines, "end_header\n"]).encode())
    for columns in tables:
        formats = [column.dtype.newbyteorder("<") for column in columns]
        stream.write(np.rec.fromarrays(columns, formats=formats).data)
