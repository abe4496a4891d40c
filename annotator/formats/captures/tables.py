"""The matrices, poses and JSON in a capture's text files."""

import re
from typing import Any

import msgspec
import numpy as np

from ..bundle import Bundle
from ..datasets.multiscan_reader import read_json
from ..errors import FormatError
from ..text import decode_text, parse_numbers

POSES, INTRINSICS = ((4, 4), (3, 4)), ((4, 4), (3, 4), (3, 3))  # the shapes that are read
MAX_MATRIX_BYTES, MAX_TABLE_BYTES = 1 << 16, 64 << 20
FROM_OPENGL = np.array([1, -1, -1, 1])  # multiplies a pose, to give it OpenCV's axes
Y_UP = np.array([0.0, 1.0, 0.0])


def read_lines(bundle: Bundle, file: str, most: int = MAX_TABLE_BYTES) -> list[str]:
    """Without comments and blank lines."""
    if bundle.members[file].size > most:
        raise FormatError(file, f"it is larger than the limit of {most >> 10:,} kB.")
    lines = (line.strip() for line in decode_text(bundle.read(file)).splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def numbers_in(file: str, lines: list[str], separator: str = " ") -> np.ndarray:
    # Programs built on Windows write infinity and NaN as -1.#INF and -nan(ind).
    text = re.sub(r"(?<!\S)\S*?(?:\.#|nan\()\S*", "nan", " ".join(lines).replace(separator, " "))
    return parse_numbers(file, " ".join(text.split()).encode())


def read_matrix(
    bundle: Bundle, file: str, shapes: tuple[tuple[int, int], ...] = POSES, separator: str = " "
) -> np.ndarray:
    """As 4x4, filled up from the identity."""
    numbers = numbers_in(file, read_lines(bundle, file, MAX_MATRIX_BYTES), separator)
    for rows, columns in shapes:
        if len(numbers) == rows * columns:
            matrix = np.eye(4)
            matrix[:rows, :columns] = numbers.reshape(rows, columns)
            return matrix
    raise FormatError(file, f"it has {len(numbers)} numbers, where a 4 by 4 matrix should be.")


def read_intrinsic(bundle: Bundle, file: str, separator: str = " ") -> np.ndarray:
    return read_matrix(bundle, file, INTRINSICS, separator)[:3, :3]


def poses_from(positions: np.ndarray, quaternions: np.ndarray) -> np.ndarray:
    """The quaternions are x, y, z, w. One that is no rotation gives a pose of NaN."""
    from scipy.spatial.transform import Rotation

    poses = np.tile(np.eye(4), (len(positions), 1, 1))
    is_real = np.abs(np.linalg.norm(quaternions, axis=1) - 1) < 0.01
    poses[is_real, :3, :3] = Rotation.from_quat(quaternions[is_real]).as_matrix()
    poses[:, :3, 3] = positions
    poses[~is_real] = np.nan
    return poses


def read_struct[T](bundle: Bundle, file: str, shape: type[T], maker: str) -> T:
    return as_struct(file, read_json(bundle, file), shape, maker)


def as_struct[T](file: str, raw: Any, shape: type[T], maker: str) -> T:
    try:
        return msgspec.convert(raw, shape, strict=False)
    except msgspec.ValidationError as error:
        raise FormatError(file, f"it is not as {maker} writes it: {error}.") from error
