"""Arrays with a JSON header, in a form that the browser reads without copying."""

import json
import struct
from typing import Any

import numpy as np


def pack_arrays(header: dict[str, Any], **arrays: np.ndarray | None) -> bytes:
    """The header's length in four bytes, the header as JSON, then the arrays, each at a multiple of 8."""
    pieces: list[bytes | memoryview] = []
    places, offset = {}, 0
    for name, array in arrays.items():
        if array is not None:
            places[name] = {"type": array.dtype.name, "shape": array.shape, "offset": offset}
            pieces += [np.ascontiguousarray(array).data, bytes(-array.nbytes % 8)]
            offset += array.nbytes + -array.nbytes % 8
    text = json.dumps(header | {"arrays": places}).encode()
    text += b" " * (-(len(text) + 4) % 8)
    return b"".join([struct.pack("<I", len(text)), text, *pieces])


def unpack_arrays(data: bytes) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    start = 4 + struct.unpack_from("<I", data)[0]
    header = json.loads(data[4:start])
    places = header.pop("arrays").items()
    return header, {
        name: np.ndarray(at["shape"], at["type"], data, start + at["offset"]) for name, at in places
    }


def pack_segments(levels: list[np.ndarray]) -> bytes:
    """Each face's finest segment, then for each level the segment that holds each of the finest."""
    holders = np.zeros((len(levels), levels[0].max() + 1), "<u4")
    for holder, level in zip(holders, levels, strict=True):
        holder[levels[0]] = level
    return pack_arrays({}, finest=levels[0].astype("<u4"), levels=holders)
