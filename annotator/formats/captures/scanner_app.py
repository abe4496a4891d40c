"""The "All data" export of 3D Scanner App. Only some frames have a photo, and some modes save no depth."""

import re
from typing import Annotated

import msgspec
import numpy as np

from ..meshes.readers import read_mesh
from ..surface import Surface
from .frames import check_count
from .pictures import Listing, PictureFrames
from .tables import FROM_OPENGL, Y_UP, read_struct

MESHES = ("textured_output.obj", "export_refined.obj", "export.obj")  # the best first


class Frame(msgspec.Struct):
    """Both matrices are by rows."""

    pose: Annotated[list[float], msgspec.Meta(min_length=16, max_length=16)] = msgspec.field(
        name="cameraPoseARFrame"
    )
    intrinsics: Annotated[list[float], msgspec.Meta(min_length=9, max_length=9)]


class ScannerAppFrames(PictureFrames):
    marker = r"frame_([0-9]{1,9})\.json"
    own_files = (
        r"(frame|depth|conf|thumb)_[0-9]+\.\w+|(info|annotations)\.json|world_map\.arkit"
        r"|(export|export_refined|textured_output)[^/]*"
    )
    up = Y_UP

    def app_mesh(self) -> Surface | None:
        file = next(filter(None, map(self._present, MESHES)), None)
        return read_mesh(self._bundle, file) if file else None

    def _list(self) -> Listing:
        pattern = re.compile(re.escape(self._root) + self.marker, re.IGNORECASE)
        matches = sorted(filter(None, map(pattern.fullmatch, self._bundle.members)), key=lambda m: int(m[1]))
        check_count(self._root, len(matches))
        frames = [read_struct(self._bundle, each.string, Frame, "3D Scanner App") for each in matches]
        return Listing(
            poses=np.reshape([each.pose for each in frames], (-1, 4, 4)) * FROM_OPENGL,
            intrinsics=np.reshape([each.intrinsics for each in frames], (-1, 3, 3)),
            lens_file=matches[0].string,
            photos=[self._present(f"frame_{each[1]}.jpg") for each in matches],
            depths=[self._present(f"depth_{each[1]}.png") for each in matches],
            confidences=[self._present(f"conf_{each[1]}.png") for each in matches],
            numbers=[int(each[1]) for each in matches],
        )
