"""The boxes of an MP4 file, and a copy of it that holds nothing but the picture."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

from ..errors import FormatError, cut_short

PIECE = 1 << 22
MAX_INDEX = 256 << 20
HOLDERS = (b"moov", b"trak")
# What plays the video. Any other box may hold a place or a device's name.
NEEDED = (b"ftyp", b"mdat", b"mvhd", b"mvex", b"moof", b"tkhd", b"edts", b"mdia", *HOLDERS)


@dataclass(frozen=True)
class Box:
    kind: bytes
    start: int
    content: int  # where its header ends
    end: int


def boxes(file: str, stream: IO[bytes], start: int, end: int) -> Iterator[Box]:
    """The boxes between two positions in the file, without the boxes inside them."""
    while start + 8 <= end:
        stream.seek(start)
        size, kind = struct.unpack(">I4s", stream.read(8))
        if start == 0 and kind != b"ftyp":
            raise FormatError(file, "it is not an MP4 video.")
        content = start + (16 if size == 1 else 8)
        size = int.from_bytes(stream.read(8)) if size == 1 else size or end - start
        if not content <= start + size <= end:
            raise cut_short(file)
        yield Box(kind, start, content, start + size)
        start += size


class PictureTrack:
    """The first video track. Others hold sound, motion sensors or positions."""

    def __init__(self, file: str, stream: IO[bytes], size: int) -> None:
        self._file, self._stream, self._whole = file, stream, Box(b"", 0, 0, size)
        tracks = self._find(self._whole, b"moov", b"trak")
        try:
            self._track = next(each for each in tracks if self._read(each, b"mdia", b"hdlr")[8:12] == b"vide")
            if not self._find(self._whole, b"moof"):
                self._chunks = self._chunk_spans()
            elif len(tracks) == 1:
                self._chunks = np.array([[0, size]])
            else:
                raise FormatError(file, "its sound or other tracks cannot be removed, as it is fragmented.")
        except (StopIteration, IndexError, ValueError, struct.error) as error:
            raise FormatError(file, "the index of its video track is damaged.") from error

    def copy(self) -> Iterator[bytes]:
        """The rest is blanked, not removed, so that the positions in the index stay right."""
        return self._copy(self._whole)

    def _copy(self, holder: Box) -> Iterator[bytes]:
        position = holder.content
        for box in boxes(self._file, self._stream, holder.content, holder.end):
            is_kept = box.kind in NEEDED and (box.kind != b"trak" or box == self._track)
            header = self._bytes(box.start, box.content)
            yield header if is_kept else header[:4] + b"free" + header[8:]
            if box == self._track or (box.kind == b"moov" and holder == self._whole):
                yield from self._copy(box)
            else:
                for start in range(box.content, box.end, PIECE):
                    end = min(start + PIECE, box.end)
                    copy = self._pictures if box.kind == b"mdat" else self._bytes
                    yield copy(start, end) if is_kept else bytes(end - start)
            position = box.end
        yield bytes(holder.end - position)

    def _pictures(self, start: int, end: int) -> bytes:
        data, kept = self._bytes(start, end), bytearray(end - start)
        spans = (self._chunks - start).clip(0, end - start)
        for first, last in spans[spans[:, 0] < spans[:, 1]].tolist():
            kept[first:last] = data[first:last]
        return bytes(kept)

    def _chunk_spans(self) -> np.ndarray:
        """Where each run of the track's samples starts and ends in the file."""
        table = self._find(self._track, b"mdia", b"minf", b"stbl")[0]
        kind, dtype = (b"co64", ">u8") if self._find(table, b"co64") else (b"stco", ">u4")
        starts = np.frombuffer(self._read(table, kind), dtype, offset=8).astype(np.int64)
        first_chunks, lengths, _ = np.frombuffer(self._read(table, b"stsc"), ">u4", offset=8).reshape(-1, 3).T
        counts = lengths[np.searchsorted(first_chunks, np.arange(len(starts)) + 1, "right") - 1].astype(
            np.int64
        )
        sizes = np.frombuffer(self._read(table, b"stsz"), ">u4", offset=4).astype(np.int64)
        if sizes[0]:  # all samples have this size
            return np.column_stack([starts, starts + counts * sizes[0]])
        bounds = np.append(0, np.cumsum(sizes[2:]))[np.append(0, np.cumsum(counts))]
        return np.column_stack([starts, starts + np.diff(bounds)])

    def _find(self, holder: Box, *path: bytes) -> list[Box]:
        found = [holder]
        for kind in path:
            inner = (box for each in found for box in boxes(self._file, self._stream, each.content, each.end))
            found = [box for box in inner if box.kind == kind]
        return found

    def _read(self, holder: Box, *path: bytes) -> bytes:
        box = self._find(holder, *path)[0]
        return self._bytes(box.content, min(box.end, box.content + MAX_INDEX))

    def _bytes(self, start: int, end: int) -> bytes:
        self._stream.seek(start)
        return self._stream.read(end - start)
