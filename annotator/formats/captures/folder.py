"""The common layout of a file for each frame: color/, depth/, pose/ and intrinsic/."""

import re

import numpy as np

from ..errors import FormatError
from .frames import check_count
from .pictures import Listing, PictureFrames
from .tables import read_intrinsic, read_matrix

FRAME_FILE = r"(color|depth|pose)/([0-9]{1,18})\.(?:jpe?g|png|txt)"
LENS_FILE = r"intrinsic/intrinsic_(color|depth)\.txt"
KINDS = {"color": "jpg", "depth": "png", "pose": "txt"}


class FolderFrames(PictureFrames):
    marker = rf"pose/[0-9]{{1,18}}\.txt|{LENS_FILE}"
    own_files = f"{FRAME_FILE}|{LENS_FILE}"

    def _list(self) -> Listing:
        bundle, root = self._bundle, self._root
        files: dict[str, dict[int, str]] = {kind: {} for kind in KINDS}
        lenses = {}
        for name in (name for name in bundle.members if name.startswith(root)):
            if match := re.fullmatch(FRAME_FILE, name.removeprefix(root), re.IGNORECASE):
                files[match[1].lower()][int(match[2])] = name
            elif match := re.fullmatch(LENS_FILE, name.removeprefix(root), re.IGNORECASE):
                lenses[match[1].lower()] = name
        numbers = sorted({number for each in files.values() for number in each})
        check_count(f"{root}depth", len(numbers))
        for kind, ending in KINDS.items():
            if lacking := [number for number in numbers if number not in files[kind]]:
                cause = f"it is missing. {kind}/ lacks {len(lacking):,} of {len(numbers):,} frames."
                raise FormatError(f"{root}{kind}/{lacking[0]}.{ending}", cause)
        color, depth = (
            lenses.get(kind) or self._needed(f"intrinsic/intrinsic_{kind}.txt") for kind in ("color", "depth")
        )
        return Listing(
            poses=np.array([read_matrix(bundle, files["pose"][each]) for each in numbers]),
            intrinsics=read_intrinsic(bundle, color),
            lens_file=color,
            depth_lens=(read_intrinsic(bundle, depth), depth),
            photos=[files["color"][each] for each in numbers],
            depths=[files["depth"][each] for each in numbers],
            numbers=numbers,
        )
