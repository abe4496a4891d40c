"""The files of the IKEA-Manual dataset."""

import colorsys
import io
import json
import re
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
from PIL import Image

from annotator.geometry import Mesh
from annotator.geometry.assembly.plans import Tree
from annotator.geometry.drawings.strokes import Strokes, flatten

from ..errors import FormatError
from ..pages import svg
from ..pages.pdf import MAX_SIDE
from ..text import format_rows

INDEX = "main_data.json"
EXTRAS = "scale_and_fittings.json"  # Joinery's addition, for what the index has no place for
MAX_PARTS, MAX_STEPS, MAX_FITTINGS = 500, 200, 2000
PieceName = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,4}(,[0-9]{1,4})*\Z")]
Side = Annotated[int, msgspec.Meta(ge=1, le=MAX_SIDE)]
Row3 = tuple[float, float, float]
Row4 = tuple[float, float, float, float]
Intrinsic = tuple[Row3, Row3, Row3]
Extrinsic = tuple[Row4, Row4, Row4, Row4]
Length = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
MetresPerUnit = Annotated[float, msgspec.Meta(ge=1e-9, le=1e9)]
FittingKind = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*[^\x00\s][^\x00]*\Z", max_length=80)]
FittingCount = Annotated[int, msgspec.Meta(ge=1, le=999)]
Places = Annotated[list[tuple[Length, Length, Length]], msgspec.Meta(max_length=999)]
STYLE = (
    "fill:none;stroke:{};stroke-width:{:.6g};stroke-linecap:round;stroke-linejoin:round;"
    "stroke-miterlimit:10;stroke-dasharray:none;stroke-opacity:1;visibility:visible"
)


class Rle(msgspec.Struct):
    size: tuple[Side, Side]
    counts: str


class Step(msgspec.Struct):
    parts: list[PieceName]
    connections: list[tuple[str, str]]
    page_id: int
    step_id: int
    masks: list[Rle]
    intrinsics: list[Intrinsic]
    extrinsics: list[Extrinsic]
    part_segmentation_split: str = "train"
    step_id_global: int = 0

    def __post_init__(self) -> None:
        if not len(self.parts) == len(self.masks) == len(self.intrinsics) == len(self.extrinsics):
            raise ValueError("a step needs a mask and a camera for each of its parts")
        if len({mask.size for mask in self.masks}) > 1:
            raise ValueError("a step's masks differ in size")
        if {end for pair in self.connections for end in pair} - set(self.parts):
            raise ValueError("a step connects something that is not among its parts")


class Entry(msgspec.Struct):
    """One object. The fields are in the file's order."""

    category: str
    name: str
    steps: Annotated[list[Step], msgspec.Meta(max_length=MAX_STEPS)]
    connection_relation: list[tuple[int, int]]
    geometric_equivalence_relation: dict[PieceName, list[PieceName]]
    assembly_tree: Tree
    parts_ct: Annotated[int, msgspec.Meta(ge=1, le=MAX_PARTS)]

    def __post_init__(self) -> None:
        names = [name for step in self.steps for name in step.parts]
        names += [
            name for key, twins in self.geometric_equivalence_relation.items() for name in (key, *twins)
        ]
        used = [
            *(i for name in names for i in indices_in(name)),
            *(i for pair in self.connection_relation for i in pair),
        ]
        if not all(0 <= index < self.parts_ct for index in used):
            raise ValueError(f"it names a part that is not among its {self.parts_ct}")


class Fitting(msgspec.Struct):
    step_id: int
    parts: tuple[int, int]
    kind: FittingKind
    count: FittingCount
    places: Places


class Extras(msgspec.Struct):
    """Of one object. Units and places are those of its OBJ files."""

    metres_per_unit: MetresPerUnit | None = None
    is_guessed: bool = False
    fittings: Annotated[list[Fitting], msgspec.Meta(max_length=MAX_FITTINGS)] = []


def read_extras(file: str, data: bytes) -> dict[str, Extras]:
    """By CATEGORY/NAME."""
    try:
        return msgspec.convert(json.loads(data), dict[str, Extras])
    except (ValueError, RecursionError) as error:
        raise FormatError(file, f"it is not a table of objects' scales and fittings ({error}).") from error


def read_index(file: str, data: bytes) -> list[Entry | FormatError]:
    try:
        objects = msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=list[dict[str, Any]])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FormatError(file, f"it is not a list of IKEA-Manual objects in UTF-8 ({error}).") from error
    entries: list[Entry | FormatError] = []
    for each in objects:
        try:
            entries.append(msgspec.convert(each, Entry))
        except msgspec.ValidationError as error:
            entries.append(
                FormatError(file, f"{each.get('category')}/{each.get('name')} is not valid: {error}.")
            )
    return entries


def indices_in(piece: str) -> list[int]:
    return [int(index) for index in piece.split(",")]


def piece_name(indices: list[int]) -> str:
    return ",".join(sorted(map(str, indices)))


