"""What every layout of a capture gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from annotator.geometry.reconstruction.cameras import Camera, tracked
from annotator.geometry.reconstruction.conventions import OUTLIERS, Reading, find_reading

from ..errors import FormatError
from ..surface import Surface

MAX_FRAMES = 200_000
MAX_DEPTH_SIDE, MAX_PHOTO_SIDE = 2048, 8192


class Frames(ABC):
    """Only the cameras are held in memory. Frames are asked for by their numbers, in rising order."""

    poses: np.ndarray  # camera to world with OpenCV's axes, or anything where tracking was lost
    notices: list[str]
    up: np.ndarray | None = None  # in that world, where the layout says
    reading = Reading()
    outliers = OUTLIERS  # the share of its depths that may be far off
    other_depth_units: ClassVar[dict[float, str]] = {}  # by the factor that takes each to the layout's own

    @property
    def photographed(self) -> np.ndarray:
        """The numbers of the frames that have a photo."""
        return np.arange(len(self.poses))

    @property
    def usable(self) -> np.ndarray:
        """The numbers of those that have a photo and a real pose."""
        return np.intersect1d(self.photographed, np.flatnonzero(tracked(self.poses)))

    def app_mesh(self) -> Surface | None:
        """The best mesh that the app has saved, in the world of the poses."""
        return None

    def reconcile(self) -> None:
        """Takes the poses and the depth as they must be meant for the frames to agree. Call it once.

        Raises `Disagreement` if they agree under no reading.
        """
        self.reading = reading = find_reading(
            self.poses, self.depths, list(self.other_depth_units), self.outliers
        )
        if facts := reading.describe_poses():
            self.poses = reading.poses(self.poses)
            self.notices.append(f"Its frames agree only if its poses {facts}, so they are read that way.")
        if unit := self.other_depth_units.get(reading.depth_scale):
            self.notices.append(f"Its frames agree only if its depth is in {unit}, so it is read that way.")

    @abstractmethod
    def depths(self, numbers: Sequence[int]) -> Iterator[tuple[np.ndarray, Camera]]:
        """In metres, with 0 where the depth is unknown or doubtful."""

    @abstractmethod
    def photo_camera(self, number: int) -> Camera: ...

    @abstractmethod
    def photos(self, numbers: Sequence[int]) -> Iterator[np.ndarray]:
        """In RGB."""

    @abstractmethod
    def anonymous_files(self, name: str) -> Iterator[tuple[str, bytes]]:
        """The capture again, without anything that tells who made it, with what, or where."""


def check_count(file: str, count: int) -> None:
    if not count:
        raise FormatError(file, "it has no frames.")
    if count > MAX_FRAMES:
        raise FormatError(file, f"it has more than the limit of {MAX_FRAMES:,} frames.")


def check_size(file: str, size: tuple[int, int], longest: int) -> None:
    if min(size) < 16 or max(size) > longest:
        raise FormatError(file, f"{pixels(size)} is outside the limits of 16 to {longest:,} a side.")


def fits(intrinsics: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Whether each matrix can be that of a picture of this size."""
    focals, centres = intrinsics[..., (0, 1), (0, 1)] / size[0], intrinsics[..., :2, 2] / size
    return ((focals > 0.1) & (focals < 10) & (np.abs(centres - 0.5) < 0.2)).all(axis=-1)


def pixels(size: tuple[int, int]) -> str:
    return f"{size[0]} by {size[1]} pixels"
