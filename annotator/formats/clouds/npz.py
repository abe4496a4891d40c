"""A scan in Joinery's own `points` export."""

import io
from pathlib import Path

import numpy as np

from ..bundle import Bundle
from ..errors import FormatError, library_errors
from ..surface import to_bytes
from .cloud import Cloud, Container, Marks, blanked, check_count


def _load(bundle: Bundle, file: str) -> dict[str, np.ndarray]:
    with library_errors(file, "NPZ"):
        arrays = dict(np.load(io.BytesIO(bundle.read_zipped(file))))
    if "points" not in arrays or arrays["points"].shape[1:] != (3,) or arrays["points"].dtype.kind != "f":
        raise FormatError(file, 'it has no array "points" with three columns of floats.')
    check_count(file, len(arrays["points"]))
    return arrays


def _read(bundle: Bundle, file: str) -> Cloud:
    arrays = _load(bundle, file)
    points = arrays["points"].astype(np.float64) + arrays.get("offset", 0)
    colors, normals = (
        arrays[name] if name in arrays and arrays[name].shape == points.shape else None
        for name in ("colors", "normals")
    )
    fields = {name: each for name, each in arrays.items() if each.shape == (len(points),)}
    cloud = Cloud(points, None if colors is None else to_bytes(colors), normals, fields)
    if "offset" in arrays:
        cloud.declared_up, cloud.in_metres = "+z", True
    return cloud


def _write(bundle: Bundle, file: str, marks: Marks, path: Path) -> None:
    arrays = _load(bundle, file)
    rows = marks.is_private.shape
    own = {
        name: blanked(name, each, marks.is_private) for name, each in arrays.items() if each.shape[:1] == rows
    }
    with path.open("wb") as stream:
        np.savez(stream, allow_pickle=False, **arrays | own | marks.ids)


NPZ = Container(_read, _write)
