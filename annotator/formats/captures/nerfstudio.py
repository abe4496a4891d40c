"""nerfstudio's transforms.json, with a depth picture for its frames."""

import re
from typing import Annotated, Any

import msgspec
import numpy as np

from annotator.geometry.reconstruction.lenses import Distortion, pinhole

from ..datasets.multiscan_reader import read_json
from ..errors import FormatError
from .frames import check_count
from .pictures import Listing, PictureFrames
from .tables import FROM_OPENGL, as_struct

PERSPECTIVE = ("OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL")
FISHEYE = "OPENCV_FISHEYE"
Row = tuple[float, float, float, float]
Side = Annotated[float, msgspec.Meta(ge=1, le=100_000)]


class Transforms(msgspec.Struct):
    frames: list[dict[str, Any]]
    integer_depth_scale: Annotated[float, msgspec.Meta(gt=0)] = 0.001  # metres a step, as Instant NGP has it


class Frame(msgspec.Struct):
    """What a frame lacks, it takes from the top of the file."""

    file_path: str
    transform_matrix: Annotated[list[Row], msgspec.Meta(min_length=3, max_length=4)]
    fl_x: float
    fl_y: float
    cx: float
    cy: float
    w: Side
    h: Side
    depth_file_path: str = ""
    depth_path: str = ""
    camera_model: str = "OPENCV"
    k1: float = 0
    k2: float = 0
    k3: float = 0
    k4: float = 0
    p1: float = 0
    p2: float = 0

    def distortion(self) -> Distortion | None:
        if self.camera_model == FISHEYE:
            return Distortion((self.k1, self.k2, self.k3, self.k4), is_fisheye=True)
        coefficients = (self.k1, self.k2, self.p1, self.p2, self.k3)
        return Distortion(coefficients) if any(coefficients) else None


class NerfstudioFrames(PictureFrames):
    marker = r"transforms\.json"
    own_files = r"transforms\.json|sparse_pc\.ply|([^/]+/){0,2}[^/]+\.(jpe?g|png|npy)"
    other_depth_units = PictureFrames.other_depth_units | {1000: "metres"}

    def _list(self) -> Listing:
        file = self._needed("transforms.json")
        raw = read_json(self._bundle, file)
        transforms = as_struct(file, raw, Transforms, "nerfstudio")
        check_count(file, len(transforms.frames))
        shared = {key: raw[key] for key in Frame.__struct_fields__ if key in raw}
        frames = [as_struct(file, shared | each, Frame, "nerfstudio") for each in transforms.frames]
        # COLMAP lists frames in the order in which it placed them.
        frames.sort(key=lambda each: re.sub(r"[0-9]+", lambda number: number[0].zfill(20), each.file_path))
        if odd := {each.camera_model for each in frames} - {*PERSPECTIVE, FISHEYE}:
            raise FormatError(file, f"its camera model is {odd.pop()}, but must be OPENCV or {FISHEYE}.")
        if not any(each.depth_file_path or each.depth_path for each in frames):
            raise FormatError(file, "no frame has a depth_file_path. A scan cannot be made of photos alone.")

        def found(path: str) -> str | None:
            spellings = (self._bundle.find(path + ending, file) for ending in ("", ".png", ".jpg"))
            member = next(filter(None, spellings), None)
            if path and not member:
                raise FormatError(file, f"{path} is missing, though it lists that file.")
            return member if path else None

        # Its pixels' centres are at halves.
        lenses = np.array([(each.fl_x, each.fl_y, each.cx - 0.5, each.cy - 0.5) for each in frames])
        poses = np.array([[*each.transform_matrix[:3], (0, 0, 0, 1)] for each in frames], float)
        return Listing(
            poses=poses * FROM_OPENGL,
            intrinsics=pinhole(*lenses.T),
            lens_file=file,
            lens_size=(round(frames[0].w), round(frames[0].h)),
            distortions=[each.distortion() for each in frames],
            photos=[found(each.file_path) for each in frames],
            depths=[found(each.depth_file_path or each.depth_path) for each in frames],
            steps_per_metre=1 / transforms.integer_depth_scale,
        )
