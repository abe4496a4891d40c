"""Tells which manuals a set of files holds: pages with a model, or IKEA-Manual folders."""

import posixpath
import re
from dataclasses import dataclass, field
from functools import cache

from ..bundle import Bundle
from ..captures.discovery import find_captures
from ..clouds.containers import BY_SUFFIX as CLOUD_SUFFIXES
from ..clouds.containers import container_of
from ..datasets import ikea
from ..datasets.multiscan_reader import companions
from ..discovery import SIDE_FILES, Skipped
from ..errors import FormatError
from ..meshes.readers import READERS, reader_for, suffix
from .pdf import is_pdf
from .svg import is_svg

DATASET_FOLDERS = ("parts", "pdfs", "mask", "seg", "manual_masks", "line_seg", "code")
READ_WITH_MESHES = (".mtl", ".bin")
NO_MODEL = "a manual needs its 3D model. Import them together: a mesh file a part, or one for all."
NO_PAGES = "a manual needs its pages. Import them together with the model: PDFs, or an SVG a page."


@dataclass(frozen=True)
class File:
    bundle: Bundle
    name: str
    place: str = ""  # where the bundle lies

    @property
    def path(self) -> list[str]:
        return [part for part in f"{self.place}/{self.name}".split("/") if part]

    def read(self, size: int = -1) -> bytes:
        return self.bundle.read(self.name, size)


@dataclass
class Candidate:
    title: str  # for messages
    category: str
    name: str
    pages: list[File]
    meshes: list[File] = field(default_factory=list)
    entry: ikea.Entry | None = None
    extras: ikea.Extras | None = None
    line_segs: dict[int, File] = field(default_factory=dict)  # by position among the steps


def find_manuals(
    files: list[File], only_manuals: bool = False
) -> tuple[list[Candidate | FormatError], set[File]]:
    """The manuals, and the files that they account for. With `only_manuals`, none is left to be a scan."""
    found: list[Candidate | FormatError] = []
    taken: set[File] = set()
    for index in (file for file in files if posixpath.basename(file.name) == ikea.INDEX):
        root = index.name.removesuffix(ikea.INDEX)
        folders = tuple(f"{root}{folder}/" for folder in DATASET_FOLDERS)
        beside = File(index.bundle, root + ikea.EXTRAS, index.place)
        taken |= {
            index,
            beside,
            *(f for f in files if f.bundle is index.bundle and f.name.startswith(folders)),
        }
        try:
            entries = ikea.read_index(index.name, index.read())
            extras = ikea.read_extras(beside.name, beside.read()) if beside in files else {}
        except FormatError as error:
            found.append(error)
            continue
        valid = [entry for entry in entries if isinstance(entry, ikea.Entry)]
        found += [error for error in entries if isinstance(error, FormatError)]
        found += [_dataset_object(index, root, entry, extras) for entry in valid]
        if len(valid) == len(entries):
            found += _unlisted_objects(index, root, valid)

    captured = _captured(files)
    kinds = {
        file: "scan" if (file.bundle, file.name) in captured else _kind(file)
        for file in sorted(files, key=_naturally)
        if file not in taken
    }
    by_folder: dict[tuple[str, ...], Candidate] = {}
    for file in (file for file, kind in kinds.items() if kind == "page"):
        by_folder.setdefault(tuple(file.path[:-1]), Candidate(file.name, *_naming(file), [])).pages.append(
            file
        )
    nearest = cache(lambda place: max(by_folder, key=lambda folder: _kinship(folder, place)))
    for file in (file for file, kind in kinds.items() if kind == "mesh" and by_folder):
        by_folder[nearest(tuple(file.path[:-1]))].meshes.append(file)
    has_scans = "scan" in kinds.values() and not only_manuals
    found += [candidate for candidate in by_folder.values() if candidate.meshes]
    has_others = has_scans or bool(found)
    for candidate in by_folder.values():
        if not candidate.meshes:  # beside other things, it is a paper that came with them
            found.append((Skipped if has_others else FormatError)(candidate.title, NO_MODEL))
        taken |= {*candidate.pages, *candidate.meshes}
    rest = [file for file in kinds if file not in taken]
    if only_manuals and rest and not found:
        return [FormatError(rest[0].name, NO_PAGES)], set(files)
    if found and not has_scans:
        # A mesh beside a dataset is still a scan, unless only manuals are wanted.
        unused = [file for file in rest if only_manuals or not kinds[file]]
        taken |= set(unused)
        found += [
            Skipped(file.name, "it is neither a manual's page nor a part of its model.")
            for file in unused
            if suffix(file.name) not in READ_WITH_MESHES and not file.path[-1].startswith(".")
        ]
    return found, taken


