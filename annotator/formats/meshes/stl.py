"""STL, text or binary."""

import re

import numpy as np

from annotator.geometry.mesh.topology import weld

from ..bundle import Bundle
from ..errors import FormatError, check_size, cut_short
from ..surface import Surface, checked_mesh
from ..text import parse_numbers, plain_lines

FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
HEADER = 84


def is_stl(start: bytes, size: int) -> bool:
    return _is_text(start) or size == HEADER + FACET.itemsize * _declared_count(start)


def read_stl(bundle: Bundle, file: str) -> Surface:
    start, size = bundle.read(file, 1024), bundle.members[file].size
    count = _declared_count(start)
    # Binary files often start with "solid" too, so the length decides.
    if size != HEADER + FACET.itemsize * count and _is_text(start):
        corners = _text_corners(file, plain_lines(file, bundle.read(file)).lower())
    elif size < HEADER + FACET.itemsize * count:
        raise FormatError(file, "the file is cut short (truncated), or is not STL. Copy or export it again.")
    else:
        check_size(file, count)
        corners = np.frombuffer(bundle.read(file), FACET, count, HEADER)["corners"].astype(np.float64)
    corners = corners.reshape(-1, 3)
    first = weld(corners)
    kept = first == np.arange(len(first))
    faces = (np.cumsum(kept, dtype=np.int32) - 1)[first].reshape(-1, 3)
    return Surface(checked_mesh(file, corners[kept], faces, None))


def _declared_count(start: bytes) -> int:
    return int.from_bytes(start[80:HEADER], "little")


def _is_text(start: bytes) -> bool:
    return b"\0" not in start and bool(re.match(rb"(\xef\xbb\xbf)?\s*solid\b", start, re.IGNORECASE))


def _text_corners(file: str, text: bytes) -> np.ndarray:
    facets = text.count(b"endfacet")
    check_size(file, facets)
    if text.rfind(b"endsolid") < text.rfind(b"endfacet") or b"endsolid" not in text:
        raise cut_short(file)
    body = re.sub(rb"solid[^\n]*", b"", text)
    numbers = parse_numbers(file, b" ".join(re.findall(rb"vertex( [^\n]*)", body)))
    if len(numbers) != 9 * facets:
        raise FormatError(file, "a facet does not have three vertices of three numbers each.")
    return numbers
