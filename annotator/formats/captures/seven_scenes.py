"""A sequence of 7-Scenes, or of the datasets that 3DMatch put in its layout."""

import re

import numpy as np

from annotator.geometry.reconstruction.lenses import pinhole

from .frames import check_count
from .pictures import Listing, PictureFrames
from .tables import read_intrinsic, read_matrix
from .tum import LENS_FILE

# 7-Scenes' Kinect is not calibrated. Its makers give the depth camera's default, and this is the colour's.
DEPTH_LENS, PHOTO_LENS = (585.0, 585.0, 320.0, 240.0), (525.0, 525.0, 320.0, 240.0)


class SevenScenesFrames(PictureFrames):
    marker = r"frame-([0-9]{1,9})\.(?:pose\.txt|depth\.png)"
    own_files = rf"frame-[0-9]+\.\w+\.\w+|{LENS_FILE}"

    def _list(self) -> Listing:
        pattern = re.compile(re.escape(self._root) + self.marker, re.IGNORECASE)
        numbers = sorted({each[1] for each in map(pattern.fullmatch, self._bundle.members) if each}, key=int)
        check_count(self._root, len(numbers))
        stems = [f"frame-{number}" for number in numbers]
        listing = Listing(
            poses=np.array([read_matrix(self._bundle, self._needed(f"{each}.pose.txt")) for each in stems]),
            intrinsics=pinhole(*PHOTO_LENS),
            lens_file=self._root + LENS_FILE,
            photos=[
                self._present(f"{each}.color.png") or self._present(f"{each}.color.jpg") for each in stems
            ],
            depths=[self._needed(f"{each}.depth.png") for each in stems],
            numbers=[int(number) for number in numbers],
        )
        if self._present(LENS_FILE):
            listing.intrinsics = read_intrinsic(self._bundle, listing.lens_file)
        else:
            listing.lens_file += " (missing, so a Kinect's)"
            listing.depth_lens = pinhole(*DEPTH_LENS), listing.lens_file
            listing.notices.append(f"It has no {LENS_FILE}, so the lenses of 7-Scenes' Kinect are assumed.")
        return listing
