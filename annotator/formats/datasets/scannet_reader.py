"""Reads a scan in ScanNet's layout."""

import re
from collections import Counter
from typing import Annotated

import msgspec
import numpy as np

from ..annotation import Alignment, Annotation, Label, ScanData, Source
from ..bundle import Bundle
from ..errors import FormatError
from ..meshes.readers import read_mesh, stem_of
from ..surface import Surface
from ..text import decode_text, parse_numbers
from .multiscan_reader import MAX_LABELS, read_json
from .scannet import MESH, category_of

MAX_TEXT = 1 << 16
Id = Annotated[int, msgspec.Meta(ge=-1, lt=2**62)]


class Segments(msgspec.Struct, rename="camel"):
    seg_indices: list[Id]


class Group(msgspec.Struct):
    label: str
    segments: list[Id]
    category: str | None = None  # Joinery's own name, where the label is ScanNet's nearest


class Aggregation(msgspec.Struct, rename="camel"):
    seg_groups: Annotated[list[Group], msgspec.Meta(max_length=MAX_LABELS)]


def scannet_companions(bundle: Bundle, ply: str) -> dict[str, str] | None:
    """The files that make a PLY a ScanNet scan, and the scan's other meshes, which are left out.

    The scans of ScanNet's test set have no aggregation, so the PLY's name alone is enough.
    """
    stem = stem_of(ply)
    scan = stem.removesuffix(MESH)
    wanted = {"aggregation": f"{scan}.aggregation.json", "segments": f"{stem}.0.010000.segs.json"}
    wanted |= {"facts": f"{scan}.txt", "painted": f"{stem}.labels.ply", "dense": f"{scan}_vh_clean.ply"}
    found = {role: name for role, path in wanted.items() if (name := bundle.find(path, ply))}
    is_scannet = stem != scan or ("aggregation" in found and not stem.endswith("_vh_clean"))
    return found if is_scannet else None


def read_scannet(bundle: Bundle, ply: str, files: dict[str, str]) -> ScanData:
    surface, stem = read_mesh(bundle, ply), stem_of(ply)
    scan = ScanData(stem.removesuffix(MESH), surface, upright_metres=True)
    if "aggregation" in files:
        if "segments" not in files:
            cause = f"its objects are made of segments, but {stem}.0.010000.segs.json did not come with it."
            raise FormatError(files["aggregation"], cause)
        scan.annotation = _read_annotation(bundle, files["aggregation"], files["segments"], surface)
    if "facts" in files:
        facts = _read_facts(bundle, files["facts"])
        matrix = _placement(files["facts"], facts)
        scan.surface, scan.alignment = surface.transformed(matrix), Alignment(np.linalg.inv(matrix))
        scan.room_type = "".join(filter(str.isprintable, facts.get("scenetype", "")))
    return scan


def _read_facts(bundle: Bundle, file: str) -> dict[str, str]:
    """Lines of `key = value`, with the keys in lower case. A matrix may go on over further lines."""
    text = "\n".join(decode_text(bundle.read(file, MAX_TEXT)).splitlines())
    entries = re.findall(r"^[^\S\n]*(\w+)[^\S\n]*[=:](.*(?:\n[^\S\n]*[-+.\d].*)*)", text, re.MULTILINE)
    facts = {key.lower(): " ".join(value.split()) for key, value in entries}
    if "axisalignment" in text.lower() and "axisalignment" not in facts:
        raise FormatError(file, 'its axisAlignment must be a line such as "axisAlignment = 1 0 0 0 ...".')
    return facts


def _placement(file: str, facts: dict[str, str]) -> np.ndarray:
    """From the PLY's coordinates to the room's: its `axisAlignment`, and an export's `offset`."""
    matrix = np.eye(4)
    if "axisalignment" in facts:
        matrix = _numbers(file, "axisAlignment", facts["axisalignment"], 16).reshape(4, 4)
        rotation = matrix[:3, :3]
        is_rigid = np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02) and np.linalg.det(rotation) > 0
        if not is_rigid or not np.allclose(matrix[3], (0, 0, 0, 1), atol=1e-4):
            raise FormatError(file, "its axisAlignment must be a rotation and a translation, row by row.")
    if "offset" in facts:
        matrix[:3, 3] += _numbers(file, "offset", facts["offset"], 3)
    return matrix


def _numbers(file: str, key: str, text: str, count: int) -> np.ndarray:
    numbers = parse_numbers(file, text.encode())
    if len(numbers) != count or not (np.abs(numbers) < 1e15).all():
        raise FormatError(file, f"its {key} must be {count} finite numbers, but it has {len(numbers)}.")
    return numbers


def _read_annotation(bundle: Bundle, file: str, segments_file: str, surface: Surface) -> Annotation:
    """A face takes the object of two or more of its corners, or else that of its first."""
    segments = np.array(_read(bundle, segments_file, Segments).seg_indices, np.int64)
    if len(segments) != len(surface.mesh.vertices):
        counts = f"{len(segments):,} vertices, but the PLY has {len(surface.mesh.vertices):,}"
        raise FormatError(segments_file, f"it has segments for {counts}. The two do not match.")
    known, numbers = np.unique(segments, return_inverse=True)
    owners, counts_by_category = np.full(len(known), -1, np.int32), Counter[str]()
    labels: list[Label] = []
    seen = set()
    for group in _read(bundle, file, Aggregation).seg_groups:
        if (key := (group.label, frozenset(group.segments))) in seen:  # some files list each object twice
            continue
        seen.add(key)
        places = np.searchsorted(known, np.array(group.segments, np.int64)).clip(0, len(known) - 1)
        if (known[places] != group.segments).any():
            cause = f'"{group.label[:80]}" has a segment that {segments_file} lacks. The two do not match.'
            raise FormatError(file, cause)
        category = category_of(group.category or group.label)
        counts_by_category[category] += 1
        owners[places] = len(labels)
        source = Source(scannet_label=None if group.category else group.label[:200])
        labels.append(Label(category, counts_by_category[category], source=source))
    a, b, c = owners[numbers][surface.mesh.faces].T
    return Annotation(labels, np.where(b == c, b, a))


def _read[T](bundle: Bundle, file: str, shape: type[T]) -> T:
    try:
        return msgspec.convert(read_json(bundle, file), shape, strict=False)
    except msgspec.ValidationError as error:
        raise FormatError(file, f"it is not in ScanNet's layout: {error}.") from error
