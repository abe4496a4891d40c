"""Wavefront OBJ with its MTL and textures, with faces kept in file order whatever their material."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import IO

import numpy as np

from ..bundle import Bundle
from ..errors import FormatError, check_size
from ..surface import GREY, WHITE, Material, Surface, check_material_count, checked_mesh, to_bytes
from ..text import decode_text, format_rows, parse_numbers, plain_lines
from .polygons import triangulate
from .textures import Texture, load_texture

BLOCK_BYTES = 8 << 20
BLOCK_ROWS = 100_000
SPACE, NEWLINE, SLASH = b" \n/"
COLOR_MAPS = ("map_kd", "map_ke", "map_ka")  # diffuse, emitted and ambient; the first that is given serves
DIFFUSE = re.compile(r"(?:\+?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?(?: +|$)){3}", re.IGNORECASE)
TEXTURE_OPTIONS = re.compile(r"(-(?:(?:[ost]|mm|bm|boost|texres)(?: +[-+.\d]+(?= ))+|\w+ +\S+) +)*")


class Lines:
    """A block of text whose lines are picked out by keyword, all at once."""

    def __init__(self, text: bytes) -> None:
        text = text.replace(b"\\\n", b" ")
        if re.search(rb"#(?<=[ \d]#)", text):
            text = re.sub(rb"(?m)^( *(?:v|vt|f) [^#\n]*)#.*", rb"\1", text)
        if b"\n " in text or text.startswith(b" "):
            text = re.sub(rb"(?m)^ +", b"", text)
        self.text = text + b"\n"
        self.bytes = np.frombuffer(self.text, np.uint8)
        self.ends = np.flatnonzero(self.bytes == NEWLINE) + 1
        self.starts = np.concatenate([[0], self.ends[:-1]])

    def numbers_of(self, keyword: bytes) -> np.ndarray:
        """Which lines start with the keyword."""
        lines = np.arange(len(self.starts))
        for offset, letter in enumerate(keyword + b" "):
            lines = lines[self.bytes.take(self.starts[lines] + offset, mode="clip") == letter]
        return lines

    def argument(self, line: int) -> str:
        return decode_text(self.text[self.starts[line] : self.ends[line]].partition(b" ")[2]).strip()

    def words(self, lines: np.ndarray, keyword: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The lines' bytes with the keyword blanked, where each word starts, and how many each line has."""
        chosen = np.zeros(len(self.starts), bool)
        chosen[lines] = True
        lengths = self.ends - self.starts
        text = self.bytes[np.repeat(chosen, lengths)]
        bounds = np.concatenate([[0], np.cumsum(lengths[lines])])
        for offset in range(len(keyword)):
            text[bounds[:-1] + offset] = SPACE
        blank = text <= SPACE
        word_starts = np.flatnonzero(blank[:-1] & ~blank[1:]) + 1
        return text, word_starts, np.diff(np.searchsorted(word_starts, bounds))


@dataclass
class Contents:
    """What the blocks read so far hold: a list entry a block."""

    positions: list[np.ndarray] = field(default_factory=list)
    colors: list[np.ndarray] = field(default_factory=list)
    uv: list[np.ndarray] = field(default_factory=list)
    sizes: list[np.ndarray] = field(default_factory=list)
    corners: list[np.ndarray] = field(default_factory=list)
    uv_corners: list[np.ndarray] = field(default_factory=list)  # -1 where a corner has none
    polygon_materials: list[np.ndarray] = field(default_factory=list)
    material_numbers: dict[str, int] = field(default_factory=lambda: {"": 0})
    current_material: int = 0
    libraries: dict[str, None] = field(default_factory=dict)
    # For "o" and "g": each name given, after how many polygons.
    groups: dict[bytes, list[tuple[int, str]]] = field(default_factory=lambda: {b"o": [], b"g": []})


def is_obj(start: bytes) -> bool:
    return b"\0" not in start and bool(re.search(rb"(?m)^[ \t]*v[ \t]+[-+.\d]", start))


