"""The Point Cloud Library's PCD, as text, binary or compressed."""

import io
import re
import struct
from pathlib import Path
from typing import Any

import numpy as np

from ..bundle import Bundle
from ..errors import MAX_BYTES, FormatError, cut_short, library_errors, require
from ..text import decode_text, plain_lines
from .cloud import Cloud, Container, Marks, blanked, check_count, greys

MAX_HEADER, MAX_COLUMNS = 1 << 16, 2000


def _load(bundle: Bundle, file: str) -> tuple[Any, dict[str, np.ndarray]]:
    """Its header, and its columns but for the padding."""
    require("pypcd4", file)
    from pypcd4 import Encoding, MetaData, PointCloud

    data = bundle.read(file)
    end = re.search(rb"(?m)^DATA[ \t]+\w+[ \t]*\r?\n", data[:MAX_HEADER])
    if end is None:
        raise FormatError(file, "it is cut short, or is no PCD file: its header has no DATA line.")
    with library_errors(file, "PCD"):
        header = MetaData.parse_header(decode_text(plain_lines(file, data[: end.end()])).splitlines())
        check_count(file, header.points)
        if (
            sum(header.count) > MAX_COLUMNS
            or header.points * (dtype := header.build_dtype()).itemsize > MAX_BYTES
        ):
            raise FormatError(file, "it unpacks to more than the limit of 2 GB. Thin or split it.")
        if header.data == Encoding.ASCII:  # pypcd4 would take only single spaces between the numbers
            rows = np.loadtxt(io.BytesIO(data[end.end() :]), dtype, ndmin=1)
        elif header.data != Encoding.BINARY and (
            struct.unpack_from("<I", data, end.end() + 4)[0] != header.points * dtype.itemsize
        ):
            raise FormatError(file, "its compressed data is not of the size that its header gives.")
        else:
            rows = PointCloud.from_fileobj(io.BytesIO(data)).pc_data  # type: ignore[arg-type]
    if len(rows) < header.points:
        raise cut_short(file)
    return header, {name: rows[name] for name in dtype.names or () if not name.startswith("#")}


def _read(bundle: Bundle, file: str) -> Cloud:
    _, columns = _load(bundle, file)

    def stack(*names: str) -> np.ndarray | None:
        return np.stack([columns[name] for name in names], axis=1) if {*names} <= columns.keys() else None

    points = stack("x", "y", "z")
    if points is None:
        raise FormatError(file, "its points have no x, y and z.")
    cloud = Cloud(points.astype(np.float64), None, stack("normal_x", "normal_y", "normal_z"), columns)
    packed = columns.get("rgb", columns.get("rgba"))
    if packed is not None and packed.itemsize == 4:  # four bytes, often declared as a float: B, G, R and A
        cloud.colors = np.ascontiguousarray(packed).view(np.uint8).reshape(-1, 4)[:, 2::-1]
    elif "intensity" in columns:
        cloud.colors = greys(columns["intensity"])
    return cloud


def _write(bundle: Bundle, file: str, marks: Marks, path: Path) -> None:
    header, columns = _load(bundle, file)
    from pypcd4 import PointCloud

    columns = {name: blanked(name, each, marks.is_private) for name, each in columns.items()} | marks.ids
    types = [each.dtype for each in columns.values()]
    cloud = PointCloud.from_points(list(columns.values()), list(columns), types)
    cloud.metadata = cloud.metadata.derive(
        width=header.width, height=header.height, viewpoint=header.viewpoint
    )
    cloud.save(path)


PCD = Container(_read, _write)
