"""Unpacks Apple's LZFSE. The library sets no limit, so the blocks' sizes are added up first."""

import struct

from ..errors import FormatError

END, RAW, LZVN, COMPRESSED = b"bvx$", b"bvx-", b"bvxn", b"bvx2"
TWENTY_BITS = 2**20 - 1


def unpack(file: str, packed: bytes, most: int) -> bytes:
    import lzfse

    try:
        if _unpacked_size(packed) > most:
            raise FormatError(file, f"it unpacks to more than the limit of {most // 1024**2} MB a frame.")
        return lzfse.decompress(packed)
    except (lzfse.error, struct.error, ValueError) as error:
        raise FormatError(file, "it is cut short or damaged. Export it again.") from error


def _unpacked_size(packed: bytes) -> int:
    total = start = 0
    while (kind := packed[start : start + 4]) != END:
        (size,) = struct.unpack_from("<I", packed, start + 4)
        if kind == RAW:
            length = 8 + size
        elif kind == LZVN:
            length = 12 + struct.unpack_from("<I", packed, start + 8)[0]
        elif kind == COMPRESSED:
            literals, matches, header = struct.unpack_from("<QQI", packed, start + 8)
            length = header + (literals >> 20 & TWENTY_BITS) + (matches >> 40 & TWENTY_BITS)
        else:
            raise ValueError("no block starts here")
        if not (size and length):
            raise ValueError("an empty block")
        total, start = total + size, start + length
    return total
