"""A capture's MP4 file."""

import io
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from ..bundle import Bundle
from ..errors import MAX_STREAM_BYTES, FormatError, cut_short

PIECE = 1 << 22
HOLDERS = (b"moov", b"trak")
# What plays the video. Any other box may hold a place or a device's name.
NEEDED = (b"ftyp", b"mdat", b"mvhd", b"mvex", b"moof", b"tkhd", b"edts", b"mdia", *HOLDERS)


class Video:
    def __init__(self, bundle: Bundle, file: str) -> None:
        import cv2

        self._bundle, self._file = bundle, file
        with bundle.open(file, MAX_STREAM_BYTES) as stream:
            for _ in self._boxes(stream, bundle.members[file].size):  # finds at once a file that is cut off
                pass
        with self._decoder() as decoder:
            facts = (cv2.CAP_PROP_FRAME_COUNT, cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
            self.count, width, height = (int(decoder.get(each)) for each in facts)
        self.size = width, height

    def frames(self, numbers: Sequence[int]) -> Iterator[np.ndarray]:
        """It decodes them all: seeking goes by time, and a phone's frames are not evenly spaced."""
        with self._decoder() as decoder:
            done = 0
            for number in numbers:
                while done <= number and decoder.grab():
                    done += 1
                picture = decoder.retrieve()[1] if done > number else None
                if picture is None or picture.shape[1::-1] != self.size:
                    raise FormatError(self._file, f"it is damaged after {done:,} frames. Send it again.")
                yield np.ascontiguousarray(picture[..., ::-1])

    def without_metadata(self) -> Iterator[bytes]:
        """Boxes are blanked, not removed, so that the positions in the file's index stay right."""
        with self._bundle.open(self._file, MAX_STREAM_BYTES) as stream:
            for kind, header, length in self._boxes(stream, self._bundle.members[self._file].size):
                yield header if kind in NEEDED else header[:4] + b"free" + header[8:]
                for start in range(0, 0 if kind in HOLDERS else length, PIECE):
                    size = min(PIECE, length - start)
                    yield stream.read(size) if kind in NEEDED else bytes(size)

    def _boxes(self, stream: IO[bytes], end: int) -> Iterator[tuple[bytes, bytes, int]]:
        """Each box's kind, header and length, with the stream at its content. Holders are entered."""
        while (start := stream.tell()) + 8 <= end:
            header = stream.read(8)
            size, kind = struct.unpack(">I4s", header)
            if start == 0 and kind != b"ftyp":
                raise FormatError(self._file, "it is not an MP4 video.")
            if size == 1:
                header += stream.read(8)
                size = int.from_bytes(header[8:])
            size = size or end - start
            if not len(header) <= size <= end - start:
                raise cut_short(self._file)
            yield kind, header, size - len(header)
            stream.seek(start + (len(header) if kind in HOLDERS else size))

    @contextmanager
    def _decoder(self) -> Iterator[Any]:
        import cv2

        with self._bundle.open(self._file, MAX_STREAM_BYTES) as stream:
            source: Any = io.BufferedReader(stream)  # OpenCV takes no other kind of stream
            decoder = cv2.VideoCapture(source, cv2.CAP_FFMPEG, [])
            try:
                if not decoder.isOpened():
                    raise FormatError(self._file, "the video is cut short or damaged. Send it again.")
                decoder.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)  # the cameras describe the sensor's picture
                yield decoder
            finally:
                decoder.release()
