"""What every reader of a point cloud returns, and what every writer adds."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from annotator.geometry.mesh.frames import Up

from ..bundle import Bundle
from ..errors import FormatError
from ..surface import GREY

MAX_POINTS = 50_000_000
CHUNK = 1 << 20  # points
# The fields that tell how a point looks. In a private point they are blanked.
LOOKS = re.compile(
    r"red|green|blue|^[rgb]$|rgb|colou?r|intensity|reflect|amplitude|^nir$|^f_(dc|rest)_", re.IGNORECASE
)


@dataclass
class Cloud:
    points: np.ndarray  # a row for each of the file's, in its order. One with no position is NaN.
    colors: np.ndarray | None = None
    normals: np.ndarray | None = None
    fields: Mapping[str, np.ndarray] = field(default_factory=dict)  # at least those that may hold ids
    solid: np.ndarray | None = None  # the points that make the surface, if not all do
    declared_up: Up | None = None
    in_metres: bool = False  # for certain
    notices: list[str] = field(default_factory=list)


@dataclass
class Marks:
    """A value for each point."""

    ids: dict[str, np.ndarray]  # of 16 bits, by the name of the field to add
    is_private: np.ndarray


@dataclass(frozen=True)
class Container:
    read: Callable[[Bundle, str], Cloud]
    write: Callable[[Bundle, str, Marks, Path], None]  # copies the file to the path, with the marks


def check_count(file: str, count: int) -> None:
    if count > MAX_POINTS:
        raise FormatError(file, f"it has more than the limit of {MAX_POINTS:,} points. Thin or split it.")
    if not count:
        raise FormatError(file, "it holds no geometry.")


def greys(intensities: np.ndarray) -> np.ndarray | None:
    """A laser's intensities as colours, since they show doors and signs that its geometry does not."""
    low, high = np.quantile(np.nan_to_num(intensities[:: 1 + len(intensities) // 100_000]), (0.01, 0.99))
    if not low < high:
        return None
    shares = (np.nan_to_num(intensities.astype(np.float32)) - np.float32(low)) / np.float32(high - low)
    return (40 + 200 * shares.clip(0, 1)).astype(np.uint8)[:, None].repeat(3, axis=1)


def blanked(name: str, values: np.ndarray, is_private: np.ndarray) -> np.ndarray:
    """Grey where the field is a byte of colour, and otherwise zero."""
    if not (LOOKS.search(name) and is_private.any()):
        return values
    values = np.array(values)
    values[is_private] = GREY[0] if values.dtype == np.uint8 else 0
    return values
