"""Tells which captures a bundle holds."""

from collections.abc import Collection
from dataclasses import dataclass

from ..bundle import Bundle
from ..datasets.scannet import MESH
from .folder import FRAME_FILE, FolderFrames
from .frames import Frames
from .phone import CAMERAS, CONFIDENCE, DEPTH, ENDINGS, VIDEO, PhoneFrames


@dataclass
class Found:
    prefix: str  # what its files' names start with: a folder with its slash, or a phone's id for the capture
    is_folder: bool
    files: list[str]

    def frames(self, bundle: Bundle) -> Frames:
        return (FolderFrames if self.is_folder else PhoneFrames)(bundle, self.prefix)


def find_captures(bundle: Bundle, files: Collection[str]) -> list[Found]:
    """The captures that any of the files belong to, except those that come with a finished mesh."""
    files, found = set(files), []
    stems = {name.removesuffix(end) for name in bundle.members for end in ENDINGS[1:] if name.endswith(end)}
    for stem in sorted(stems):
        own = [stem + ending for ending in ENDINGS if stem + ending in bundle.members]
        is_capture = {stem + DEPTH, stem + CONFIDENCE} & {*own} or {stem + VIDEO, stem + CAMERAS} <= {*own}
        if is_capture and files.intersection(own) and f"{stem}.ply" not in files:
            found.append(Found(stem, False, own))
    folders: dict[str, list[str]] = {}
    for match in filter(None, map(FRAME_FILE.fullmatch, bundle.members)):
        folders.setdefault(match["root"], []).append(match.string)
    meshed = {name[: name.rfind("/") + 1] for name in files if name.endswith(f"{MESH}.ply")}
    for root, own in sorted(folders.items()):
        kinds = {name.removeprefix(root).partition("/")[0] for name in own}
        if len(kinds) > 1 and files.intersection(own) and root not in meshed:
            found.append(Found(root, True, own))
    return found