def _unlisted_objects(index: File, root: str, entries: list[ikea.Entry]) -> list[Skipped]:
    """The folders of a dataset's parts that its index does not list."""
    listed = {f"{root}parts/{each.category}/{each.name}" for each in entries}
    folders = {posixpath.dirname(name) for name in index.bundle.members if name.startswith(f"{root}parts/")}
    return [Skipped(folder, f"{ikea.INDEX} does not list it.") for folder in sorted(folders - listed)]


def _dataset_object(
    index: File, root: str, entry: ikea.Entry, extras: dict[str, ikea.Extras]
) -> Candidate | FormatError:
    title = f"{entry.category}/{entry.name}"

    def inside(folder: str) -> dict[str, File]:
        prefix = f"{root}{folder}/{title}/"
        names = (name for name in index.bundle.members if name.startswith(prefix))
        return {name.removeprefix(prefix): File(index.bundle, name, index.place) for name in names}

    parts = {
        int(name[:-4]): file for name, file in inside("parts").items() if re.fullmatch(r"[0-9]+\.obj", name)
    }
    if missing := [number for number in range(entry.parts_ct) if number not in parts]:
        return FormatError(
            f"{root}parts/{title}/{missing[0]:02d}.obj", f"{ikea.INDEX} needs it, but it is missing."
        )
    pdfs = sorted((file for name, file in inside("pdfs").items() if suffix(name) == ".pdf"), key=_naturally)
    drawings = inside("line_seg")
    names = (f"step_{step.step_id}.svg" for step in entry.steps)
    line_segs = {position: drawings[name] for position, name in enumerate(names) if name in drawings}
    meshes = [parts[number] for number in range(entry.parts_ct)]
    return Candidate(title, entry.category, entry.name, pdfs, meshes, entry, extras.get(title), line_segs)


def _kind(file: File) -> str | None:
    ending = suffix(file.name)
    if ending in (".pdf", ".svg"):
        return "page"
    if ending in CLOUD_SUFFIXES or (ending == ".ply" and _is_cloud(file)):
        return "scan"
    if ending in READERS:
        return "scan" if ending == ".ply" and companions(file.bundle, file.name) else "mesh"
    if ending in SIDE_FILES or ending == ".zip":
        return None
    try:
        start = file.read(4096)
        return (
            "page"
            if is_pdf(start) or is_svg(start)
            else "mesh"
            if reader_for(file.bundle, file.name)
            else None
        )
    except FormatError:
        return None  # it is reported with the other files that nothing reads


def _is_cloud(file: File) -> bool:
    try:
        return container_of(file.bundle, file.name) is not None
    except FormatError:
        return False


def _captured(files: list[File]) -> set[tuple[Bundle, str]]:
    """The files of captures. An app's mesh is no manual's model, though a PDF may lie beside it."""
    names: dict[Bundle, list[str]] = {}
    for file in files:
        names.setdefault(file.bundle, []).append(file.name)
    return {
        (bundle, name)
        for bundle, own in names.items()
        for each in find_captures(bundle, own)
        for name in each.files
    }


def _naming(file: File) -> tuple[str, str]:
    """A page called 0.pdf or page1.svg is named by its folders, as in the dataset."""
    *folders, name = file.path
    stem = posixpath.splitext(name)[0]
    if not (folders and re.fullmatch(r"(?i)(page|manual|step)?[-_ ]*[0-9]*", stem)):
        return "Misc", stem
    return folders[-2] if folders[-3:-2] == ["pdfs"] else "Misc", folders[-1].removesuffix(".zip")


def _kinship(pages: tuple[str, ...], mesh: tuple[str, ...]) -> tuple[int, int]:
    """How many folders two paths share at their starts, and at their ends."""
    starts, ends = (
        [*(a == b for a, b in zip(pages[::way], mesh[::way], strict=False)), False] for way in (1, -1)
    )
    return starts.index(False), ends.index(False)


def _naturally(file: File) -> list[str]:
    return [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), part) for part in file.path]