def encode_mask(mask: np.ndarray) -> Rle:
    from pycocotools import mask as coco

    return Rle(mask.shape, coco.encode(np.asfortranarray(mask, np.uint8))["counts"].decode())


def decode_mask(file: str, rle: Rle) -> np.ndarray:
    """By hand, since pycocotools trusts the counts and would write past its buffer."""
    counts: list[int] = []
    value = shift = 0
    for code in rle.counts.encode():
        value |= ((code - 48) & 31) << shift
        shift += 5
        if not (code - 48) & 32 or shift > 40:
            value -= (1 << shift) * bool((code - 48) & 16)
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    height, width = rle.size
    if sum(counts) != height * width or min(counts) < 0:
        raise FormatError(file, "a mask's run lengths do not add up to its size.")
    return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(width, height).T


def hue(position: int) -> np.ndarray:
    return np.array(colorsys.hsv_to_rgb(position * 137.508 % 360 / 360, 1, 1)) * 255


def stroke_color(position: int) -> str:
    code = "#" + bytes(np.floor(hue(position) + 0.5).astype(np.uint8)).hex()
    return {"#ff0000": "red", "#ff5500": "#f50"}.get(code, code)


def write_mask_picture(masks: np.ndarray, count: int) -> bytes:
    """`masks` holds each pixel's position in the step, plus one."""
    picture = Image.fromarray(masks.astype(np.uint8), "P")
    picture.putpalette(bytes(np.array([(0, 0, 0), *map(hue, range(count))]).astype(np.uint8)))
    out = io.BytesIO()
    picture.convert("RGB").save(out, "PNG", compress_level=3)
    return out.getvalue()


def write_part(mesh: Mesh) -> bytes:
    return format_rows(b"v ", mesh.vertices) + format_rows(b"f ", mesh.faces + 1)


@dataclass
class LineSeg:
    size: tuple[float, float]
    strokes: Strokes
    positions: np.ndarray  # for each path, which of the step's colours it has
    texts: list[str]  # for each path, its `d` as written, or "" where that cannot be reused


def read_line_seg(file: str, data: bytes, count: int) -> LineSeg:
    from svgelements import Color, Shape

    drawing = svg.parse(file, data)
    shapes = [
        each
        for each in drawing.elements()
        if isinstance(each, Shape) and each.stroke is not None and each.stroke.value is not None
    ]
    outlines = [list(svg.nodes_of(shape)) for shape in shapes]
    table = np.array([node for outline in outlines for node in outline]).reshape(-1, 3)
    paths = np.repeat(np.arange(len(shapes)), [len(outline) for outline in outlines])
    widths = np.array([shape.implicit_stroke_width or 0 for shape in shapes])
    known, used = (
        np.array([(each.red, each.green, each.blue) for each in colors]).reshape(-1, 3)
        for colors in ([Color(stroke_color(i)) for i in range(count)], [shape.stroke for shape in shapes])
    )
    texts = [shape.values.get("d", "") if shape.transform.is_identity() else "" for shape in shapes]
    return LineSeg(
        (float(drawing.width), float(drawing.height)),
        flatten(table[:, 0], table[:, 1:], paths, widths),
        np.abs(used[:, None] - known).sum(axis=2).argmin(axis=1),
        [text if re.fullmatch(r"[-+.,\w ]*", text, re.ASCII) else "" for text in texts],
    )


def write_line_seg(
    size: tuple[float, float], strokes: Strokes, positions: np.ndarray, texts: list[str]
) -> bytes:
    """`positions` holds each bit's piece, plus one. A whole path is written with its text, if it has one."""
    import cv2

    breaks = np.union1d(np.flatnonzero(np.diff(positions)) + 1, strokes.starts)
    stretches: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for first, end in zip(breaks[:-1].tolist(), breaks[1:].tolist(), strict=True):
        if positions[first]:
            stretches.setdefault((strokes.paths[strokes.owners[first]], positions[first] - 1), []).append(
                (first, end)
            )
    lengths = np.bincount(strokes.paths, np.diff(strokes.starts))
    lines = []
    for (path, position), spans in stretches.items():
        text = texts[path] if path < len(texts) and sum(b - a for a, b in spans) == lengths[path] else ""
        for first, end in [] if text else spans:
            points = np.concatenate([strokes.points[first:end], strokes.ends[end - 1 : end]])
            # Straight stretches need only their ends. A closed figure would lose its start.
            halves = (points[: len(points) // 2 + 1], points[len(points) // 2 :])
            kept = np.concatenate([cv2.approxPolyDP(half, 0.01, False)[:, 0] for half in halves])
            text += "M" + "L".join(f"{x:.3f} {y:.3f}" for x, y in kept.tolist())
        style = STYLE.format(stroke_color(int(position)), strokes.widths[strokes.owners[spans[0][0]]] or 1)
        lines.append(f'<path d="{text}" style="{style}"/>')
    root = f'baseProfile="full" height="{size[1]:g}" preserveAspectRatio="xMinYMin meet" width="{size[0]:g}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {root} xml:space="preserve">{"".join(lines)}</svg>'.encode()
    )
