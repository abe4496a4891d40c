"""Stray Scanner's folder. Its poses have OpenCV's axes already, in ARKit's world."""

import numpy as np

from annotator.geometry.reconstruction.lenses import pinhole

from ..errors import FormatError
from ..spreadsheets import read_table
from .frames import MAX_FRAMES, check_count
from .pictures import Listing, PictureFrames
from .tables import MAX_TABLE_BYTES, Y_UP, numbers_in, poses_from, read_intrinsic
from .video import Video

POSE, LENS = ("x", "y", "z", "qx", "qy", "qz", "qw"), ("fx", "fy", "cx", "cy")


class StrayScannerFrames(PictureFrames):
    marker = r"odometry\.csv"
    own_files = r"(odometry|camera_matrix|imu)\.csv|rgb\.mp4|(depth|confidence|distortion)/[0-9]+\.\w+"
    up = Y_UP

    def _list(self) -> Listing:
        file = self._needed("odometry.csv")
        names = dict.fromkeys(("frame", *POSE, *LENS), ())
        rows = read_table(
            file, self._bundle.read(file, MAX_TABLE_BYTES + 1), names, ["qw"], MAX_TABLE_BYTES, MAX_FRAMES
        )
        check_count(file, len(rows))

        def columns(names: tuple[str, ...]) -> np.ndarray:
            if missing := [name for name in names if name not in rows[0].cells]:
                raise FormatError(file, f"it has no column {missing[0]}.")
            cells = [row.cells[name] or "nan" for row in rows for name in names]
            numbers = numbers_in(file, cells)
            if len(numbers) != len(cells):
                raise FormatError(file, "one of its cells holds more than a number.")
            return numbers.reshape(len(rows), len(names))

        if "frame" in rows[0].cells and (astray := columns(("frame",))[:, 0] != np.arange(len(rows))).any():
            number = int(astray.argmax())
            raise FormatError(file, f"line {rows[number].line} should be that of frame {number}.")
        poses = columns(POSE)
        if np.isnan(poses).all():
            raise FormatError(
                file, "it has no poses. The app records them with depth only if there is LiDAR."
            )
        if "fx" in rows[0].cells:
            lens_file, intrinsics = file, pinhole(*columns(LENS).T)
        else:
            lens_file = self._needed("camera_matrix.csv")
            intrinsics = read_intrinsic(self._bundle, lens_file, ",")
        stems = [f"{number:06d}" for number in range(len(rows))]
        return Listing(
            poses=poses_from(poses[:, :3], poses[:, 3:]),
            intrinsics=intrinsics,
            lens_file=lens_file,
            photos=Video(self._bundle, self._needed("rgb.mp4")),
            depths=[
                self._present(f"depth/{each}.png") or self._present(f"depth/{each}.npy") for each in stems
            ],
            confidences=[self._present(f"confidence/{each}.png") for each in stems],
        )
