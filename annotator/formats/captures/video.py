"""A capture's MP4 file."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..bundle import Bundle
from ..errors import MAX_STREAM_BYTES, FormatError
from .mp4 import PictureTrack, boxes


class Video:
    def __init__(self, bundle: Bundle, file: str) -> None:
        import cv2

        self._bundle, self.file = bundle, file
        with bundle.open(file, MAX_STREAM_BYTES) as stream:
            for _ in boxes(file, stream, 0, bundle.members[file].size):  # finds at once one that is cut off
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
                    raise FormatError(self.file, f"it is damaged after {done:,} frames. Send it again.")
                yield np.ascontiguousarray(picture[..., ::-1])

    def picture_track(self) -> Iterator[bytes]:
        """The file again, without sound, other tracks or metadata."""
        with self._bundle.open(self.file, MAX_STREAM_BYTES) as stream:
            yield from PictureTrack(self.file, stream, self._bundle.members[self.file].size).copy()

    @contextmanager
    def _decoder(self) -> Iterator[Any]:
        import cv2

        with self._bundle.open(self.file, MAX_STREAM_BYTES) as stream:
            source: Any = io.BufferedReader(stream)  # OpenCV takes no other kind of stream
            decoder = cv2.VideoCapture(source, cv2.CAP_FFMPEG, [])
            try:
                if not decoder.isOpened():
                    raise FormatError(self.file, "the video is cut short or damaged. Send it again.")
                decoder.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)  # the cameras describe the sensor's picture
                yield decoder
            finally:
                decoder.release()
