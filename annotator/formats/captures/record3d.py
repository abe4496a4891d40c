"""What is inside Record3D's .r3d, which is a zip archive. Its depth is in metres, packed with LZFSE."""

from typing import Annotated

import msgspec
import numpy as np

from annotator.geometry.reconstruction.lenses import pinhole

from ..errors import FormatError
from .frames import MAX_DEPTH_SIDE, check_count
from .lzfse_blocks import unpack
from .pictures import Listing, PictureFrames
from .tables import FROM_OPENGL, Y_UP, poses_from, read_struct

ARCHIVE = ".r3d"
MAX_FRAME_BYTES = 4 * MAX_DEPTH_SIDE**2  # the largest depth frame, in single precision
Side = Annotated[int, msgspec.Meta(ge=1, le=100_000)]


class Metadata(msgspec.Struct):
    width: Side = msgspec.field(name="w")
    height: Side = msgspec.field(name="h")
    by_columns: Annotated[list[float], msgspec.Meta(min_length=9, max_length=9)] = msgspec.field(name="K")
    # A quaternion, and then a position:
    poses: list[Annotated[list[float], msgspec.Meta(min_length=7, max_length=7)]] = []
    lenses: list[tuple[float, float, float, float]] = msgspec.field(
        name="perFrameIntrinsicCoeffs", default=[]
    )


class Record3DFrames(PictureFrames):
    marker = r"rgbd/[0-9]+\.depth"
    own_files = r"rgbd/[^/]+|metadata|icon|sound\.m4a"
    up = Y_UP
    other_depth_units = {}

    def _list(self) -> Listing:
        file = self._needed("metadata")
        metadata = read_struct(self._bundle, file, Metadata, "Record3D")
        if not metadata.poses:
            raise FormatError(file, "it has no poses. Record with the LiDAR camera, not the front one.")
        check_count(file, count := len(metadata.poses))
        poses, intrinsics = np.array(metadata.poses), np.reshape(metadata.by_columns, (3, 3)).T
        return Listing(
            poses=poses_from(poses[:, 4:], poses[:, :4]) * FROM_OPENGL,
            intrinsics=pinhole(*np.transpose(metadata.lenses))
            if len(metadata.lenses) == count
            else intrinsics,
            lens_file=file,
            lens_size=(metadata.width, metadata.height),
            photos=[self._present(f"rgbd/{i}.jpg") for i in range(count)],
            depths=[self._present(f"rgbd/{i}.depth") for i in range(count)],
            confidences=[self._present(f"rgbd/{i}.conf") for i in range(count)],
            steps_per_metre=1,
        )

    def _measure_depth(self, file: str) -> tuple[int, int]:
        """Early versions do not state it, but it has the photos' shape."""
        scale = np.sqrt(len(self._unpacked(file)) / 4 / np.prod(self._lens_size))
        return round(scale * self._lens_size[0]), round(scale * self._lens_size[1])

    def _read_depth(self, file: str) -> np.ndarray:
        return self._pixels(file, np.dtype("<f4"))

    def _read_confidence(self, file: str) -> np.ndarray:
        return self._pixels(file, np.dtype("u1"))

    def _pixels(self, file: str, dtype: np.dtype) -> np.ndarray:
        (width, height), data = self._depth_size, self._unpacked(file)
        if len(data) != width * height * dtype.itemsize:
            raise FormatError(file, "it is cut short, or is not of the first frame's size.")
        return np.frombuffer(data, dtype).reshape(height, width)

    def _unpacked(self, file: str) -> bytes:
        return unpack(file, self._bytes(file), MAX_FRAME_BYTES)
