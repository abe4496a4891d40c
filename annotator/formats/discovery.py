"""Tells which scans a bundle holds."""

import posixpath
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from annotator.geometry.mesh.frames import frame_matrix

from .annotation import ScanData
from .bundle import Bundle
from .captures.unknown_layout import stray_frames
from .clouds.cloud import Container
from .clouds.containers import cloud_surface, container_of
from .datasets.multiscan_reader import companions, read_json, read_multiscan
from .datasets.scannet_reader import read_scannet, scannet_companions
from .errors import FormatError
from .meshes.readers import READERS, UNKNOWN_TYPE, read_mesh, reader_for, stem_of, suffix
from .models import label_sheet
from .models.discovery import Model, find_models
from .models.file_labels import add_file_labels

# Files that come with meshes, or with datasets, and are no mesh themselves.
SIDE_FILES = {".mtl", ".bin", ".json", ".jsonl", ".csv", ".txt", ".md", ".mp4", ".zlib", ".sens"}
SIDE_FILES |= {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif", ".tga"}
POINTS_EXPORT = re.compile(r"(.*/)?(objects|parts)/(scene_[0-9]{5}_[0-9]{2})(/[0-9]+)?\.npz")
Report = Callable[[float, str], None]


@dataclass
class Candidate:
    """A mesh on its own."""

    file: str

    def read(self, bundle: Bundle, report: Report = lambda share, doing: None) -> ScanData:
        scan = ScanData(stem_of(self.file), read_mesh(bundle, self.file))
        add_file_labels(scan, self.file)
        if scan.annotation:  # an export of ours, turned for glTF
            upright = frame_matrix("+y", 1)
            return ScanData(
                scan.name,
                scan.surface.transformed(upright),
                scan.annotation.transformed(upright),
                upright_metres=True,
            )
        if {"objectId", "partId"} <= scan.surface.face_fields.keys():
            scan.surface.notices.append(
                f"Its faces have object ids, but {scan.name}.annotations.json is missing."
            )
        return scan

    def side_files(self) -> Collection[str]:
        return ()


@dataclass
class _DatasetScan(Candidate):
    companions: dict[str, str]
    reader: Callable[[Bundle, str, dict[str, str]], ScanData]

    def read(self, bundle: Bundle, report: Report = lambda share, doing: None) -> ScanData:
        return self.reader(bundle, self.file, self.companions)

    def side_files(self) -> Collection[str]:
        return self.companions.values()


@dataclass
class _CloudScan(Candidate):
    container: Container

    def read(self, bundle: Bundle, report: Report = lambda share, doing: None) -> ScanData:
        scan = ScanData(
            stem_of(self.file), cloud_surface(bundle, self.file, self.container, report), is_cloud=True
        )
        sheet = f"{posixpath.splitext(self.file)[0]}.{label_sheet.FILE}"
        add_file_labels(scan, self.file, read_json(bundle, sheet) if sheet in bundle.members else None)
        return scan


@dataclass
class _ModelScan(Candidate):
    model: Model

    def read(self, bundle: Bundle, report: Report = lambda share, doing: None) -> ScanData:
        return self.model.read(bundle)


def _candidate(bundle: Bundle, file: str) -> Candidate | None:
    if suffix(file) in SIDE_FILES:
        return None
    if container := container_of(bundle, file):
        return _CloudScan(file, container)
    if suffix(file) == ".ply":
        if found := companions(bundle, file):
            return _DatasetScan(file, found, read_multiscan)
        if (scannet := scannet_companions(bundle, file)) is not None:
            return _DatasetScan(file, scannet, read_scannet)
    return Candidate(file) if suffix(file) in READERS or reader_for(bundle, file) else None


def _repeats_a_scan(file: str, clouds: Collection[str]) -> bool:
    """The `points` export has each articulated object again, and a cloud again in its own format."""
    match = POINTS_EXPORT.fullmatch(file)
    return bool(match and (match[2] == "parts" or f"{match[1] or ''}clouds/{match[3]}" in clouds))


class Skipped(FormatError):
    """A file in a folder or archive of scans that is no scan. Worth a notice, but no failure."""


def find_scans(
    bundle: Bundle, files: Collection[str], named: Collection[str] = (), with_captures: bool = False
) -> tuple[list[Candidate], list[FormatError]]:
    """The scans among the files, and why each other file is none, unless it is one that comes with scans.

    `named` are the files that a person picked one by one. `with_captures` says that these came with some.
    """
    models, pieces = find_models(bundle, files)
    candidates: list[Candidate] = [_ModelScan(each.files[0], each) for each in models]
    errors, strangers, stems = [], {}, {posixpath.splitext(file)[0] for file in files}
    for file in sorted(file for file in files if file not in pieces and not _repeats_a_scan(file, stems)):
        try:
            if candidate := _candidate(bundle, file):
                candidates.append(candidate)
            elif suffix(file) == ".zip":
                errors.append(FormatError(file, "it is a zip archive inside another. Unpack the outer one."))
            elif file.endswith(".annotations.json"):
                strangers[file] = "no PLY of the same name came with it."
            elif suffix(file) not in SIDE_FILES:
                strangers[file] = UNKNOWN_TYPE
        except FormatError as error:
            errors.append(error)
    has_scans = candidates or with_captures
    # A dataset's scan may come with the frames that it was made from.
    meshed = tuple(
        each.file[: each.file.rfind("/") + 1] for each in candidates if isinstance(each, _DatasetScan)
    )
    if stray := stray_frames(
        [each for each in files if not each.startswith(meshed)], only_with_depth=bool(has_scans)
    ):
        folder, cause = stray
        strangers = {file: why for file, why in strangers.items() if not file.startswith(folder)}
        errors.append((Skipped if has_scans else FormatError)(folder.rstrip("/") or "The folder", cause))
    if not (has_scans or errors or strangers):
        strangers = dict.fromkeys(sorted(files)[:5], UNKNOWN_TYPE)
    taken = {file for candidate in candidates for file in candidate.side_files()}
    for file, cause in strangers.items():
        if file not in taken:
            errors.append((Skipped if has_scans and file not in named else FormatError)(file, cause))
    return [candidate for candidate in candidates if candidate.file not in taken], errors
