"""Captures that have a file for each depth frame. Their layouts differ only in how they list the files."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from annotator.geometry.reconstruction.cameras import Camera
from annotator.geometry.reconstruction.lenses import Distortion, resampled

from ..bundle import Bundle
from ..datasets.frames import Frame, frame_files, lens_files
from ..errors import FormatError
from .frames import MAX_DEPTH_SIDE, MAX_PHOTO_SIDE, Frames, check_count, check_size, fits, pixels
from .video import Video

MAX_PICTURE_BYTES = 256 << 20
SURE = 2  # the highest of ARKit's three levels of confidence
SATURATED = 2**16 - 1  # some sensors mark unknown depth so


@dataclass(kw_only=True)
class Listing:
    """Each list has an entry for each frame, and None where the frame lacks that file."""

    poses: np.ndarray
    intrinsics: np.ndarray  # of the photos: one matrix, or one for each frame
    lens_file: str  # where they were read
    photos: Sequence[str | None] | Video
    depths: Sequence[str | None]
    confidences: Sequence[str | None] | None = None
    numbers: Sequence[int] | None = None  # the layout's own, where it has them
    lens_size: tuple[int, int] | None = None  # that the intrinsics are for, if the photos may be resized
    depth_lens: tuple[np.ndarray, str] | None = None  # its matrix and file, if it sees other than the photos
    distortions: Sequence[Distortion | None] | None = None
    steps_per_metre: float = 1000
    notices: list[str] = field(default_factory=list)


class PictureFrames(Frames):
    """A subclass reads one layout's list."""

    marker: str  # matches a file that only this layout has, by its path from the capture's folder
    own_files: str  # matches all of a capture's files
    other_depth_units = {10: "centimetres"} | {
        1000 / steps: f"steps of 1/{steps:g} m" for steps in (256, 512, 2000, 4000, 5000, 6553.5, 10_000)
    }

    def __init__(self, bundle: Bundle, root: str) -> None:
        self._bundle, self._root = bundle, root
        self._listing = listing = self._list()
        self.poses, self.notices = listing.poses, listing.notices
        check_count(listing.lens_file, len(self.poses))
        self._photo_size, first_photo = self._first_photo()
        self._lens_size = listing.lens_size or self._photo_size
        self._intrinsics = np.broadcast_to(listing.intrinsics, (len(self.poses), 3, 3)).copy()
        is_sound = _check_lens(listing.lens_file, self._intrinsics, self._lens_size, first_photo)
        self._usual_intrinsic = np.median(self._intrinsics[is_sound], axis=0)
        self.poses[~is_sound], self._intrinsics[~is_sound] = np.nan, self._usual_intrinsic
        self._depth_size = (256, max(16, round(256 * self._photo_size[1] / self._photo_size[0])))
        if first_depth := next(filter(None, listing.depths), None):
            self._depth_size = self._measure_depth(first_depth)
            check_size(first_depth, self._depth_size, MAX_DEPTH_SIDE)
            if listing.depth_lens:
                _check_lens(listing.depth_lens[1], listing.depth_lens[0], self._depth_size, first_depth)

    def _list(self) -> Listing:
        raise NotImplementedError

    @property
    def photographed(self) -> np.ndarray:
        photos = self._listing.photos
        if isinstance(photos, Video):
            return np.arange(min(photos.count, len(self.poses)))
        return np.flatnonzero([each is not None for each in photos])

    def depths(self, numbers: Sequence[int]) -> Iterator[tuple[np.ndarray, Camera]]:
        listing = self._listing
        for number in numbers:
            camera, depth = self._depth_camera(number), np.zeros(self._depth_size[::-1], np.float32)
            if file := listing.depths[number]:
                depth = self._read_depth(file) / listing.steps_per_metre * self.reading.depth_scale
                is_sure = np.isfinite(depth) & (depth > 0)
                if listing.confidences and (file := listing.confidences[number]):
                    is_sure &= self._read_confidence(file) >= SURE
                depth = self._undistorted(np.where(is_sure, depth, 0), camera, number)
            yield depth, camera

    def photo_camera(self, number: int) -> Camera:
        return Camera(self.poses[number], self._intrinsics[number], self._lens_size).resized(self._photo_size)

    def photos(self, numbers: Sequence[int]) -> Iterator[np.ndarray]:
        photos = self._listing.photos
        if isinstance(photos, Video):
            yield from photos.frames(numbers)
            return
        for number in numbers:
            photo = np.asarray(self._picture(str(photos[number]), self._photo_size).convert("RGB"))
            yield self._undistorted(photo, self.photo_camera(number), number)

    def anonymous_files(self, name: str) -> Iterator[tuple[str, bytes]]:
        """The frames that have a photo, in the folder layout.

        Pictures are encoded again, which drops their EXIF data. That layout has one lens for all frames, so
        those that were taken at another focus are resampled.
        """
        usual = Camera(np.eye(4), self._usual_intrinsic, self._lens_size)
        lens, depth_lens, chosen = (
            usual.resized(self._photo_size),
            self._for_depth(usual),
            self.photographed.tolist(),
        )
        for index, photo, (depth, camera) in zip(
            chosen, self.photos(chosen), self.depths(chosen), strict=True
        ):
            frame = Frame(
                self._listing.numbers[index] if self._listing.numbers else index,
                resampled(photo, self.photo_camera(index).intrinsic, lens.intrinsic),
                replace(lens, pose=self.poses[index]),
                resampled(depth, camera.intrinsic, depth_lens.intrinsic),
                depth_lens,
            )
            yield from lens_files(frame) if index == chosen[0] else ()
            yield from frame_files(frame)

    def _needed(self, path: str) -> str:
        if self._root + path not in self._bundle.members:
            raise FormatError(self._root + path, "it is missing.")
        return self._root + path

    def _present(self, path: str) -> str | None:
        return self._root + path if self._root + path in self._bundle.members else None

    def _first_photo(self) -> tuple[tuple[int, int], str]:
        photos = self._listing.photos
        if isinstance(photos, Video):
            size, file = photos.size, photos.file
        elif first := next(filter(None, photos), None):
            size, file = self._open(first).size, first
        else:
            raise FormatError(self._listing.lens_file, "none of its capture's photos came with it.")
        check_size(file, size, MAX_PHOTO_SIDE)
        return size, file

    def _depth_camera(self, number: int) -> Camera:
        return self._for_depth(Camera(self.poses[number], self._intrinsics[number], self._lens_size))

    def _for_depth(self, camera: Camera) -> Camera:
        if lens := self._listing.depth_lens:
            return replace(camera, intrinsic=lens[0], size=self._depth_size)
        return camera.resized(self._depth_size)

    def _undistorted(self, picture: np.ndarray, camera: Camera, number: int) -> np.ndarray:
        distortion = self._listing.distortions[number] if self._listing.distortions else None
        return resampled(picture, camera.intrinsic, camera.intrinsic, distortion)

    def _measure_depth(self, file: str) -> tuple[int, int]:
        if file.lower().endswith(".npy"):
            height, width = self._array(file).shape
            return width, height
        return self._open(file).size

    def _read_depth(self, file: str) -> np.ndarray:
        if file.lower().endswith(".npy"):
            depth = self._array(file)
            _check_same(file, depth.shape[::-1], self._depth_size)
            return depth.astype(np.float32)
        picture = self._picture(file, self._depth_size)
        if not picture.mode.startswith("I"):
            raise FormatError(file, "depth must be a 16-bit grey PNG, in millimetres.")
        depth = np.asarray(picture, np.float32)
        return np.where(depth == SATURATED, 0, depth)

    def _read_confidence(self, file: str) -> np.ndarray:
        return np.asarray(self._picture(file, self._depth_size).convert("L"))

    def _bytes(self, file: str) -> bytes:
        if self._bundle.members[file].size > MAX_PICTURE_BYTES:
            raise FormatError(file, f"it is larger than the limit of {MAX_PICTURE_BYTES >> 20} MB.")
        return self._bundle.read(file)

    def _array(self, file: str) -> np.ndarray:
        try:
            array = np.load(io.BytesIO(self._bytes(file))).squeeze()
        except (ValueError, EOFError, MemoryError, AttributeError) as error:
            raise FormatError(file, "it is cut short, or is no NumPy array.") from error
        if array.ndim != 2 or array.dtype.kind not in "fiu":
            raise FormatError(file, "it must hold one number for each pixel.")
        return array

    def _open(self, file: str) -> Image.Image:
        try:
            return Image.open(io.BytesIO(self._bytes(file)), formats=["JPEG", "PNG"])
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise FormatError(file, "it is cut short, or is no JPEG or PNG picture.") from error

    def _picture(self, file: str, size: tuple[int, int]) -> Image.Image:
        picture = self._open(file)
        _check_same(file, picture.size, size)
        try:
            picture.load()
        except (OSError, SyntaxError) as error:
            raise FormatError(file, "the picture is cut short or damaged. Copy it again.") from error
        return picture


def _check_same(file: str, size: tuple[int, int], first: tuple[int, int]) -> None:
    if size != first:
        cause = f"it has {pixels(size)}, but the first has {pixels(first)}. The two do not match."
        raise FormatError(file, cause)


def _check_lens(file: str, intrinsics: np.ndarray, size: tuple[int, int], picture: str) -> np.ndarray:
    """Which of the matrices suit the pictures. Some must."""
    is_sound = np.isfinite(intrinsics).all(axis=(-1, -2)) & fits(intrinsics, size)
    if not is_sound.any():
        raise FormatError(file, f"it is not for {pixels(size)}, as {picture} has. The two do not match.")
    return is_sound
