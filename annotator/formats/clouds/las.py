"""LAS, and its compressed form LAZ."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np

from ..bundle import Bundle
from ..errors import FormatError, cut_short, library_errors
from ..surface import to_bytes
from .cloud import CHUNK, Cloud, Container, Marks, blanked, check_count, greys

RGB = ("red", "green", "blue")
LINEAR_UNITS, VERTICAL_UNITS = 3076, 4099  # GeoTIFF's keys
METRES = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}  # by GeoTIFF's code: the metre, and two kinds of foot


@contextmanager
def _opened(bundle: Bundle, file: str) -> Iterator[Any]:
    import laspy

    with bundle.open(file) as stream, library_errors(file, "LAS"):
        reader = laspy.open(stream, closefd=False)
        check_count(file, reader.header.point_count)
        yield reader


def _read(bundle: Bundle, file: str) -> Cloud:
    with _opened(bundle, file) as reader:
        header, done = reader.header, 0
        looks = RGB if "red" in header.point_format.dimension_names else ()
        points = np.empty((header.point_count, 3))
        pieces: dict[str, list[np.ndarray]] = {
            name: [] for name in (*looks, "intensity", *header.point_format.extra_dimension_names)
        }
        for chunk in reader.chunk_iterator(CHUNK):
            points[done : (done := done + len(chunk))] = np.column_stack([chunk.x, chunk.y, chunk.z])
            for name, each in pieces.items():
                each.append(np.array(chunk[name]))
    if done < len(points):
        raise cut_short(file)
    fields = {name: np.concatenate(pieces.pop(name)) for name in list(pieces)}
    cloud = Cloud(points, fields=fields, declared_up="+z", in_metres=True)
    colors = np.stack([fields.pop(name) for name in looks], axis=1) if looks else None
    cloud.colors = to_bytes(colors) if colors is not None and colors.any() else greys(fields.pop("intensity"))
    units = _metres_per_unit(header)
    if (units != 1).any():
        points *= units
        cloud.notices.append("Its coordinates are in feet, and are converted to metres.")
    if (
        header.scales[0] < 1e-5
        and max((header.maxs - header.mins)[:2]) < 0.01 * (header.maxs - header.mins)[2]
    ):
        raise FormatError(file, "its coordinates are degrees. Project it to a system in metres, such as UTM.")
    return cloud


def _metres_per_unit(header: Any) -> np.ndarray:
    """Along X, Y and Z."""
    records = [*header.vlrs, *(header.evlrs or ())]
    keys = {key.id: key.value_offset for each in records for key in getattr(each, "geo_keys", ())}
    text = " ".join(getattr(each, "string", "") for each in records)
    # In well-known text, the projection's unit follows the angle's, and the height's unit comes last.
    lengths = [
        float(each)
        for each in re.findall(r'(?i)UNIT\["[^"]*(?:metre|meter|foot|feet)[^"]*",\s*([0-9]\.?[0-9]*)', text)
    ]
    across = METRES.get(
        keys.get(LINEAR_UNITS, 0), lengths[-1 - ("VERT" in text and len(lengths) > 1)] if lengths else 1
    )
    return np.array(
        [across, across, METRES.get(keys.get(VERTICAL_UNITS, 0), lengths[-1] if lengths else across)]
    )


def _write(bundle: Bundle, file: str, marks: Marks, path: Path) -> None:
    import laspy

    with _opened(bundle, file) as reader:
        header, done = deepcopy(reader.header), 0
        header.evlrs = None
        header.vlrs = _without_copc(header.vlrs)
        header.remove_extra_dims(
            [name for name in header.point_format.extra_dimension_names if name in marks.ids]
        )
        header.add_extra_dims([laspy.ExtraBytesParams(name, np.uint16) for name in marks.ids])
        with laspy.open(path, "w", header=header, do_compress=reader.header.are_points_compressed) as writer:
            for chunk in reader.chunk_iterator(CHUNK):
                rows = slice(done, done := done + len(chunk))
                labelled = laspy.ScaleAwarePointRecord.zeros(len(chunk), header=header)
                for name in chunk.array.dtype.names:
                    labelled.array[name] = blanked(name, chunk.array[name], marks.is_private[rows])
                for name, ids in marks.ids.items():
                    labelled.array[name] = ids[rows]
                writer.write_points(labelled)
            if extended := _without_copc(reader.header.evlrs or []):
                writer.write_evlrs(extended)


def _without_copc(records: list[Any]) -> Any:
    """Its index holds places in the old file, so the copy is plain LAZ."""
    from laspy.vlrs.vlrlist import VLRList

    return VLRList(each for each in records if each.user_id != "copc")


LAS = Container(_read, _write)
