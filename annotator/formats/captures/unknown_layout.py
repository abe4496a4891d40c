"""Says what a folder of frames lacks, when it is in none of the layouts that are read."""

import posixpath
import re
from collections.abc import Collection

from annotator.core.text import counted

FRAME = re.compile(r".*[0-9][^/]*\.(jpe?g|png|heic|exr|npy|tiff?|pgm|ppm)", re.IGNORECASE)
DEPTH = re.compile(r"depth|\.(exr|npy|pgm)$", re.IGNORECASE)
CAMERA_FILES = {
    "poses": re.compile(r"pose|traj|odom|groundtruth|extrinsic|transform", re.IGNORECASE),
    "intrinsics": re.compile(r"intrinsic|calib|camera|transform", re.IGNORECASE),
}
FEWEST_FRAMES = 3
LAYOUT = (
    "Arrange it as color/N.jpg, depth/N.png, pose/N.txt, and intrinsic/intrinsic_color.txt and "
    "intrinsic_depth.txt, or bring the app's own export whole."
)


def stray_frames(files: Collection[str], only_with_depth: bool) -> tuple[str, str] | None:
    """The folder of such frames, with its slash, and what is wrong with it."""
    frames = [name for name in files if FRAME.fullmatch(name)]
    if len(frames) < FEWEST_FRAMES:
        return None
    folder = posixpath.commonpath([posixpath.dirname(name) for name in frames])
    depths = sum(bool(DEPTH.search(name.removeprefix(posixpath.dirname(folder)))) for name in frames)
    if only_with_depth and not 0 < depths < len(frames):
        return None
    others = [name.removeprefix(folder) for name in set(files).difference(frames)]
    counts = {"photo": len(frames) - depths, "depth frame": depths}
    has = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    lacks = [f"{noun}s" for noun, count in counts.items() if not count]
    lacks += [what for what, pattern in CAMERA_FILES.items() if not any(map(pattern.search, others))]
    missing = (
        f"but no {' and no '.join(lacks)}" if lacks else "but they and their cameras are named otherwise"
    )
    cause = f"it holds frames in no known layout. It has {has}, {missing}. {LAYOUT}"
    return folder and f"{folder}/", cause
