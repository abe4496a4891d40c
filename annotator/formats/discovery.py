"""Tells which scans a bundle holds."""

import posixpath
from collections.abc import Collection
from dataclasses import dataclass, field

from .annotation import ScanData
from .bundle import Bundle
from .captures.unknown_layout import stray_frames
from .datasets.multiscan_reader import companions, read_multiscan
from .datasets.scannet_reader import read_scannet, scannet_companions
from .errors import FormatError
from .meshes.readers import READERS, UNKNOWN_TYPE, read_mesh, reader_for, suffix

# Files that come with meshes, or with datasets, and are no mesh themselves.
SIDE_FILES = {".mtl", ".bin", ".json", ".jsonl", ".csv", ".txt", ".md", ".mp4", ".zlib", ".sens"}
SIDE_FILES |= {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif", ".tga"}


@dataclass
class Candidate:
    file: str
    companions: dict[str, str] = field(default_factory=dict)
    is_scannet: bool = False

    def read(self, bundle: Bundle) -> ScanData:
        if self.is_scannet:
            return read_scannet(bundle, self.file, self.companions)
        if self.companions:
            return read_multiscan(bundle, self.file, self.companions)
        scan = ScanData(posixpath.splitext(posixpath.basename(self.file))[0], read_mesh(bundle, self.file))
        if "objectId" in scan.surface.face_fields:
            scan.surface.notices.append(
                f"Its faces have object ids, but {scan.name}.annotations.json is missing: it has no labels."
            )
        return scan


def _candidate(bundle: Bundle, file: str) -> Candidate:
    if suffix(file) != ".ply":
        return Candidate(file)
    if found := companions(bundle, file):
        return Candidate(file, found)
    scannet = scannet_companions(bundle, file)
    return Candidate(file, scannet or {}, is_scannet=scannet is not None)


class Skipped(FormatError):
    """A file in a folder or archive of scans that is no scan. Worth a notice, but no failure."""


def find_scans(
    bundle: Bundle, files: Collection[str], named: Collection[str] = (), with_captures: bool = False
) -> tuple[list[Candidate], list[FormatError]]:
    """The scans among the files, and why each other file is none, unless it is one that comes with scans.

    `named` are the files that a person picked one by one. `with_captures` says that these came with some.
    """
    candidates, errors, strangers = [], [], {}
    for file in sorted(files):
        try:
            if suffix(file) in READERS or (suffix(file) not in SIDE_FILES and reader_for(bundle, file)):
                candidates.append(_candidate(bundle, file))
            elif suffix(file) == ".zip":
                errors.append(FormatError(file, "it is a zip archive inside another. Unpack the outer one."))
            elif file.endswith(".annotations.json"):
                strangers[file] = "no PLY of the same name came with it."
            elif suffix(file) not in SIDE_FILES:
                strangers[file] = UNKNOWN_TYPE
        except FormatError as error:
            errors.append(error)
    has_scans = candidates or with_captures
    if stray := stray_frames(files, only_with_depth=bool(has_scans)):
        folder, cause = stray
        strangers = {file: why for file, why in strangers.items() if not file.startswith(folder)}
        errors.append((Skipped if has_scans else FormatError)(folder.rstrip("/") or "The folder", cause))
    if not (has_scans or errors or strangers):
        strangers = dict.fromkeys(sorted(files)[:5], UNKNOWN_TYPE)
    taken = {file for candidate in candidates for file in candidate.companions.values()}
    for file, cause in strangers.items():
        if file not in taken:
            errors.append((Skipped if has_scans and file not in named else FormatError)(file, cause))
    return [candidate for candidate in candidates if candidate.file not in taken], errors
