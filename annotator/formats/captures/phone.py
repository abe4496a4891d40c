"""What MultiScan's iOS and Android apps record."""

import codecs
import json
import zlib
from collections.abc import Generator, Iterator, Sequence
from itertools import repeat
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from annotator.core.text import counted
from annotator.geometry.reconstruction.cameras import Camera
from annotator.geometry.reconstruction.surplus_poses import match_poses

from ..bundle import Bundle
from ..datasets.multiscan_reader import read_json
from ..errors import MAX_STREAM_BYTES, FormatError
from .frames import (
    MAX_DEPTH_SIDE,
    MAX_PHOTO_SIDE,
    Frames,
    check_count,
    check_size,
    fits,
    pixels,
)
from .mp4 import PIECE
from .tables import FROM_OPENGL, Y_UP
from .video import Video

METADATA, CAMERAS, VIDEO, DEPTH, CONFIDENCE = ENDINGS = (
    ".json",
    ".jsonl",
    ".mp4",
    ".depth.zlib",
    ".confidence.zlib",
)
ARCORE_OUTLIERS = 0.15  # its depth is estimated from the video, not measured
MAX_LINE = 1 << 16
ROTATION_KEYS = {"quaternion", "rotationQuaternion", "euler_angles"}
FRAME_KEYS = {"timestamp", "exposure_duration", "intrinsics", "transform", *ROTATION_KEYS}


class Stream(msgspec.Struct, omit_defaults=True):
    number_of_frames: Annotated[int, msgspec.Meta(ge=0)]
    resolution: Annotated[list[int], msgspec.Meta(max_length=2)] | None = None  # height, width
    type: str | None = None
    encoding: str | None = None
    frequency: float | None = None
    file_extension: str | None = None
    intrinsics: list[float] | msgspec.UnsetType | None = msgspec.UNSET
    extrinsics: list[float] | msgspec.UnsetType | None = msgspec.UNSET


class Room(msgspec.Struct):
    type: str | None = None
    description: str | None = None


class Metadata(msgspec.Struct):
    """Only what is named here is read, so nothing else can reach an export."""

    streams: Annotated[list[Stream], msgspec.Meta(min_length=2)]  # colour, depth, confidence, cameras
    depth_unit: Literal["m", "mm"]
    scene: Room | None = None
    number_of_files: int = len(ENDINGS)
    depth_confidence_value_range: tuple[float, float] | None = None
    depth_confidence_avaliable: bool | msgspec.UnsetType = msgspec.UNSET  # as iOS spells it
    depth_confidence_available: bool | msgspec.UnsetType = msgspec.UNSET
    camera_orientation_quaternion_format: str | None = None
    camera_orientation_euler_angles_format: str | None = None


def read_metadata(bundle: Bundle, file: str) -> Metadata:
    try:
        return msgspec.convert(read_json(bundle, file), Metadata, strict=False)
    except msgspec.ValidationError as error:
        raise FormatError(file, f"it is not the metadata of a MultiScan capture: {error}.") from error


def _final_repeats(rows: np.ndarray) -> int:
    """How often the last row stands again just before it."""
    is_same = (rows[:-1] == rows[-1]).all(axis=tuple(range(1, rows.ndim)))
    return int(np.append(is_same[::-1], False).argmin())


