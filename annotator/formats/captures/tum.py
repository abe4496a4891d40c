"""The TUM RGB-D benchmark's layout: lists of photos, depth and poses, each with its own times."""

import re

import numpy as np

from annotator.geometry.reconstruction.lenses import pinhole

from ..errors import FormatError
from .frames import check_count
from .pictures import Listing, PictureFrames
from .tables import numbers_in, poses_from, read_intrinsic, read_lines

LENS_FILE = "camera-intrinsics.txt"
# The benchmark's calibrations of its three Kinects, and its default: fx, fy, cx, cy.
KINECTS = {
    "1": (517.3, 516.5, 318.6, 255.3),
    "2": (520.9, 521.0, 325.1, 249.7),
    "3": (535.4, 539.2, 320.1, 247.6),
}
ANY_KINECT = (525.0, 525.0, 319.5, 239.5)
SAME_MOMENT = 0.02  # seconds
POSE_COLUMNS = 8  # the time, a position and a quaternion


class TumFrames(PictureFrames):
    marker = r"(rgb|depth)\.txt"
    own_files = r"[^/]+\.txt|[^/]+/[^/]+\.(png|jpe?g)"
    other_depth_units = {5: "millimetres"}

    def _list(self) -> Listing:
        times, depths = self._pictures("depth.txt")
        photo_times, photos = self._pictures("rgb.txt")
        notices: list[str] = []
        lens_file, intrinsic = self._lens(notices)
        return Listing(
            poses=self._poses(times, notices),
            intrinsics=intrinsic,
            lens_file=lens_file,
            photos=[photos[each] if each >= 0 else None for each in _nearest(times, photo_times)],
            depths=depths,
            steps_per_metre=5000,
            notices=notices,
        )

    def _pictures(self, path: str) -> tuple[np.ndarray, list[str]]:
        file = self._needed(path)
        rows = [line.split(maxsplit=1) for line in read_lines(self._bundle, file)]
        check_count(file, len(rows))
        if any(len(row) < 2 for row in rows):
            raise FormatError(file, "each line needs a time and a file's name.")
        files = [self._bundle.find(name, file) or self._needed(name) for _, name in rows]
        return numbers_in(file, [time for time, _ in rows]), files

    def _poses(self, times: np.ndarray, notices: list[str]) -> np.ndarray:
        file = self._present("groundtruth.txt") or self._only_trajectory()
        lines = read_lines(self._bundle, file)
        numbers = numbers_in(file, lines)
        if not lines or len(numbers) != POSE_COLUMNS * len(lines):
            raise FormatError(file, "each line needs a time, a position, and a quaternion as x, y, z, w.")
        rows = numbers.reshape(-1, POSE_COLUMNS)
        poses, nearest = poses_from(rows[:, 1:4], rows[:, 4:]), _nearest(times, rows[:, 0])
        if len(rows) == len(times) and np.mean(nearest >= 0) < 0.5:
            notices.append("Its poses and its frames have different clocks, so they are paired line by line.")
            return poses
        if nearest.max() < 0:
            raise FormatError(file, "none of its times is that of a frame in depth.txt.")
        return np.where((nearest >= 0)[:, None, None], poses[nearest], np.nan)

    def _only_trajectory(self) -> str:
        pattern = re.compile(re.escape(self._root) + r"[^/]+\.txt")
        found = []
        for file in filter(pattern.fullmatch, self._bundle.members):
            lines = read_lines(self._bundle, file)
            if lines and re.fullmatch(rf"([-+0-9.eE]+\s+){{{POSE_COLUMNS}}}", f"{lines[0]} "):
                found.append(file)
        if len(found) > 1:
            cause = f"it has poses, and so has {found[1]}. Name the right one groundtruth.txt."
            raise FormatError(found[0], cause)
        return found[0] if found else self._needed("groundtruth.txt")

    def _lens(self, notices: list[str]) -> tuple[str, np.ndarray]:
        """The layout has no file for it, but the lists' comments name the sequence."""
        if file := self._present(LENS_FILE):
            return file, read_intrinsic(self._bundle, file)
        file = self._needed("rgb.txt")
        names = self._bundle.read(file, 500).decode("latin-1") + self._root
        if match := re.search(r"(?:freiburg|(?<![a-z])fr)([123])(?![0-9])", names):
            return file, pinhole(*KINECTS[match[1]])
        notices.append(f"It names no camera and has no {LENS_FILE}, so a Kinect's lens is assumed.")
        return self._root + LENS_FILE + " (missing, so a Kinect's)", pinhole(*ANY_KINECT)


def _nearest(times: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each time, which of the others is the same moment, or -1."""
    order = np.argsort(others)
    after = np.searchsorted(others[order], times)
    around = order[np.clip([after - 1, after], 0, len(others) - 1)]
    gaps = np.abs(others[around] - times)
    return np.where(gaps.min(axis=0) <= SAME_MOMENT, around[gaps.argmin(axis=0), np.arange(len(times))], -1)
