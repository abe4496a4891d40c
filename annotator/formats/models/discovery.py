"""Tells which models a bundle holds, and which of its files are only their pieces."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from annotator.geometry.registration.icp import shift_by

from ..annotation import ScanData
from ..bundle import Bundle
from ..datasets.multiscan_reader import read_json
from ..errors import FormatError
from ..meshes.readers import stem_of, suffix
from ..simulators.scene import OFFSET_FILE
from . import label_sheet
from .file_labels import add_file_labels
from .markup import MAX_XML_BYTES
from .mjcf import read_mjcf
from .shapes import find_asset
from .urdf import GENERIC_NAMES, read_urdfs
from .usd import read_usd
from .usd_stage import SUFFIXES, layer_references

Kind = Literal["urdf", "mjcf", "usd"]
ROOTS: dict[bytes, Kind] = {b"robot": "urdf", b"mujoco": "mjcf"}
EXPORT_FOLDER = re.compile(r"(.*/)?scene_[0-9]{5}_[0-9]{2}/[^/]+")  # matches a file in one


@dataclass
class Model:
    kind: Kind
    files: list[str]  # several only for the URDFs that Joinery exports from one scan

    def read(self, bundle: Bundle) -> ScanData:
        file = self.files[0]
        folder, stem = posixpath.dirname(file), stem_of(file)
        is_export = _is_export(bundle, file)
        sheet, offset = (
            read_json(bundle, path)
            if is_export and (path := posixpath.join(folder, name)) in bundle.members
            else None
            for name in (label_sheet.FILE, OFFSET_FILE)
        )
        if self.kind == "urdf":
            entries = label_sheet.read_sheet(file, sheet).labels if sheet else []
            surface = read_urdfs(
                bundle,
                self.files,
                {each.link: each.joint.state for each in entries if each.link and each.joint},
            )
        else:
            surface = (read_mjcf if self.kind == "mjcf" else read_usd)(bundle, file)
        is_generic = is_export or stem.lower() in GENERIC_NAMES
        scan = ScanData(
            posixpath.basename(folder).removesuffix(".zip") if is_generic and folder else stem, surface
        )
        scan.upright_metres = self.kind != "usd" or bool(surface.tree and surface.tree.sheet)
        add_file_labels(scan, file, sheet)
        if offset is None:
            return scan
        try:
            shift = shift_by(np.array(offset["offset"], float))
        except (KeyError, TypeError, ValueError) as error:
            raise FormatError(
                posixpath.join(folder, OFFSET_FILE), 'it needs an "offset" of three numbers.'
            ) from error
        return replace(
            scan,
            surface=surface.transformed(shift),
            annotation=scan.annotation and scan.annotation.transformed(shift),
        )


def find_models(bundle: Bundle, files: Collection[str]) -> tuple[list[Model], set[str]]:
    """The models, and all the files that they account for."""
    kinds = {file: kind for file in sorted(files) if (kind := _kind(bundle, file))}
    pieces = {each for file, kind in kinds.items() for each in _references(bundle, file, kind)}
    # What lies in a folder of a model's meshes is a mesh that it has no use for, and no scan.
    stores = {posixpath.dirname(each) for each in pieces} - {posixpath.dirname(each) for each in kinds}
    groups: dict[tuple[Kind, str], list[str]] = defaultdict(list)
    for file, kind in kinds.items():
        if file not in pieces or all(each in pieces for each in kinds):
            is_whole_folder = kind != "usd" and _is_export(bundle, file)
            groups[kind, posixpath.dirname(file) if is_whole_folder else file].append(file)
    models = []
    for (kind, _), own in groups.items():
        rooms = [each for each in own if posixpath.basename(each) == "scene.xml"]
        models += [Model(kind, own)] if kind == "urdf" else [Model(kind, [each]) for each in rooms or own]
    return models, {*kinds, *pieces, *(each for each in files if posixpath.dirname(each) in stores)}


def _is_export(bundle: Bundle, file: str) -> bool:
    sheet = posixpath.join(posixpath.dirname(file), label_sheet.FILE)
    return bool(EXPORT_FOLDER.fullmatch(file)) or (
        sheet in bundle.members and b'"partId"' in _start(bundle, sheet, 4096)
    )


def _start(bundle: Bundle, file: str, size: int) -> bytes:
    """Nothing of a file that cannot be read. That is reported when it is imported, and the others go on."""
    try:
        return bundle.read(file, size)
    except FormatError:
        return b""


def _kind(bundle: Bundle, file: str) -> Kind | None:
    if suffix(file) in SUFFIXES:
        return "usd"
    if suffix(file) not in (".urdf", ".xml", ".mjcf"):
        return None
    start = re.sub(rb"(?s)<!--.*?(-->|\Z)", b"", _start(bundle, file, 1 << 16))
    root = re.search(rb"<(\w+)", start)
    return ROOTS.get(root[1] if root else b"", "urdf" if suffix(file) == ".urdf" else None)


def _references(bundle: Bundle, file: str, kind: Kind) -> set[str]:
    if kind == "usd":
        return set() if suffix(file) == ".usdz" else layer_references(bundle, file)
    found, pending = {file}, [file]
    for each in pending:  # it grows by the files that are included
        text = _start(bundle, each, MAX_XML_BYTES).decode(errors="replace")
        for path in set(re.findall(r"""\bfile(?:name)?\s*=\s*["']([^"']{1,1000})""", text)):
            if (name := find_asset(bundle, path, file)) and name not in found:
                found.add(name)
                pending += [name] * (suffix(name) == ".xml")
    return found - {file}