def read_obj(bundle: Bundle, file: str) -> Surface:
    contents = Contents()
    with bundle.open(file) as stream:
        for block in _blocks(file, stream):
            _read_block(file, Lines(block), contents)
            check_size(file, sum(map(len, contents.sizes)), sum(map(len, contents.positions)))
    positions, corners = np.concatenate(contents.positions), np.concatenate(contents.corners)
    triangles, polygons = triangulate(file, positions, corners, np.concatenate(contents.sizes))
    colors = np.concatenate(contents.colors)
    coloured = ~np.isnan(colors[:, 0])
    colors = np.where(coloured[:, None], to_bytes(colors), np.uint8(GREY[0]))
    surface = Surface(checked_mesh(file, positions, corners[triangles], colors if coloured.any() else None))

    if named := contents.groups[b"o" if len(contents.groups[b"o"]) > 1 else b"g"]:
        numbers: dict[str, int] = {"": 0}
        groups = np.array([0, *(numbers.setdefault(name, len(numbers)) for _, name in named)], np.int32)
        starts = np.searchsorted(
            [start for start, _ in named], np.arange(sum(map(len, contents.sizes))), "right"
        )
        surface.group_names, surface.face_groups = list(numbers), groups[starts][polygons]

    uv, uv_corners = np.concatenate(contents.uv), np.concatenate(contents.uv_corners)
    if len(uv):
        if not -1 <= uv_corners.min() <= uv_corners.max() < len(uv):
            raise FormatError(file, "a face refers to a texture coordinate that does not exist.")
        surface.uv = np.concatenate([uv, np.zeros((1, 2), np.float32)])[uv_corners[triangles]]
    known: dict[str, Material] = {}
    for library in contents.libraries:
        known |= _read_libraries(bundle, library, file, set(contents.material_numbers), surface.notices)
    if known:
        # Some exporters name no material when the library has only one.
        only = next(iter(known.values())) if len(known) == len(contents.material_numbers) == 1 else None
        surface.materials = [known.get(name, only or Material(GREY)) for name in contents.material_numbers]
        surface.face_materials = np.concatenate(contents.polygon_materials)[polygons]
    return surface


