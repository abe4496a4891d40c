"""Stray Scanner's folder. Its poses have OpenCV's axes already, in ARKit's world."""

import csv

import numpy as np

from annotator.geometry.reconstruction.lenses import pinhole

from ..errors import FormatError
from .frames import check_count
from .pictures import Listing, PictureFrames
from .tables import Y_UP, numbers_in, poses_from, read_intrinsic, read_lines
from .video import Video

POSE, LENS = ("x", "y", "z", "qx", "qy", "qz", "qw"), ("fx", "fy", "cx", "cy")


class StrayScannerFrames(PictureFrames):
    marker = r"odometry\.csv"
    own_files = r"(odometry|camera_matrix|imu)\.csv|rgb\.mp4|(depth|confidence|distortion)/[0-9]+\.\w+"
    up = Y_UP

    def _list(self) -> Listing:
        file = self._needed("odometry.csv")
        header, *rows = list(csv.reader(read_lines(self._bundle, file), skipinitialspace=True)) or [[]]
        check_count(file, len(rows))

        def columns(names: tuple[str, ...]) -> np.ndarray:
            try:
                cells = [row[header.index(name)].strip() or "nan" for row in rows for name in names]
                return numbers_in(file, cells).reshape(len(rows), len(names))
            except (ValueError, IndexError) as error:
                cause = f"it needs a header, and commas between the columns {', '.join(names)} in each line."
                raise FormatError(file, cause) from error

        poses = columns(POSE)
        if np.isnan(poses).all():
            raise FormatError(
                file, "it has no poses. The app records them with depth only if there is LiDAR."
            )
        if "fx" in header:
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
