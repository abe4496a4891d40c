"""Tells which captures a bundle holds."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from ..bundle import Bundle
from ..datasets.scannet import MESH
from ..errors import FormatError
from .folder import FolderFrames
from .nerfstudio import NerfstudioFrames
from .phone import CAMERAS, CONFIDENCE, DEPTH, ENDINGS, VIDEO
from .pictures import PictureFrames
from .record3d import ARCHIVE, Record3DFrames
from .scanner_app import ScannerAppFrames
from .seven_scenes import SevenScenesFrames
from .stray_scanner import StrayScannerFrames
from .tum import TumFrames

# A folder that fits several has the first.
LAYOUTS: tuple[type[PictureFrames], ...] = (
    FolderFrames,
    ScannerAppFrames,
    Record3DFrames,
    StrayScannerFrames,
    SevenScenesFrames,
    TumFrames,
    NerfstudioFrames,
)
MARKERS = {each: re.compile(rf"((?:.*/)?)(?:{each.marker})", re.IGNORECASE) for each in LAYOUTS}


@dataclass
class Found:
    prefix: str  # what its files' names start with: a folder with its slash, or a phone's id for the capture
    packing: Literal["streams", "folder", "archive"]
    files: list[str]


def find_captures(bundle: Bundle, files: Collection[str]) -> list[Found]:
    """The captures that any of the files belong to, except those that come with a dataset's mesh."""
    files = set(files)
    found = [Found(name[: -len(ARCHIVE)], "archive", [name]) for name in sorted(files) if _is_archive(name)]
    stems = {name.removesuffix(end) for name in bundle.members for end in ENDINGS[1:] if name.endswith(end)}
    for stem in sorted(stems):
        own = [stem + ending for ending in ENDINGS if stem + ending in bundle.members]
        is_capture = {stem + DEPTH, stem + CONFIDENCE} & {*own} or {stem + VIDEO, stem + CAMERAS} <= {*own}
        if is_capture and files.intersection(own) and f"{stem}.ply" not in files:
            found.append(Found(stem, "streams", own))
    layouts, folders = _layouts(bundle.members), defaultdict(list)
    for name in bundle.members if layouts else ():
        roots = [name[: end + 1] for end in range(len(name)) if name[end] == "/"]
        root = next((each for each in (*reversed(roots), "") if each in layouts), None)
        if root is not None and re.fullmatch(layouts[root].own_files, name.removeprefix(root), re.IGNORECASE):
            folders[root].append(name)
    meshed = {name[: name.rfind("/") + 1] for name in files if name.endswith(f"{MESH}.ply")}
    for root, own in sorted(folders.items()):
        has_pictures = any(not name.lower().endswith((".txt", ".json", ".csv")) for name in own)
        if has_pictures and files.intersection(own) and root not in meshed:
            found.append(Found(root, "folder", own))
    return found


def folder_frames(bundle: Bundle, root: str) -> PictureFrames:
    layout = _layouts(bundle.members).get(root)
    if layout is None:
        raise FormatError(root.rstrip("/"), "it holds no depth frames.")
    return layout(bundle, root)


def _is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE)


def _layouts(names: Collection[str]) -> dict[str, type[PictureFrames]]:
    """By the folder that has it."""
    layouts: dict[str, type[PictureFrames]] = {}
    for layout, marker in MARKERS.items():
        for match in filter(None, map(marker.fullmatch, names)):
            layouts.setdefault(match[1], layout)
    return layouts
