"""Removes the metadata of a JPEG or PNG without encoding its pixels again."""

PNG_SIGNATURE, JPEG_SIGNATURE = b"\x89PNG\r\n\x1a\n", b"\xff\xd8"
PNG_METADATA = (b"eXIf", b"tEXt", b"zTXt", b"iTXt")
JPEG_METADATA = (0xE1, 0xED, 0xFE)  # EXIF or XMP, IPTC, and comments
START_OF_SCAN = 0xDA


def without_metadata(data: bytes) -> bytes:
    """Anything else is returned as it is."""
    pieces, kept_from = [], 0
    for start, end in _png_metadata(data) if data.startswith(PNG_SIGNATURE) else _jpeg_metadata(data):
        pieces.append(data[kept_from:start])
        kept_from = end
    return b"".join([*pieces, data[kept_from:]])


def _png_metadata(data: bytes) -> list[tuple[int, int]]:
    spans, start = [], len(PNG_SIGNATURE)
    while start < len(data):
        end = start + 12 + int.from_bytes(data[start : start + 4])  # length, type, content, checksum
        if data[start + 4 : start + 8] in PNG_METADATA:
            spans.append((start, end))
        start = end
    return spans


def _jpeg_metadata(data: bytes) -> list[tuple[int, int]]:
    if not data.startswith(JPEG_SIGNATURE):
        return []
    spans, start = [], len(JPEG_SIGNATURE)
    while start + 4 <= len(data) and data[start] == 0xFF and (marker := data[start + 1]) != START_OF_SCAN:
        is_padding = marker == 0xFF
        end = start + (1 if is_padding else 2 + int.from_bytes(data[start + 2 : start + 4]))
        if marker in JPEG_METADATA:
            spans.append((start, end))
        start = end
    return spans