def _blocks(file: str, stream: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while data := stream.read(BLOCK_BYTES):
        text = plain_lines(file, rest + data + (stream.read(1) if data.endswith(b"\r") else b""))
        end = text.replace(b"\\\n", b"  ").rfind(b"\n") + 1
        if len(text) - end > BLOCK_BYTES or b"\0" in text.rstrip(b"\0"):
            raise FormatError(file, "it is not an OBJ file: it does not hold lines of text.")
        yield text[:end]
        rest = text[end:]
    yield rest.rstrip(b"\0\x1a")


def _read_block(file: str, lines: Lines, contents: Contents) -> None:
    vertex_lines, uv_lines, face_lines = (lines.numbers_of(keyword) for keyword in (b"v", b"vt", b"f"))
    sizes, indices = _face_indices(file, lines, face_lines)
    for column, defining, defined, out in (
        (indices[0], vertex_lines, contents.positions, contents.corners),
        (indices[1], uv_lines, contents.uv, contents.uv_corners),
    ):
        if (column < 0).any():  # counted back from the latest definition
            so_far = np.repeat(np.searchsorted(defining, face_lines), sizes) + sum(map(len, defined))
            column = np.where(column < 0, column + so_far + 1, column)
        out.append((column - 1).clip(-2, 2**31 - 1).astype(np.int32))
    for keyword, named in contents.groups.items():
        found = lines.numbers_of(keyword)
        starts = np.searchsorted(face_lines, found) + sum(map(len, contents.sizes))
        named += zip(starts.tolist(), map(lines.argument, found), strict=True)
    contents.sizes.append(sizes)

    vertices = _number_rows(file, lines, vertex_lines, b"v", least=3, most=6)
    contents.positions.append(vertices[:, :3].copy())
    contents.colors.append(np.where(np.isnan(vertices[:, 5:]), np.nan, vertices[:, 3:]).astype(np.float32))
    contents.uv.append(_number_rows(file, lines, uv_lines, b"vt", least=1, most=2).astype(np.float32))

    switches, numbers = lines.numbers_of(b"usemtl"), contents.material_numbers
    materials = [contents.current_material]
    materials += [numbers.setdefault(lines.argument(line), len(numbers)) for line in switches]
    check_material_count(file, len(numbers) - 1)
    contents.polygon_materials.append(np.array(materials, np.int32)[np.searchsorted(switches, face_lines)])
    contents.current_material = materials[-1]
    contents.libraries |= dict.fromkeys(map(lines.argument, lines.numbers_of(b"mtllib")))


def _number_rows(
    file: str, lines: Lines, chosen: np.ndarray, keyword: bytes, least: int, most: int
) -> np.ndarray:
    """The first `most` numbers of each line, with NaN where it has fewer."""
    text, _, counts = lines.words(chosen, keyword)
    numbers = parse_numbers(file, text.tobytes())
    if (counts < least).any() or len(numbers) != counts.sum():
        raise FormatError(file, f'a "{keyword.decode()}" line is incomplete. The file may be cut short.')
    places = (np.cumsum(counts) - counts)[:, None] + np.arange(most)
    places[np.arange(most) >= counts[:, None]] = -1
    return np.append(numbers, np.nan)[places]


def _face_indices(file: str, lines: Lines, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each face's number of corners, and every corner's vertex and texture index as written (0 for none)."""
    text, word_starts, sizes = lines.words(chosen, b"f")
    slashes = np.flatnonzero(text == SLASH)
    counts = np.diff(np.searchsorted(slashes, np.append(word_starts, len(text)))) + 1
    filled = text.tobytes().replace(b"//", b"/0/").replace(b"/ ", b"/0 ").replace(b"/\n", b"/0\n")
    numbers = parse_numbers(file, filled.replace(b"/", b" "), np.int64)
    if (sizes < 3).any() or len(numbers) != counts.sum():
        raise FormatError(file, "a face has fewer than three corners. The file may be cut short.")
    first = np.cumsum(counts) - counts
    return sizes, np.stack([numbers[first], np.where(counts > 1, numbers.take(first + 1, mode="clip"), 0)])


def _read_libraries(
    bundle: Bundle, argument: str, file: str, wanted: set[str], notices: list[str]
) -> dict[str, Material]:
    # The line holds one name with spaces in it, or several names.
    whole = bundle.find(argument, file)
    names = [whole] if whole else [name for word in argument.split() if (name := bundle.find(word, file))]
    if not names:
        notices.append(f"The material file {argument[:200]} is missing, so its textures are not shown.")
    materials: dict[str, Material] = {}
    maps: dict[str, dict[str, tuple[str, str]]] = {}  # for each material and keyword: a file, and its library
    for library in names:
        name = ""
        for line in decode_text(bundle.read(library)).replace("\t", " ").splitlines():
            keyword, _, value = (part.strip() for part in line.strip().partition(" "))
            if keyword.lower() == "newmtl":
                name = value
                materials.setdefault(name, Material(GREY))
            elif name not in materials:
                continue
            elif keyword.lower() == "kd" and (color := DIFFUSE.match(value)):
                channels = np.array(color[0].replace(",", ".").split(), float)
                materials[name].color = tuple(to_bytes(channels).tolist())
            elif keyword.lower() in COLOR_MAPS and (name in wanted or len(wanted) == 1):
                reference = TEXTURE_OPTIONS.sub("", value, count=1)
                maps.setdefault(name, {})[keyword.lower()] = reference, library
    textures: dict[tuple[str, str], Texture | None] = {}
    for name, given in maps.items():
        source = next(given[keyword] for keyword in COLOR_MAPS if keyword in given)
        if source not in textures:
            textures[source] = load_texture(bundle, *source, notices)
        if textures[source]:  # scanners write any Kd beside a photograph, even black
            materials[name] = Material(WHITE, textures[source])
    return materials


def write_obj(stem: str, surface: Surface, library: str = "") -> Iterator[tuple[str, bytes]]:
    """File names and their contents. A name repeats for each further piece of a long file.

    `library` is the stem of a material file that several meshes share, and that is written apart.
    """
    mesh, name = surface.mesh, f"{stem}.obj"
    if not library:
        yield from write_materials(stem, surface.shown_materials())
    yield name, f"mtllib {library or stem}.mtl\n".encode()
    colors = None if mesh.colors is None or surface.textured_faces().all() else surface.vertex_rgba()[:, :3]
    for start in range(0, len(mesh.vertices), BLOCK_ROWS):
        rows = mesh.vertices[start : start + BLOCK_ROWS]
        if colors is not None:
            rows = np.column_stack([rows, (colors[start : start + BLOCK_ROWS] / 255).round(3)])
        yield name, format_rows(b"v ", rows)
    corners, separators = mesh.faces + 1, b" "
    if surface.uv is not None and surface.textured:
        distinct, numbers = np.unique(surface.uv.astype(np.float32).view(np.uint64), return_inverse=True)
        uv = distinct.view(np.float32).reshape(-1, 2).astype(np.float64).round(7)
        for start in range(0, len(uv), BLOCK_ROWS):
            yield name, format_rows(b"vt ", uv[start : start + BLOCK_ROWS])
        corners, separators = np.stack([corners, numbers.reshape(-1, 3) + 1], axis=2).reshape(-1, 6), b"/ "
    materials = np.zeros(len(corners), int) if surface.face_materials is None else surface.face_materials
    starts = np.union1d(np.flatnonzero(np.diff(materials)) + 1, np.arange(0, len(corners), BLOCK_ROWS))
    for start, end in pairwise([*starts.tolist(), len(corners)]):
        yield (
            name,
            b"usemtl material%04d\n" % materials[start] + format_rows(b"f ", corners[start:end], separators),
        )


def write_materials(stem: str, materials: list[Material]) -> Iterator[tuple[str, bytes]]:
    materials = materials or [Material(GREY)]
    textures = dict.fromkeys(material.texture for material in materials if material.texture)
    names = {texture: f"{stem}-tex{i:04d}.{texture.extension}" for i, texture in enumerate(textures)}
    for texture, name in names.items():
        yield name, texture.data
    lines = []
    for i, material in enumerate(materials):
        lines += [
            f"newmtl material{i:04d}",
            "Kd " + " ".join(f"{value / 255:.4f}" for value in material.color),
        ]
        lines += [f"map_Kd {names[material.texture]}", ""] if material.texture else [""]
    yield f"{stem}.mtl", "\n".join(lines).encode()