class PhoneFrames(Frames):
    up = Y_UP

    def __init__(self, bundle: Bundle, stem: str) -> None:
        self._bundle, self._stem = bundle, stem
        self._metadata = metadata = read_metadata(bundle, self._file(METADATA))
        self._is_ios = metadata.depth_unit == "m"
        if not self._is_ios:
            self.outliers = ARCORE_OUTLIERS
        flags = (metadata.depth_confidence_avaliable, metadata.depth_confidence_available)
        self._has_confidence = True in flags or (False not in flags and stem + CONFIDENCE in bundle.members)
        self._photo_size = self._declared_size(0, MAX_PHOTO_SIDE)
        self._depth_size = self._declared_size(1, MAX_DEPTH_SIDE)
        declared = [stream.number_of_frames for stream in metadata.streams]
        self._counts = {DEPTH: declared[1], CAMERAS: declared[-1]}
        if self._has_confidence:
            self._counts[CONFIDENCE] = declared[min(2, len(declared) - 1)]
        for ending, count in self._counts.items():
            self._file(ending)
            check_count(stem + METADATA, count)
        self._video = Video(bundle, self._file(VIDEO))
        self._check_video()
        self.notices = []
        self.poses, self._intrinsics = self._read_cameras()
        self._lines = self._pictures = np.arange(len(self.poses))  # of each frame, in the JSONL and the video
        if len(self.poses) > self._counts[CAMERAS]:
            self._drop_surplus_cameras()
        count = self._common_count(self._counts | {VIDEO: self._video.count})
        self.poses, self._intrinsics = self.poses[:count], self._intrinsics[:count]

    def depths(self, numbers: Sequence[int]) -> Iterator[tuple[np.ndarray, Camera]]:
        """It reads both streams to their ends, so that one that is cut off shows in the first pass."""
        is_ios = self._is_ios
        low, high = self._metadata.depth_confidence_value_range or (0, 2 if is_ios else 255)
        streams = [self._checked(DEPTH, "<f2" if is_ios else "<u2")]
        streams += [self._checked(CONFIDENCE, "u1")] if self._has_confidence else []
        wanted = set(numbers)
        for number, (raw, *confidence) in enumerate(zip(*streams, strict=False)):
            if number in wanted:
                depth = raw.astype(np.float32)
                is_sure = np.isfinite(depth) & (depth > 0)
                if confidence:
                    is_sure &= confidence[0] > (low + high) / 2
                metres = np.where(is_sure, depth, 0) / (1 if is_ios else 1000)
                # ARCore's depth can be wider than the video, and then shows its middle.
                yield metres, self.photo_camera(number).cropped(self._depth_size)
        for stream in streams:
            for _ in stream:
                pass

    def photo_camera(self, number: int) -> Camera:
        return Camera(self.poses[number], self._intrinsics[number], self._photo_size).resized(
            self._video.size
        )

    def photos(self, numbers: Sequence[int]) -> Iterator[np.ndarray]:
        return self._video.frames(self._pictures[list(numbers)].tolist())

    def anonymous_files(self, name: str) -> Iterator[tuple[str, bytes]]:
        """With a line of the JSONL for each depth frame, in the layout's own conventions."""
        yield from zip(repeat(name + VIDEO), self._video.picture_track())
        room = Room((self._metadata.scene or Room()).type, "")  # a description may name anyone
        yield name + METADATA, msgspec.json.encode(msgspec.structs.replace(self._metadata, scene=room))
        frames = [{k: v for k, v in frame.items() if k in FRAME_KEYS} for _, frame in self._camera_lines()]
        for number, line in enumerate(self._lines[: self._metadata.streams[-1].number_of_frames]):
            frame = frames[line]
            if self.reading.describe_poses() and number < len(self.poses):
                frame = {key: value for key, value in frame.items() if key not in ROTATION_KEYS}
                frame["transform"] = (self.poses[number] * FROM_OPENGL).T.ravel().tolist()
            yield name + CAMERAS, json.dumps(frame).encode() + b"\n"
        for ending in (DEPTH, CONFIDENCE)[: 1 + self._has_confidence]:
            with self._bundle.open(self._stem + ending, MAX_STREAM_BYTES) as stream:
                while piece := stream.read(PIECE):
                    yield name + ending, piece

    def _file(self, ending: str) -> str:
        if self._stem + ending not in self._bundle.members:
            raise FormatError(self._stem + ending, "it is missing. Send all of a capture's files together.")
        return self._stem + ending

    def _declared_size(self, stream: int, longest: int) -> tuple[int, int]:
        height, width, *_ = [*(self._metadata.streams[stream].resolution or []), 0, 0]
        check_size(self._stem + METADATA, (width, height), longest)
        return width, height

    def _check_video(self) -> None:
        size, declared = self._video.size, self._photo_size
        check_size(self._stem + VIDEO, size, MAX_PHOTO_SIDE)
        if abs(size[0] / size[1] * declared[1] / declared[0] - 1) > 0.02:
            cause = f"it has {pixels(size)}, but the metadata says {pixels(declared)}. The two do not match."
            raise FormatError(self._stem + VIDEO, cause)

    def _common_count(self, counts: dict[str, int]) -> int:
        """The apps stop their streams a moment apart. A greater difference is a mismatch."""
        shortest, longest = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
        least, most = counts[shortest], counts[longest]
        if most - least > 1 + most // 100 or least < 1:
            cause = f"it has {least:,} frames, but the {longest} file has {most:,}. The two do not match."
            raise FormatError(self._stem + shortest, cause)
        if least < most:
            self.notices.append(
                f"Its streams have {least:,} to {most:,} frames; the first {least:,} are used."
            )
        return least

    def _drop_surplus_cameras(self) -> None:
        """The Android app writes a camera for every frame, even for one that had no depth.

        If it then has fewer depth frames than the video, it repeats its last depth frame and camera.
        """
        line_count = len(self.poses)
        checksums = [zlib.crc32(frame.data) for frame in self._inflated(DEPTH, "<u2", line_count)]
        count = len(checksums)
        if not self._counts[DEPTH] <= count <= line_count:
            self._check_length(DEPTH, count)
        self._counts = dict.fromkeys(self._counts, count)
        surplus = line_count - count
        if not surplus:
            return
        repeated_lines = _final_repeats(self.poses)
        repeats = min(repeated_lines, _final_repeats(np.array(checksums)))
        distinct = self.poses[: max(line_count - repeated_lines, count - repeats)]
        lines = match_poses(distinct, count - repeats, self.depths)
        lines = np.append(lines, np.full(repeats, lines[-1]))
        self._lines = np.maximum.accumulate(lines)
        # Each repeat stands for a frame with no depth that the video does hold.
        pictures = np.maximum(self._lines - max(surplus - repeats, 0), np.arange(count))
        self._pictures = pictures.clip(max=self._video.count - 1)
        self.poses, self._intrinsics = self.poses[self._lines], self._intrinsics[self._lines]
        self.poses[lines < 0] = np.nan
        self.notices.append(
            f"It has {counted(surplus, 'pose')} with no depth. Each depth frame is matched to its own."
        )

    def _check_length(self, ending: str, count: int) -> None:
        declared = self._counts[ending]
        if count < declared:
            cause = f"it is cut short: it ends after {count:,} of {declared:,} frames. Send it again."
            raise FormatError(self._stem + ending, cause)
        if count > declared:
            cause = f"it holds more than the {declared:,} frames of the metadata. The two do not match."
            raise FormatError(self._stem + ending, cause)

    def _camera_lines(self) -> Iterator[tuple[int, Any]]:
        with self._bundle.open(self._stem + CAMERAS) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE), b""), 1):
                try:
                    if line.strip():  # unlike msgspec, json reads the NaN of a lost frame
                        yield number, json.loads(line.removeprefix(codecs.BOM_UTF8))
                except (ValueError, RecursionError) as error:
                    cause = f"line {number} is cut short, or is not valid JSON in UTF-8."
                    raise FormatError(self._stem + CAMERAS, cause) from error

    def _read_cameras(self) -> tuple[np.ndarray, np.ndarray]:
        count, declared = 0, self._counts[CAMERAS]
        most = declared if self._is_ios else declared + 1 + declared // 2
        poses, intrinsics = np.empty((most, 4, 4)), np.empty((most, 3, 3))
        for count, (line, frame) in enumerate(self._camera_lines(), 1):
            if count > most:
                break
            try:
                for matrix, key in ((poses[count - 1], "transform"), (intrinsics[count - 1], "intrinsics")):
                    given = frame[key]
                    matrix[:] = np.array(given, float).reshape(matrix.shape).T if given else np.nan
            except (KeyError, TypeError, ValueError, OverflowError) as error:
                cause = f"line {line} needs a transform of 16 numbers and intrinsics of 9."
                raise FormatError(self._stem + CAMERAS, cause) from error
        if not declared <= count <= most:
            self._check_length(CAMERAS, count)
        poses, intrinsics = poses[:count], intrinsics[:count]
        is_sound = fits(intrinsics, self._photo_size)
        if not is_sound.any():
            cause = f"its intrinsics are not for {pixels(self._photo_size)}. It does not match the metadata."
            raise FormatError(self._stem + CAMERAS, cause)
        poses[~is_sound] = np.nan
        return poses * FROM_OPENGL, intrinsics

    def _checked(self, ending: str, dtype: str) -> Iterator[np.ndarray]:
        count = yield from self._inflated(ending, dtype, self._counts[ending])
        self._check_length(ending, count)

    def _inflated(self, ending: str, dtype: str, most: int) -> Generator[np.ndarray, None, int]:
        """Returns how many frames there are, or `most` + 1 if there is more."""
        (width, height), count = self._depth_size, 0
        size, frame, inflater = width * height * np.dtype(dtype).itemsize, b"", zlib.decompressobj(-15)
        with self._bundle.open(self._stem + ending, MAX_STREAM_BYTES) as stream:
            while not inflater.eof and count <= most:
                packed = inflater.unconsumed_tail or stream.read(1 << 16)
                try:
                    more = inflater.decompress(packed, size - len(frame))
                except zlib.error as error:
                    cause = f"it is damaged after {count:,} frames, or is no raw DEFLATE stream."
                    raise FormatError(self._stem + ending, cause) from error
                if not (packed or more):
                    break
                frame += more
                if len(frame) == size:
                    yield np.frombuffer(frame, dtype).reshape(height, width)
                    frame, count = b"", count + 1
        return count + (count == most and bool(frame))
